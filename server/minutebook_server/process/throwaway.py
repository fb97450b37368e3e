"""A Minutebook server that lives for a demo or a measurement. Its data goes with it, unless a store is named."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from minutebook_common import launching
from minutebook_server.terminal import CommandFailed, note, printable

PROGRAM = (sys.executable, "-m", "minutebook_server")
# Settings that describe the user's real server. The others, such as a model's key, are inherited.
_WITHHELD = {
    f"MINUTEBOOK_{name}"
    for name in ("DATABASE_URL", "DATA_DIR", "API_KEYS", "KEYS", "HOST", "PORT", "PROFILE", "FROZEN", "RETENTION_DAYS")
}


@contextmanager
def throwaway_server(
    profile: str, key: str | None = None, flags: Sequence[str] = (), store: Path | None = None
) -> Iterator[str]:
    """Yield the URL of a server on loopback, which asks for `key` if there is one. Only a `store` outlasts it."""
    environment = {name: it for name, it in os.environ.items() if name.upper().partition("__")[0] not in _WITHHELD}
    if key:
        environment["MINUTEBOOK_API_KEYS"] = key
    flags = [f"--profile={profile}", *flags]
    try:
        with _unwinding_on_signals():
            where = _brought_up_to_date(store, flags, environment) if store else "--temporary"
            with launching.launched(PROGRAM, [where, *flags], environment) as server:
                yield server.url
    except launching.NotStarted as error:
        last = str(error).strip().rpartition("\n")[2]
        raise CommandFailed(f"The server did not start: {printable(last, 500)}") from None


def _brought_up_to_date(store: Path, flags: Sequence[str], environment: dict[str, str]) -> str:
    """The flag for the store's folder. There is one for each embedder and set of enrichers, so none undoes another."""
    described = subprocess.run([*PROGRAM, "info", *flags], env=environment, capture_output=True, text=True)
    if described.returncode:
        raise launching.NotStarted(described.stderr)
    folder = store / json.loads(described.stdout.splitlines()[-1])["store"]
    where = f"--data-dir={folder}"
    note(f"{'Reusing' if folder.exists() else 'Making'} the store {folder}")
    # Unlike a server's own upgrade, this also runs changed enrichers, and pays for new passages as a fresh run would.
    command = [*PROGRAM, "reindex", "--enrich", where, *flags]
    is_used = (folder / "postgres" / "cluster").exists()
    if is_used and subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode:
        raise CommandFailed(f"The store {folder} cannot be used. If another run has it, wait or give another --store.")
    return where


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default `kill` and a closed terminal end Python on the spot, which would leave the server running."""
    fatal = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, frame: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
