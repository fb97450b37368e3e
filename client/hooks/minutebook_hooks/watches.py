"""Which transcripts are being captured, and for what period. A hook only notes this; the courier reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from minutebook_hooks import state


class Watch(NamedTuple):
    transcript: str
    server: str
    user_id: str
    since: int
    """What was said before this was said while capture was off, or under another watch."""


def server() -> str:
    """MINUTEBOOK_URL as it was typed, less a password or a query. The client refuses both, but only later."""
    return re.sub(r"[^/]*@|\?.*", "", state.variable("URL"))


def begin(watch: Watch) -> None:
    """A transcript that is already watched keeps its period, unless it now belongs to another memory."""
    name = _name(watch.transcript)
    if kept := state.read(name):
        if (kept["server"], kept["user_id"]) == (watch.server, watch.user_id):
            return
        _end(name)
        watch = watch._replace(since=state.now_ms())
    state.write(name, watch._asdict())


def end(transcript: str) -> None:
    _end(_name(transcript))


def end_all() -> None:
    for name, _, until in listed():
        if until is None:
            _end(name)


def listed() -> Iterator[tuple[str, Watch, int | None]]:
    """Each watch, with the name of its file and the time at which it ended."""
    for path in sorted(state.folder().glob("watches/*")):
        name, until = f"watches/{path.name}", path.suffix[1:]
        if kept := state.read(name):
            yield name, Watch(**kept), int(until) if until else None


def _end(name: str) -> None:
    """Under a new name, so that a session that is resumed at once gets a watch of its own."""
    with suppress(FileNotFoundError):
        (state.folder() / name).replace(state.folder() / f"{name}.{state.now_ms()}")


def _name(transcript: str) -> str:
    return f"watches/{state.digest(transcript)}"
