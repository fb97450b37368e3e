"""Analyses the passages of one Add into what the index holds of them."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, repeat

from minutebook_indexing.add.cut import Cut
from minutebook_indexing.add.describe import links_of, traits_of
from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.images import fingerprint
from minutebook_indexing.data.messages import Message, Note
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.text.edits import unescaped
from minutebook_indexing.text.inflections import inflections
from minutebook_indexing.text.noise import rendered
from minutebook_indexing.text.numbers import number_terms
from minutebook_indexing.text.terms import terms

EMBEDDED_OF_TOOL_OUTPUT = 4
"""Only this many passages of one tool result get a vector. The rest of a dump is most of a trajectory's bytes, and is
sought by its words."""
BATCH_ENTRIES = 4000
BATCH_TERMS = 100_000
"""A batch ends at either, which bounds the memory of an Add at work."""


@dataclass(slots=True)
class Entry:
    passage: Passage
    position: int
    """Its message's place in the Add."""
    traits: bytes
    links: Sequence[tuple[int, int]]
    fingerprint: bytes | None = None
    wants_vector: bool = True
    vector: Vectors | None = None


@dataclass
class Batch:
    """Consecutive entries of one Add, and their postings as three flat arrays."""

    entries: list[Entry] = field(default_factory=list)
    vocabulary: dict[str, int] = field(default_factory=dict)
    posted_terms: "array[int]" = field(default_factory=lambda: array("I"))
    posted_entries: "array[int]" = field(default_factory=lambda: array("I"))
    posted_counts: "array[int]" = field(default_factory=lambda: array("I"))

    def numbers_of(self, terms: Iterable[str]) -> list[int]:
        """A new term gets the next number."""
        known = self.vocabulary
        return [known.setdefault(term, len(known)) for term in terms]

    def append(self, entry: Entry, counts: Counter[str]) -> None:
        self.posted_terms.extend(self.numbers_of(counts))
        self.posted_entries.extend(repeat(len(self.entries), len(counts)))
        self.posted_counts.extend(counts.values())
        self.entries.append(entry)


def analyse(cuts: Iterable[Cut], messages: Sequence[Message], marks: Sequence[Note]) -> Iterator[Batch]:
    """All that needs no model. Nearly every Add is one batch."""
    images = {image.digest: image for message in messages for image in message.images}
    fingerprints: dict[bytes | None, bytes] = {digest: fingerprint(image) for digest, image in images.items()}
    marked = {at: list(its) for (at,), its in groupby(sorted(marks, key=lambda it: it.sources), lambda it: it.sources)}
    batch = Batch()
    depth = 0
    for piece in cuts:
        depth = depth + 1 if piece.continues and not piece.passage.text.startswith("[tool_result") else 0
        wants_vector = piece.kind != Kind.IMAGE and (piece.kind != Kind.TOOL_RESULT or depth < EMBEDDED_OF_TOOL_OUTPUT)
        text = piece.passage.indexed_text
        text = unescaped(text) if piece.kind == Kind.TOOL_USE else text
        found = terms(f"{piece.passage.speaker}: {text}" if piece.opens and piece.message.name else text)
        other_forms = {*number_terms(text), *(form for forms in inflections(text).values() for form in forms)}
        other_forms.update(terms(rendered(text)) if "</" in text or "&" in text else ())
        looks = fingerprints[piece.passage.image] if piece.kind == Kind.IMAGE else None
        own = marked.get(piece.position, ())
        entry = Entry(
            piece.passage, piece.position, traits_of(piece, found, own), links_of(piece, own), looks, wants_vector
        )
        if len(batch.entries) >= BATCH_ENTRIES or len(batch.vocabulary) >= BATCH_TERMS:
            yield batch
            batch = Batch()
        batch.append(entry, Counter([*found, *sorted(other_forms.difference(found))]))
    yield batch
