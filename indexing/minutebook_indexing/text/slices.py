"""Where plain text may be cut: at paragraphs, lines, sentences or words."""

import math
import re
from collections.abc import Iterator

from minutebook_indexing.text.tokens import count_tokens

PASSAGE_TOKENS = 200
"""About a paragraph: short enough to be on one subject, and for a small embedder to read whole."""
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
# Where to cut, best first. Tool calls are JSON, in which a line break is written as a backslash and an n.
_BREAKS = [
    re.compile(p) for p in (r"\n\s*\n", r"\n", r"\\n|[.!?][\"')]?\s+|[。！？；।]", r"[,;]\s+|[，、]", r"\s+", r"\W")
]


def slices(text: str, tokens: int = PASSAGE_TOKENS) -> Iterator[tuple[int, str]]:
    """Cut text into slices of at most `tokens`, each with its offset. Only blank slices are left out."""
    start = 0
    while start < len(text):
        room = _room(text, start, tokens)
        left = len(text) - start
        if left <= room:
            end = len(text)
        else:  # The shortest cut allowed still leaves the last slice more than a scrap.
            longest = min(room, math.ceil(left * 0.75))
            end = _last_break(text, start + longest // 2, start + longest)
        if not text[start:end].isspace():
            yield start, text[start:end]
        start = end


def _room(text: str, start: int, tokens: int) -> int:
    """How many characters from `start` fit in `tokens`."""
    room = 4 * tokens
    while (cost := count_tokens(text[start : start + room])) > tokens:
        room = min(room, len(text) - start) * tokens // cost
    return room


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest


def sentences(text: str) -> list[str]:
    """A text's sentences and lines, of which some may be blank."""
    return _SENTENCE_BREAK.split(text)
