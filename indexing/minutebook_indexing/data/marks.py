"""What a request to forget had covered when an erasure took the request, or the very thing that it was about.

Without marks, erasing a request would show its secret again, and erasing a secret would turn "forget that" on the
message before. They are stored as notes, and so outlast a reindex and an export, but they become no passages.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minutebook_indexing.data.messages import Note
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.noise import rendered, without_codes

ERASURE = "(erasure)"
"""Stands where a note names its enricher."""
HIDDEN, SETTLED = "a request to forget, which still hides this", "an erasure, which settled this request"
"""Stand where a note names what made it."""


class Mark(NamedTuple):
    number: int
    """Of a passage of its message."""
    kind: str
    text: str = ""
    image: bytes | None = None

    def as_note(self, position: int) -> Note:
        return Note(self.text, (position,), self.kind, "1", self.image, enricher=ERASURE)


def hidden_in(passage: Passage, kind: Kind, marks: Sequence[Note]) -> Iterator[tuple[int, int]]:
    """The start and end of each marked part. A mark holds text, since the message may have been cut otherwise since."""
    for mark in (it for it in marks if it.producer == HIDDEN):
        if kind == Kind.IMAGE or mark.image:
            yield from [(0, 0)] * (kind == Kind.IMAGE and passage.image == mark.image)
            continue
        forms = mark.text, without_codes(mark.text), rendered(without_codes(mark.text)).strip()
        if form := next((it for it in forms if it and it in passage.text), ""):
            yield from (found.span() for found in re.finditer(re.escape(form), passage.text))
        else:
            yield from (span for span in sentence_spans(passage.text) if passage.text[slice(*span)] in "\n".join(forms))
