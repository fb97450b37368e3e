"""Which sessions are being captured, and for what period. A hook only notes this; the courier reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from minutebook_common.settings import variable
from minutebook_hooks import state


class Watch(NamedTuple):
    transcript: str
    """Where it was when the watch began."""
    server: str
    user_id: str
    since: int
    """What was said before this was said while capture was off, or under another watch."""
    last_seen: str = ""
    """Claude Code moves a transcript to another project's folder when its session enters a worktree."""

    def path(self) -> Path:
        """Where the transcript is now, though no hook may have come since it moved."""
        path = Path(self.last_seen or self.transcript)
        if self.last_seen and not path.exists():
            return next(path.parent.parent.glob(f"*/{path.name}"), path)
        return path


def server() -> str:
    """MINUTEBOOK_URL as it was typed, less a password or a query. The client refuses both, but only later."""
    return re.sub(r"[^/]*@|\?.*", "", variable("URL"))


def adopt(session_id: str, transcript: str) -> None:
    """Release 0.2.0 named a watch after its transcript. Beginning it anew would send its turns again."""
    if kept := state.read(_name(transcript)):
        state.write(_name(session_id), state.read(_name(session_id)) or kept)
        state.remove(_name(transcript))


def begin(session_id: str, watch: Watch, now: int) -> None:
    """A session that is already watched keeps its period, unless it belongs to another memory from `now` on."""
    kept = state.read(_name(session_id))
    if kept and (kept["server"], kept["user_id"]) == (watch.server, watch.user_id):
        watch = Watch(**kept)._replace(last_seen=watch.last_seen)
    else:
        watch = watch._replace(since=max(watch.since, end(session_id, now) or 0))
    if watch._asdict() != kept:
        state.write(_name(session_id), watch._asdict())


def end(session_id: str, now: int) -> int | None:
    """Returns when the session was last watched, if that is still known."""
    state.end(_name(session_id), now)
    return max((until for _, _, until in state.periods(f"{_name(session_id)}.*") if until), default=None)


def end_all() -> None:
    for name, _, until in listed():
        if until is None:
            state.end(name, state.now_ms())


def listed() -> Iterator[tuple[str, Watch, int | None]]:
    """Each watch, with the name of its file and the time at which it ended."""
    return ((name, Watch(**kept), until) for name, kept, until in state.periods("watches/*"))


def _name(session_id: str) -> str:
    return f"watches/{state.digest(session_id)}"
