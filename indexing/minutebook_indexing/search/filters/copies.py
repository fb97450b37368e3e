"""Recalled text that comes back, when a framework stores the prompt that it pasted memories into."""

from collections.abc import Iterator

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Withheld
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.copies import copies_in

REASON = "it is a pasted copy of what was stored before"


class Copies(Unit):
    """Withholds what a tagged block, or a pasted result, only repeats of earlier messages."""

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> Iterator[Withheld]:
        copies = copies_in(memory)
        yield Withheld([number for number, it in copies.items() if it.is_whole], REASON)
        mixed = [number for number, it in copies.items() if not it.is_whole]
        for number, passage in zip(mixed, memory.passages(mixed), strict=True):
            yield from (Withheld([number], REASON, passage.text[a:b], start=a) for a, b in copies[number].spans)
