"""The Postgres process: starting it, starting it again when it dies, and stopping it."""

import logging
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.store.embedded.account import Account
from minutebook_server.store.embedded.cluster import WORKING_FOLDER
from minutebook_server.store.embedded.log import PostgresLog

logger = logging.getLogger(__name__)

# No port is opened: the number only names the socket file.
PORT = 5432

_POLL_SECONDS = 0.005
_WATCH_SECONDS = 0.1
_RETRY_SECONDS = 1
# Time for a last checkpoint. Cutting it short loses nothing, but the next start has to replay the log.
_STOP_SECONDS = 30
# Leftover processes are asked to quit, then killed, then given up on.
_QUIT_SECONDS = 1
_KILL_SECONDS = 10

# On the command line, where no configuration file can undo them.
_PROMISES = {
    "fsync": "on",
    "synchronous_commit": "on",
    "full_page_writes": "on",
    # A plain fsync on macOS stops at the drive's cache.
    "wal_sync_method": "fsync_writethrough" if sys.platform == "darwin" else "fdatasync",
    "listen_addresses": "",
    "port": PORT,
    "unix_socket_permissions": "0700",
    # An ERROR can quote a value, and ranks below LOG here. Details and statements quote whole rows.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_statement": "none",
    "log_min_duration_statement": -1,
}

# Becomes Postgres, leaving a shell behind that waits for the end of its input and then asks for a fast shutdown.
# The input ends when this process does, however it dies and on any Unix. The signal goes to the shell's own process
# group, which unlike a pid cannot have passed to a stranger.
_TETHER = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -INT 0) >/dev/null 2>&1 & exec "$@" 3<&-'


@dataclass(frozen=True)
class Postmaster:
    """How to run Postgres on one cluster. Whoever uses it must hold the data folder's lock."""

    name: str
    cluster: Path
    programs: Path
    socket_folder: Path
    log_file: Path
    account: Account

    @contextmanager
    def kept_running(self) -> Iterator[None]:
        """Enters once Postgres accepts connections. Only this first start may fail: later ones are retried."""
        stopping = threading.Event()
        with self._launched(stopping) as first:
            keeper = threading.Thread(target=self._keep, args=(first, stopping), name="postgres-keeper", daemon=True)
            keeper.start()
            try:
                yield
            finally:
                stopping.set()
                keeper.join()

    def _keep(self, first: subprocess.Popen[str], stopping: threading.Event) -> None:
        _watch(first, stopping)
        reported = False
        while not stopping.is_set():
            try:
                with self._launched(stopping) as process:
                    reported = False
                    _watch(process, stopping)
            except (ConfigurationError, OSError) as error:
                if not reported:
                    logger.error("%s Trying again until it starts.", error)
                reported = True
                stopping.wait(_RETRY_SECONDS)

    @contextmanager
    def _launched(self, stopping: threading.Event) -> Iterator[subprocess.Popen[str]]:
        self._clear_leftovers()
        log = PostgresLog(self.log_file)
        with self._spawn() as process:
            reader = threading.Thread(target=log.record, args=(process.stdout,), name="postgres-log", daemon=True)
            reader.start()
            try:
                # No deadline: the replay after a crash takes as long as it takes.
                while process.poll() is None and not self._is_ready() and not stopping.wait(_POLL_SECONDS):
                    pass
                if process.returncode is None:
                    yield process
                    return
            finally:
                self._stop(process)
                reader.join()
        raise ConfigurationError(
            f"The embedded Postgres did not start ({log.cause or f'status {process.returncode}'}): "
            f"mend that, from a backup if files are damaged. Its log is {str(self.log_file)!r}."
        )

    def _spawn(self) -> subprocess.Popen[str]:
        settings = {**_PROMISES, "unix_socket_directories": self.socket_folder, "cluster_name": self.name}
        command = [str(self.programs / "postgres"), "-D", WORKING_FOLDER]
        command += [f"--{name}={value}" for name, value in settings.items()]
        return subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, "minutebook-tether", *command],
            cwd=self.cluster,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            # Out of the terminal's reach: Ctrl-C is for the server, which needs Postgres while it drains.
            start_new_session=True,
            **self.account.process_options(),
        )

    def _is_ready(self) -> bool:
        try:
            return (self.cluster / "postmaster.pid").read_bytes().split()[-1:] == [b"ready"]
        except FileNotFoundError:
            return False

    def _stop(self, process: subprocess.Popen[str]) -> None:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
        if process.returncode != 0:
            self._end_processes()

    def _clear_leftovers(self) -> None:
        """The pid in an old lock file is never used, by us or by Postgres: it may be anyone's by now."""
        self._end_processes()
        (self.cluster / "postmaster.pid").unlink(missing_ok=True)
        (self.socket_folder / f".s.PGSQL.{PORT}.lock").unlink(missing_ok=True)

    def _end_processes(self) -> None:
        began = time.monotonic()
        while processes := [process for process in psutil.process_iter() if self._owns(process)]:
            waited = time.monotonic() - began
            if waited > _KILL_SECONDS:
                raise ConfigurationError(
                    f"An earlier Postgres still runs in {str(self.cluster)!r}: end process {processes[0].pid}."
                )
            for process in processes:
                with suppress(psutil.Error):
                    process.send_signal(signal.SIGQUIT if waited < _QUIT_SECONDS else signal.SIGKILL)
            time.sleep(_POLL_SECONDS)

    def _owns(self, process: psutil.Process) -> bool:
        """The postmaster has the cluster's name among its arguments, and its children have it in their titles."""
        try:
            if process.name() != "postgres":
                return False
            words = " ".join(process.cmdline()).split()
        except psutil.Error:
            return False
        return f"--cluster_name={self.name}" in words or f"{self.name}:" in words


def _watch(process: subprocess.Popen[str], stopping: threading.Event) -> None:
    while not stopping.wait(_WATCH_SECONDS):
        if process.poll() is not None:
            logger.warning("The embedded Postgres ended with status %d. Starting it again.", process.returncode)
            return
