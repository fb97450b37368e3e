"""Masked turns on disk until their server has them: a folder for each memory, and a file for each turn."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from pathlib import Path

from minutebook_client import Client, MinutebookError, StatusError
from minutebook_client.capture.turns import Turn, store
from minutebook_common.contract import REFUSALS
from minutebook_common.settings import DEFAULT_URL, base_url
from minutebook_hooks import state


def put(server: str, user_id: str, turn: Turn, place: int) -> None:
    """`place` orders the turns of one millisecond."""
    name = f"spool/{state.digest(server, user_id)}/{turn.time:015}-{place:06}-{state.digest(turn.id)}"
    state.write(name, {"server": server, "user_id": user_id, "turn": turn})


def waiting() -> Counter[str]:
    """How many turns wait for each server."""
    return Counter(_url(entry["server"]) for path in _queued("*") if (entry := state.read(_name(path))))


def deliver(client: Client, whatever_server: bool = False) -> list[MinutebookError]:
    """Send, in order, what waits for this client's server: no other may get its key. What fails stays."""
    errors = []
    for queue in sorted(state.folder().glob("spool/*")):
        for path in _queued(queue.name):
            if entry := state.read(_name(path)):
                if not whatever_server and _url(entry["server"]) != client.url:
                    break
                try:
                    store(client, entry["user_id"], Turn(*entry["turn"]))
                except MinutebookError as error:
                    errors.append(error)
                    if isinstance(error, StatusError) and error.status in REFUSALS:
                        continue
                    if isinstance(error, StatusError):  # this key may still reach another memory
                        break
                    return errors
            path.unlink(missing_ok=True)
    return errors


def _queued(queue: str) -> list[Path]:
    return sorted(state.folder().glob(f"spool/{queue}/*"))


def _name(path: Path) -> str:
    return str(path.relative_to(state.folder()))


def _url(server: str) -> str:
    with suppress(ValueError):
        return base_url(server or DEFAULT_URL)
    return server
