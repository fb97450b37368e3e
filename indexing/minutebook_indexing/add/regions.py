"""The stretches of a message that no passage may span: a trajectory's events, a transcript's turns, a pasted block."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from minutebook_indexing.data.passages import Kind
from minutebook_indexing.text.blocks import pasted_blocks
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
    is_pasted: bool = False


def regions(text: str, role: str, has_turns: bool) -> Iterator[Region]:
    for start, end, kind, _, _ in _events(text, role):
        if kind != Kind.PROSE:
            yield Region(start, end, kind)
            continue
        blocks = pasted_blocks(text[start:end])
        turns = dict(turns_in(text[start:end]) if has_turns and not blocks else ())
        for first, last in pairwise(sorted({0, end - start, *turns, *(edge for block in blocks for edge in block)})):
            yield Region(start + first, start + last, kind, turns.get(first, ""), (first, last) in blocks)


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
        yield Region(start, end, next((kind for mark, kind in _MARKERS.items() if opening.startswith(mark)), usual))
