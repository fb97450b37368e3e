"""The database's files: made once, whole or not at all, and checked before every start."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.store.embedded.account import Account, is_root

MAJOR_VERSION = "18"
SUPERUSER = "minutebook"

# Postgres is started inside its folder and told to stay there. By this name it needs no right to the folders above,
# and never sees their names. Without /proc it works out the full path, and does need them.
WORKING_FOLDER = "/proc/self/cwd" if Path("/proc/self/cwd").exists() else "."

_DRAFT_PREFIX = "unfinished-initdb-"

# Written once, so that an operator can change it. What Minutebook's promises rest on is set at every start.
_TUNING = """
# Minutebook's tuning, for about a million passages.
max_connections = 400                # 16 workers of 24 connections, and some for maintenance
shared_buffers = 512MB               # taken only as it is used
work_mem = 16MB
max_wal_size = 1GB                   # bounds the replay after a crash
random_page_cost = 1.1
jit = off                            # queries are short, and cores are wanted for the models
max_parallel_workers_per_gather = 0
max_parallel_maintenance_workers = 0
io_method = sync
dynamic_shared_memory_type = mmap    # /dev/shm is small in a container, and may be emptied at logout
"""


def prepare_cluster(cluster: Path, programs: Path) -> Account:
    """Make the cluster if there is none, and return the account that is to run it."""
    for draft in cluster.parent.glob(f"{_DRAFT_PREFIX}*"):
        shutil.rmtree(draft, ignore_errors=True)
    if not os.path.lexists(cluster):
        _create(cluster, programs)
    _check_version(cluster)
    # A copy from a backup often comes with another owner or mode, and Postgres accepts neither.
    if cluster.stat().st_uid == 0:
        Account().take(cluster)
    cluster.chmod(0o700)
    return Account(cluster.stat().st_uid, cluster.stat().st_gid)


def _create(cluster: Path, programs: Path) -> None:
    draft = Path(tempfile.mkdtemp(prefix=_DRAFT_PREFIX, dir=cluster.parent))
    try:
        _initdb(draft, programs)
        with (draft / "postgresql.conf").open("a") as settings:
            settings.write(_TUNING)
        Account().take(draft)
        _flush(draft / "postgresql.conf")
        draft.rename(cluster)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    for folder in cluster.parents[:2]:
        _flush(folder)


def _initdb(draft: Path, programs: Path) -> None:
    # Unlike the server, initdb insists on a user with a name. The unlisted group keeps nobody's other processes out.
    account = Account(uid=pwd.getpwnam("nobody").pw_uid) if is_root() else Account()
    account.take(draft)
    options = ["--encoding=UTF8", "--locale=C", "--auth-local=trust", "--auth-host=reject"]
    result = subprocess.run(
        [programs / "initdb", "--pgdata", WORKING_FOLDER, "--username", SUPERUSER, *options],
        cwd=draft,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        **account.process_options(),
    )
    if result.returncode:
        cause = result.stderr.strip().partition("\n")[0] or f"initdb ended with status {result.returncode}"
        raise ConfigurationError(
            f"Cannot create a database in {str(draft.parent)!r} ({cause}): "
            "mend that, or use another --data-dir or a --database-url."
        )


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _check_version(cluster: Path) -> None:
    try:
        version = (cluster / "PG_VERSION").read_text(errors="replace").strip()
    except FileNotFoundError:
        version = ""
    if not version.isdecimal():
        raise ConfigurationError(
            f"The database in {str(cluster)!r} is damaged (no valid PG_VERSION file) and was left as it is: "
            "restore it from a backup, or move it away to start empty."
        )
    if version != MAJOR_VERSION:
        raise ConfigurationError(
            f"The database in {str(cluster)!r} is from Postgres {version}, and the embedded one is {MAJOR_VERSION}: "
            f"run it with Postgres {version} and use --database-url, or use another --data-dir."
        )
