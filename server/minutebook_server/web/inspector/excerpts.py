"""A stretch of a text as the page draws it: in runs, each of which may be code, or the passage that was found."""

import re
from bisect import bisect
from collections.abc import Callable
from itertools import pairwise

from minutebook_server.wire.body import Fields

Split = Callable[[str], list[str]]
"""Gives a text in pieces, of which every second is a match."""

OPENING_CHARS = 3000
"""A message may run to many MiB. This much of its start is sent, or of what surrounds a hit."""
FURTHER_CHARS = 20_000
"""Each request for more brings this much."""
LONGEST_WORD = 200

_CODE = re.compile(
    r"\[tool_(?:use|result)\b.*?(?=^\[thinking\b|\Z)|```.*?```|```\w+\n.*|`[^`\n]+`|^(?: {4}|\t)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_SPACE = re.compile(r"\s|\Z")


def whole(text: str, split: Split, is_code: bool = False) -> Fields:
    return excerpt(text, 0, len(text), split, is_code)


def opening(text: str, passage: str, split: Split, is_code: bool) -> Fields:
    """What surrounds the passage, or else the text's start."""
    if not passage or (at := text.find(passage)) < 0:
        return excerpt(text, 0, _edge(text, OPENING_CHARS), split, is_code)
    hit = range(at, at + len(passage))
    start, end = _edge(text, hit.start - OPENING_CHARS // 2), _edge(text, hit.stop + OPENING_CHARS // 2)
    return excerpt(text, start, end, split, is_code, hit)


def further(text: str, edge: int, is_earlier: bool, split: Split, is_code: bool) -> Fields:
    """What comes next to an excerpt that starts or ends at `edge`."""
    other = _edge(text, edge - FURTHER_CHARS if is_earlier else edge + FURTHER_CHARS)
    return excerpt(text, min(edge, other), min(max(edge, other), len(text)), split, is_code)


def excerpt(text: str, start: int, end: int, split: Split, is_code: bool, hit: range = range(0)) -> Fields:
    # Code starts and stops by turns, so a place is in it if an odd number of these come before.
    fences = [0] if is_code else [edge for found in _CODE.finditer(text) for edge in found.span()]
    inner = {edge for edge in (*fences, hit.start, hit.stop) if start < edge < end}
    runs = [
        {"pieces": split(text[left:right]), "code": bisect(fences, left) % 2 == 1, "hit": left in hit}
        for left, right in pairwise(sorted({start, end, *inner}))
    ]
    return {"runs": runs, "start": start, "end": end, "length": len(text)}


def _edge(text: str, near: int) -> int:
    """Between words, since half of one could pass for a match."""
    if near <= 0:
        return 0
    space = _SPACE.search(text, near, near + LONGEST_WORD)
    return space.end() if space else len(text)
