"""When capture was turned off, everywhere or for one session. The record stays, so that an import can heed it."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from urllib.parse import quote

from minutebook_hooks import state

EVERYWHERE = "everywhere"
"""Stands in the place of a session's id."""
_TIME = re.compile(rb'"timestamp": *"([0-9T:.-]*)')


def begin(session_id: str, since: int) -> None:
    if state.read(_name(session_id)) is None:
        state.write(_name(session_id), since)


def end(session_id: str) -> None:
    state.end(_name(session_id), state.now_ms())


def periods(session_id: str) -> list[tuple[int, float]]:
    kept = [*state.periods(_name(session_id)), *state.periods(f"{_name(session_id)}.*")]
    return [(since, until or math.inf) for _, since, until in kept]


def note_times() -> None:
    """Of the lines of each paused session. A fork's copies keep them, and may outlast the transcript."""
    for pause in (it for it in state.folder().glob("pauses/*") if not it.suffix):
        for transcript in state.transcripts().glob(f"*/{pause.name}.jsonl"):
            with suppress(OSError):
                noted = state.place(f"times/{pause.name}")
                if not noted.exists() or noted.stat().st_mtime <= transcript.stat().st_mtime:
                    noted.write_bytes(b"\n".join(_TIME.findall(transcript.read_bytes())))


def times_of_deleted() -> dict[str, set[str]]:
    """What `note_times` has kept of each session whose transcript is gone."""
    present = {path.stem for path in state.transcripts().glob("*/*.jsonl")}
    return {it.name: set(it.read_text().split()) for it in state.folder().glob("times/*") if it.name not in present}


def _name(session_id: str) -> str:
    """pauses.sh writes it by the same rule."""
    return f"pauses/{quote(session_id, safe='')}"
