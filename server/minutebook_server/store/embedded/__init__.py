"""Postgres with pgvector, run from a data folder: from taking the folder's lock to letting it go.

DATA_DIR/postgres/      private, and locked by the server that uses it
    cluster/            Postgres's own files
    postgres.log
    .gitignore          so that a data folder inside a checkout is never committed
    runtime             while a server runs: the path of the temporary folder that holds the socket
"""

import fcntl
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.store.embedded.account import UNLISTED_ID, is_root
from minutebook_server.store.embedded.cluster import SUPERUSER, prepare_cluster
from minutebook_server.store.embedded.postmaster import PORT, Postmaster
from minutebook_server.store.embedded.runtime import find_programs, make_runtime_folder, socket_folder

_HOME = "postgres"
_CLUSTER = "cluster"
_RUNTIME_RECORD = "runtime"
# A server that was killed a moment ago may not have let go yet.
_LOCK_SECONDS = 1
_LOCK_POLL_SECONDS = 0.02


def default_data_dir() -> Path:
    if is_root():
        return Path("/var/lib/minutebook")
    # The XDG specification says to ignore a relative path.
    if (xdg := Path(os.environ.get("XDG_DATA_HOME", ""))).is_absolute():
        return xdg / "minutebook"
    return Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/share") / "minutebook"


@contextmanager
def embedded_postgres(data_dir: Path) -> Iterator[str]:
    """Run Postgres in the folder and yield its superuser's SQLAlchemy URL. Drops this process's PG* variables."""
    with ExitStack() as stack:
        with _explained(data_dir):
            home = _make_home(data_dir)
            stack.enter_context(_exclusive(home))
            runtime = stack.enter_context(_recorded_runtime(home))
            programs = find_programs(runtime)
            cluster, socket = home / _CLUSTER, socket_folder(runtime)
            account = prepare_cluster(cluster, programs)
            account.take(socket)
            postmaster = Postmaster(_name(home), cluster, programs, socket, home / "postgres.log", account)
            stack.enter_context(postmaster.kept_running())
        yield _connect_through(runtime)


def holds_database(data_dir: Path) -> bool:
    with _explained(data_dir):
        return cluster_folder(data_dir).exists()


def cluster_folder(data_dir: Path) -> Path:
    return _home(data_dir) / _CLUSTER


def stopped_cleanly(data_dir: Path) -> bool:
    """Whether the last server and its Postgres both cleared up. Ask before starting the next."""
    with _explained(data_dir):
        return not any((_home(data_dir) / it).exists() for it in (_RUNTIME_RECORD, f"{_CLUSTER}/postmaster.pid"))


def running_url(data_dir: Path) -> str | None:
    """The URL of the Postgres that a live server runs in the folder, if any. Then drops PG* variables too."""
    with _explained(data_dir), suppress(FileNotFoundError):
        home = _home(data_dir)
        with _opened(home) as descriptor:
            if not _try_lock(descriptor, fcntl.LOCK_SH) and (runtime := _read_record(home)):
                return _connect_through(runtime)
    return None


def _connect_through(runtime: Path) -> str:
    # They are meant for some other database, and libpq would let PGHOSTADDR or PGOPTIONS redirect or alter this one.
    for variable in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[variable]
    return f"postgresql+psycopg://{SUPERUSER}@/postgres?host={socket_folder(runtime)}&port={PORT}"


@contextmanager
def _explained(data_dir: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f" at {str(error.filename)!r}" if error.filename else ""
        raise ConfigurationError(
            f"Cannot use the data folder {str(data_dir)!r} ({error.strerror}{place}): "
            "give --data-dir a folder of your own with free space, or use --database-url."
        ) from error


def _home(data_dir: Path) -> Path:
    # No shell expands the tilde in a setting or in --data-dir=~/x. Path's own methods raise RuntimeError on odd input.
    return Path(os.path.realpath(os.path.expanduser(data_dir))) / _HOME  # noqa: PTH111


def _make_home(data_dir: Path) -> Path:
    home = _home(data_dir)
    with suppress(FileExistsError):
        home.mkdir(mode=0o700, parents=True)
        (home / ".gitignore").write_text("*\n")
        if is_root():
            # Where there is no /proc, Postgres has to pass through.
            os.chown(home, -1, UNLISTED_ID)
            home.chmod(0o710)
    return home


def _name(home: Path) -> str:
    """Marks this folder's processes and temporary folder. It survives a rename, and a copy gets another."""
    status = home.stat()
    return f"minutebook-{status.st_dev:x}-{status.st_ino:x}"


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _exclusive(folder: Path) -> Iterator[None]:
    """The kernel drops this lock with its holder, so it is never stale."""
    deadline = time.monotonic() + _LOCK_SECONDS
    with _opened(folder) as descriptor:
        while not _try_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise ConfigurationError(
                    f"Another Minutebook is using the data folder {str(folder.parent)!r}: "
                    "stop it, or give this one another --data-dir."
                )
            time.sleep(_LOCK_POLL_SECONDS)
        yield


@contextmanager
def _recorded_runtime(home: Path) -> Iterator[Path]:
    _remove_runtime(home)
    runtime = make_runtime_folder(prefix=f"{_name(home)}-")
    try:
        (home / _RUNTIME_RECORD).write_bytes(bytes(runtime))
        # systemd's sweep of old temporary files spares a locked folder.
        with _exclusive(runtime):
            yield runtime
    finally:
        shutil.rmtree(runtime, ignore_errors=True)
        (home / _RUNTIME_RECORD).unlink(missing_ok=True)


def _read_record(home: Path) -> Path | None:
    """A record that came along in a copy of the data folder names another server's socket, and does not count."""
    with suppress(FileNotFoundError):
        runtime = Path(os.fsdecode((home / _RUNTIME_RECORD).read_bytes()))
        if runtime.name.startswith(f"{_name(home)}-"):
            return runtime
    return None


def _remove_runtime(home: Path) -> None:
    """Clear away what a killed server left."""
    if runtime := _read_record(home):
        shutil.rmtree(runtime, ignore_errors=True)
    (home / _RUNTIME_RECORD).unlink(missing_ok=True)
