"""A Minutebook server that lives for one measurement, on a data folder of its own."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from minutebook_bench.common import launching
from minutebook_bench.errors import BenchError
from minutebook_bench.terminal import printable

PROGRAM = (sys.executable, "-m", "minutebook_server")
# Settings that describe the user's real server. The others, such as a model's key, are inherited.
_WITHHELD = {
    f"MINUTEBOOK_{name}" for name in ("DATABASE_URL", "DATA_DIR", "API_KEYS", "HOST", "PORT", "PROFILE", "FROZEN")
}


@contextmanager
def throwaway_server(profile: str, key: str | None = None) -> Iterator[str]:
    """Yield the URL of a fresh server on loopback, which asks for `key` if there is one. Afterwards it is gone."""
    environment = {name: value for name, value in os.environ.items() if name.upper() not in _WITHHELD}
    if key:
        environment["MINUTEBOOK_API_KEYS"] = key
    flags = ["--temporary", f"--profile={profile}"]
    try:
        with _unwinding_on_signals(), launching.launched(PROGRAM, flags, environment) as server:
            yield server.url
    except launching.NotStarted as error:
        last = str(error).rpartition("\n")[2]
        raise BenchError(f"The server did not start: {printable(last, 500)}") from None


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
