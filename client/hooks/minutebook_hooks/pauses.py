"""When capture was turned off, everywhere or for one session. The record stays, so that an import can heed it."""

from __future__ import annotations

import math
from urllib.parse import quote

from minutebook_hooks import state

EVERYWHERE = "everywhere"
"""Stands in the place of a session's id."""


def begin(session_id: str, since: int) -> None:
    if state.read(_name(session_id)) is None:
        state.write(_name(session_id), since)


def end(session_id: str) -> None:
    state.end(_name(session_id), state.now_ms())


def periods(session_id: str) -> list[tuple[int, float]]:
    kept = [*state.periods(_name(session_id)), *state.periods(f"{_name(session_id)}.*")]
    return [(since, until or math.inf) for _, since, until in kept]


def _name(session_id: str) -> str:
    """hook.sh writes it by the same rule."""
    return f"pauses/{quote(session_id, safe='')}"
