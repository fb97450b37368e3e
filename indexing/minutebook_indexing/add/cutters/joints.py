"""A text's joints, and the passages that result when the pieces between them are packed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

from minutebook_indexing.data.passages import Span
from minutebook_indexing.text.slices import slices
from minutebook_indexing.text.tokens import count_tokens

Range = tuple[int, int]
Context = tuple[Range, ...]

FULL = 10**6
MOST_PASSAGES = 2000
"""A text that would fall into more gets larger ones, since each costs an embedding."""
MOST_LEADS = 6
"""So many headings in a row move on to the passage that they lead."""
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Joint(NamedTuple):
    """A place where a passage may begin."""

    start: int
    context: Context
    """What the text from here to the next joint needs."""
    enough: int = FULL
    """A passage that has this many tokens ends here. A smaller one goes on, if there is room."""
    leads: bool = False
    """Whether what begins here belongs with what follows, as a heading does."""


@dataclass(frozen=True)
class Document:
    text: str
    max_tokens: int

    @property
    def nearly_full(self) -> int:
        """Enough for a passage to end before a heading or a function. Smaller ones were found less often."""
        return 3 * self.max_tokens // 4

    def tokens(self, start: int, end: int) -> int:
        return count_tokens(self.text[start:end])

    def fits(self, start: int, end: int, share: float = 1) -> bool:
        return end - start <= 4 * self.max_tokens and self.tokens(start, end) <= share * self.max_tokens

    def lines(self, start: int, end: int) -> list[Range]:
        """Each with its line break."""
        return [line.span() for line in _LINE.finditer(self.text, start, end)]

    def for_records(self, context: Context, least: int = 0) -> int:
        """Enough for a passage of rows or records: small, but no smaller than what each must repeat."""
        repeated = sum(self.tokens(start, min(end, start + 4 * self.max_tokens)) for start, end in context)
        return max(least or self.max_tokens // 3, repeated, len(self.text) // (4 * MOST_PASSAGES))


def packed(document: Document, joints: Iterable[Joint]) -> Iterator[Span]:
    """Spans that cover the text. Only a piece that is too large for one passage is cut inside."""
    held: list[tuple[Joint, int]] = []
    tokens = count = 0
    for joint, size in _pieces(document, joints):
        enough = joint.enough if count < 2 * MOST_PASSAGES else max(joint.enough, document.for_records(()))
        if held and (tokens + size > document.max_tokens or (tokens >= enough and not held[-1][0].leads)):
            count += 1
            moved: list[tuple[Joint, int]] = []
            room = document.max_tokens - size
            while len(held) > 1 and len(moved) < MOST_LEADS and held[-1][0].leads and (room := room - held[-1][1]) >= 0:
                moved.insert(0, held.pop())
            yield _span(held, moved[0][0].start if moved else joint.start)
            held, tokens = moved, sum(its for _, its in moved)
        held.append((joint, size))
        tokens += size
    if held:
        yield _span(held, len(document.text))


def _pieces(document: Document, joints: Iterable[Joint]) -> Iterator[tuple[Joint, int]]:
    """Each joint that has text after it, with the tokens of that text."""
    leading = 0
    for joint, following in pairwise(chain([Joint(0, ())], joints, [Joint(len(document.text), ())])):
        if (start := joint.start) >= (end := following.start):
            continue
        if document.fits(start, end):
            yield joint, (size := document.tokens(start, end))
            leading = leading + size if joint.leads else 0
            continue
        room = document.max_tokens - min(leading, document.max_tokens // 4)
        for offset, piece in slices(document.text[start:end], room):
            yield Joint(start + offset, joint.context, 0 if offset else joint.enough), count_tokens(piece)
        leading = 0


def _span(held: list[tuple[Joint, int]], end: int) -> Span:
    return Span(held[0][0].start, end, tuple(sorted({part for joint, _ in held for part in joint.context})))
