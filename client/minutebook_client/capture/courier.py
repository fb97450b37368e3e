"""The process that a hook leaves behind. It takes new turns from the watched transcripts to the spool, and sends them.

Transcripts are the only source. A turn that was interrupted, or whose line came late, is simply found the next time.
"""

from __future__ import annotations

import math
import os
import sys
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from minutebook_client import Client, MinutebookError
from minutebook_client.capture import spool
from minutebook_client.capture.claude_code import read_transcript, said_while_off
from minutebook_client.capture.turns import masked
from minutebook_hooks import prepared, state, watches

LINGER_SECONDS = 5.0
"""A transcript lags behind its hooks, and after a session's last hook no other may come."""
KEPT_MS = 24 * 3600 * 1000
"""How long a watch outlasts its session or its transcript."""
_POLL_SECONDS = 0.2
_WAIT_SECONDS = 60.0


def main() -> None:
    os.nice(5)
    try:
        _warm(sys.argv[1])
        if "capture" not in state.tasks():
            return
        seen, deadline = None, time.monotonic() + LINGER_SECONDS
        while seen is None or (time.monotonic() < deadline and state.on_since()):
            if seen != (now := [_signature(watch) for _, watch, _ in watches.listed()]):
                seen = now
                carry()
            time.sleep(_POLL_SECONDS)
    except Timeout:
        pass  # other couriers are at work
    except Exception as error:
        state.report("capture", error)


def carry(whatever_server: bool = False) -> str | None:
    """Spool what is new, and send what waits. Returns what went wrong, which is also kept for `status`."""
    with FileLock(state.place("collect.lock"), timeout=_WAIT_SECONDS):
        errors: list[Exception] = [*_collect()]
    with FileLock(state.place("deliver.lock"), timeout=_WAIT_SECONDS):
        try:
            with Client(timeout=_WAIT_SECONDS, retries=1) as client:
                errors += spool.deliver(client, whatever_server)
        except ValueError as error:  # in a setting
            errors.append(error)
        trouble = str(errors[-1]) if errors else None
        state.report("capture", trouble)
    return trouble


def _collect() -> list[OSError]:
    errors = []
    for name, watch, until in watches.listed():
        try:
            _spool_new(watch, until)
        except OSError as error:
            errors.append(error)
        is_over = until is not None or not _signature(watch)
        if is_over and (until or _begun(name)) < state.now_ms() - KEPT_MS:
            state.remove(name)
            state.remove(_progress_name(watch))
    return errors


def _spool_new(watch: watches.Watch, until: int | None) -> None:
    """From its first line, since a secret of an earlier turn may be repeated in a new one."""
    signature, progress = _signature(watch), state.read(_progress_name(watch)) or {}
    if signature == progress.get("signature"):
        return
    # Each is sent once, or a user who was deleted would get the whole session back.
    done = set(progress.get("done", ()))
    work_since = state.work_since()
    turns = read_transcript(watch.path(), work=bool(work_since)).turns if signature else []
    new = {it.id for it in turns if it.id not in done and watch.since <= (it.time or 0) <= (until or math.inf)}
    new -= said_while_off(turns) | {it.id for it in turns if it.step and (it.time or 0) < (work_since or 0)}
    for place, turn in enumerate(masked(turns, prepared.detectors()) if new else ()):
        if turn.id in new:
            spool.put(watch.server, watch.user_id, turn, place)
    state.write(_progress_name(watch), {"signature": signature, "done": sorted(done | new)})


def _warm(user_id: str) -> None:
    """So that no prompt waits for the libraries, nor a session's first for the server to load this memory."""
    prepared.detectors()
    with suppress(MinutebookError, ValueError, state.Trouble):
        prepared.server()
        if user_id:
            with Client(timeout=LINGER_SECONDS, retries=0) as client:
                client.search(user_id, "project", top_k=1)


def _signature(watch: watches.Watch) -> list[int] | None:
    try:
        status = watch.path().stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


def _begun(name: str) -> int:
    with suppress(FileNotFoundError):  # a hook has just ended it
        return int((state.folder() / name).stat().st_mtime * 1000)
    return state.now_ms()


def _progress_name(watch: watches.Watch) -> str:
    return f"progress/{state.digest(watch.transcript, watch.server, watch.user_id, watch.since)}"


if __name__ == "__main__":
    main()
