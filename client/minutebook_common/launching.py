"""Runs `minutebook serve` as a child process, for the length of a block."""

from __future__ import annotations

import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

_READY = "Minutebook is listening on "
_STOP_SECONDS = 30


class NotStarted(Exception):
    """Its text is the end of the server's log."""


class Launched(NamedTuple):
    url: str
    pid: int


@contextmanager
def launched(
    program: Sequence[str], flags: Sequence[str], environment: Mapping[str, str], start_seconds: float | None = None
) -> Iterator[Launched]:
    """On a free port. It is ready when the block begins, and has stopped when it ends."""
    command = [*program, "serve", "--port=0", *flags]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, text=True
        )
        with process:
            try:
                if (url := _announced_url(process, start_seconds)) is None:
                    log.seek(0)
                    raise NotStarted(log.read()[-2000:].strip())
                yield Launched(url, process.pid)
            finally:
                _stop(process)


def _announced_url(process: subprocess.Popen[str], seconds: float | None) -> str | None:
    deadline = threading.Timer(seconds or threading.TIMEOUT_MAX, _stop, [process])
    deadline.start()
    try:
        return next((line[len(_READY) :].strip() for line in process.stdout or () if line.startswith(_READY)), None)
    finally:
        deadline.cancel()


def _stop(process: subprocess.Popen[str]) -> None:
    process.terminate()
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
