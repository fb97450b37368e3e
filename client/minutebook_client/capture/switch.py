"""Turns the hooks on and off, and says how they stand."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from pathlib import Path

from minutebook_client import Client, MinutebookError
from minutebook_client.capture import spool
from minutebook_common.settings import variable
from minutebook_hooks import pauses, prepared, state, watches
from minutebook_hooks.projects import PROJECT, user_of


def turn_on(work: bool) -> None:
    prepared.server()
    prepared.detectors()
    pauses.end(pauses.EVERYWHERE)
    state.write("work", (state.work_since() or state.now_ms()) if work else 0)
    state.turn_on()


def turn_off() -> None:
    pauses.begin(pauses.EVERYWHERE, state.now_ms())
    state.remove("on")
    watches.end_all()


def status(folder: Path) -> Iterator[str]:
    since, tasks, user_id = state.on_since(), state.tasks(), user_of(folder)
    if since and not _python_exists():
        state.note_python()
    yield f"Capture and recall are on, since {_local(since)}." if since else "Capture and recall are off."
    if since:
        yield "Edits and commands are stored too, masked and shortened." if state.work_since() else state.WORK_OFFER
    if since and len(tasks) < 2:
        yield f"Here MINUTEBOOK_HOOKS leaves {'only recall' if tasks else 'neither'} on."
    is_shared = variable("USER") and PROJECT not in variable("USER")
    yield f"Memory: {user_id} ({'MINUTEBOOK_USER' if is_shared else 'this project'})"
    yield f"Server: {_server(user_id)}"
    for url, count in spool.waiting().items():
        yield f"Waiting: {count:,} message(s) for {url}, in {state.folder() / 'spool'}"
    for task in ("capture", "recall"):
        if trouble := state.read(f"trouble/{task}"):
            yield f"The last {task} failed, at {_local(trouble['at'])}: {trouble['reason']}"


def _server(user_id: str) -> str:
    """A Search, since /health takes any key."""
    try:
        with Client(timeout=10, retries=0) as client:
            is_empty = not client.search(user_id, "project", top_k=1)
            return f"{client.url} answers{', and finds nothing in this memory yet' if is_empty else ''}."
    except (MinutebookError, ValueError) as error:
        return str(error)


def _python_exists() -> bool:
    noted = state.folder() / "python"
    return noted.exists() and Path(os.fsdecode(noted.read_bytes().rstrip(b"\n"))).exists()


def _local(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(milliseconds / 1000))
