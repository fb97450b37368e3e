"""Holds a cutter to the promise that all that is stored can be found."""

import logging
from collections.abc import Iterator
from operator import index
from typing import NamedTuple

from minutebook_indexing.data.passages import Span
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.protocols import Cutter, Warn
from minutebook_indexing.text.slices import slices
from minutebook_indexing.text.tokens import count_tokens

logger = logging.getLogger(__name__)

MAX_CONTEXT = 8
"""Only a span's innermost parts of context are kept, each up to a passage's size: every row repeats them."""
JOINED_BLANKS = 16
"""So much of the blank space after a span stays with it, so that rows which are shown together keep their lines."""


class Slice(NamedTuple):
    offset: int
    text: str
    context: tuple[str, ...] = ()


class Slicer(NamedTuple):
    cutter: Cutter | None
    """Without one, all is plain text."""
    max_tokens: int
    warn: Warn
    keep_noise: bool = False


def sliced(text: str, slicer: Slicer) -> list[Slice]:
    """All of a text but its blank space, in order, in slices of at most `max_tokens`."""
    cutter, max_tokens, warn, _ = slicer
    try:
        spans = _checked(cutter, text, max_tokens) if cutter else []
    except ModelUnavailable:
        raise
    except Exception as error:  # It would fail again on each retry, and the text would never be stored.
        logger.warning("the cutter failed", exc_info=True)
        warn(f"the cutter failed on a text ({type(error).__name__}), which is cut as plain text")
        spans = []

    def plainly(start: int, end: int, context: tuple[str, ...] = ()) -> Iterator[Slice]:
        return (Slice(start + offset, piece, context) for offset, piece in slices(text[start:end], max_tokens))

    if spans == [Span(0, len(text))] and count_tokens(text) <= max_tokens and text:  # as most messages are
        return [Slice(0, text)]
    found: list[Slice] = []
    done = 0
    for start, end, parts in (*spans, Span(len(text), len(text))):
        if found and text[done:start].isspace():
            found[-1] = found[-1]._replace(text=found[-1].text + text[done:start][:JOINED_BLANKS])
        else:
            found += plainly(done, start)
        quotes = (next(plainly(first, min(last, first + 8 * max_tokens)), None) for first, last in parts)
        found += plainly(start, end, tuple(quote.text.strip() for quote in quotes if quote))
        done = end
    return found


def _checked(cutter: Cutter, text: str, max_tokens: int) -> list[Span]:
    spans, done = [], 0
    for start, end, context in cutter.cut(text, max_tokens):
        parts = tuple((index(part[0]), index(part[1])) for part in context)[-MAX_CONTEXT:]
        if not done <= start <= end <= len(text) or not all(0 <= first <= last <= len(text) for first, last in parts):
            raise IndexError("spans must lie within the text, in order and without overlap")
        # A span needs no quote of what it holds itself.
        outside = tuple((first, last) for first, last in parts if not start <= first <= last <= end)
        spans.append(Span(index(start), done := index(end), outside))
    return [span for span in spans if not text[span.start : span.end].isspace()]
