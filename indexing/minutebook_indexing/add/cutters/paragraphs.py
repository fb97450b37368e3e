"""Plain text, cut where a reader would pause."""

from collections.abc import Iterator

from minutebook_indexing import Span, Unit, slices


class Paragraphs(Unit):
    """Cuts at paragraphs, or else at lines, sentences or words."""

    def cut(self, text: str, max_tokens: int) -> Iterator[Span]:
        return (Span(start, start + len(piece)) for start, piece in slices(text, max_tokens))
