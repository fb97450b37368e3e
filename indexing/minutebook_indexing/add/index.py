"""Turns one Add into what the index holds of it. This file and all that it imports are the rules of the recipe."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo

from minutebook_indexing.add.analyse import Batch, analyse
from minutebook_indexing.add.cut import cut
from minutebook_indexing.add.embed import embed_passages
from minutebook_indexing.add.spans import Slicer
from minutebook_indexing.add.spool import Spool
from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.marks import ERASURE
from minutebook_indexing.data.messages import in_zone
from minutebook_indexing.data.requests import Add
from minutebook_indexing.protocols import Cutter, Embedder, Warn


@dataclass(frozen=True)
class Index:
    cutter: Cutter
    max_tokens: int
    keep_noise: bool
    zone: tzinfo | None
    embedder: Embedder | None

    def __call__(self, add: Add, warn: Warn, known: Mapping[str, Vectors] | None = None) -> Spool[Batch]:
        """`known` has vectors that need not be made again, by text."""
        batches = self.analysed(add, warn)
        return Spool(embed_passages(self.embedder, batch, known or {}, warn) for batch in batches)

    def analysed(self, add: Add, warn: Warn) -> Iterator[Batch]:
        """All but the vectors."""
        messages = [in_zone(message, self.zone) for message in add.messages]
        notes = [note for note in add.notes if note.enricher != ERASURE]
        marks = [note for note in add.notes if note.enricher == ERASURE]
        slicer = Slicer(self.cutter, self.max_tokens, warn, self.keep_noise)
        cuts = cut(replace(add, messages=messages, notes=notes), slicer)
        return analyse(cuts, messages, marks)
