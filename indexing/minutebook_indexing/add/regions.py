"""The stretches of a message that no passage may span: a trajectory's events, a transcript's turns, a pasted block."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from minutebook_indexing.data.passages import Kind
from minutebook_indexing.text.blocks import pasted_blocks
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.edits import blocks_span, call_in
from minutebook_indexing.text.noise import without_codes, without_markup
from minutebook_indexing.text.speakers import LABEL_CHARS, split_label, turns_in

_EVENT = re.compile(r"^(?:\[(?:tool_use|tool_result|thinking)\b|Step \d+:)", re.MULTILINE)
_MARKERS = {"[tool_use": Kind.TOOL_USE, "[tool_result": Kind.TOOL_RESULT, "[thinking": Kind.THINKING}


class Region(NamedTuple):
    start: int
    end: int
    kind: Kind
    speaker: str = ""
    """If it is one turn of several."""
    cues: int = 0
    """Those that hold for all of it."""


def regions(text: str, role: str, has_turns: bool) -> Iterator[Region]:
    for start, end, kind, _, _ in _events(text, role):
        if kind == Kind.PROSE:
            yield from _of_prose(text[start:end], start, has_turns)
        elif kind == Kind.TOOL_USE:
            yield Region(start, end, kind, cues=Cue.EDITS * bool(call_in(text[start:end]).edits))
        else:
            yield Region(start, end, kind, "tool" * (kind == Kind.TOOL_RESULT and role == "user"))


def _of_prose(text: str, start: int, has_turns: bool) -> Iterator[Region]:
    blocks = pasted_blocks(text)
    # A block that opens the message has labels of its own, and so may a block within a turn.
    turns = {at: name for at, name in turns_in(text) if not any(a <= at < b for a, b in blocks)} if has_turns else {}
    turns, speaker = turns if len(set(turns.values())) > 1 else {}, ""
    for first, last in pairwise(sorted({0, len(text), *turns, *(edge for block in blocks for edge in block)})):
        speaker = turns.get(first, speaker)
        yield Region(start + first, start + last, Kind.PROSE, speaker, Cue.PASTED * ((first, last) in blocks))


def readable(text: str, role: str) -> str:
    """As a person would see it. What an agent hands to a tool is its own work, and keeps its markup."""
    plain = without_codes(text)
    each = ((plain[start:end], kind) for start, end, kind, _, _ in _events(plain, role))
    seen = "".join(event if kind == Kind.TOOL_USE else without_markup(event) for event, kind in each)
    return seen if seen.strip() else text


def count_events(text: str) -> int:
    """How many pieces a text falls into before any is cut for its length."""
    return 1 + sum(1 for _ in _EVENT.finditer(text, 1))


def _events(text: str, role: str) -> Iterator[Region]:
    usual = Kind.TOOL_RESULT if role == "tool" else Kind.PROSE
    for start, end in pairwise(sorted({0, len(text), *(event.start() for event in _EVENT.finditer(text))})):
        opening = split_label(text[start : min(end, start + LABEL_CHARS)])[1]
        kind = next((kind for mark, kind in _MARKERS.items() if opening.startswith(mark)), usual)
        edits = blocks_span(text[start:end]) if kind == Kind.PROSE and role == "assistant" else None
        edges = (start, start + edits[0], start + edits[1], end) if edits else (start, end)
        kinds = (kind, Kind.TOOL_USE, kind)
        yield from (Region(a, b, it) for (a, b), it in zip(pairwise(edges), kinds, strict=False) if a < b)
        usual = Kind.TOOL_RESULT if kind == Kind.TOOL_RESULT and not start else usual  # Its output may number steps.
