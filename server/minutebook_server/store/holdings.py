"""A user's passages, vectors and postings in this process, so that a warm Search asks Postgres for none of them."""

import threading
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.memory import Postings
from minutebook_indexing.data.passages import Passage
from minutebook_server.store import postings

SPARE = 1.125
"""Room for more vectors, so that an Add seldom copies them all."""
# With what units remember of it.
_BYTES_A_PASSAGE = 900
_BYTES_A_CHARACTER = 3
_BYTES_A_TERM = 160


class Holdings:
    """Those of one epoch. They only grow, so searches at different counts share them, and each keeps below its own."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        """Held by whoever extends them. Readers need none."""
        self.passages: list[Passage] = []
        self.vectors: Vectors = np.zeros((0, 0), np.float32)
        """A row for each passage, and some to spare."""
        self.entries: dict[str, bytes] | None = {}
        """Each term's packed postings; None for a user with too many terms."""
        self._bytes = 0

    def size(self) -> int:
        return self._bytes + self.vectors.nbytes + _BYTES_A_TERM * len(self.entries or ())

    def extend(
        self, passages: Sequence[Passage], vectors: Vectors, entries: Iterable[tuple[str, bytes]] | None
    ) -> None:
        """With the next passages. Their postings are in the order of the passages."""
        known, count = len(self.passages), len(self.passages) + len(passages)
        if len(self.vectors) < count or self.vectors.shape[1] < vectors.shape[1]:
            # A user's vectors have no width until the first passage gets one.
            old, grown = self.vectors, np.zeros((int(count * (SPARE if known else 1)), vectors.shape[1]), np.float32)
            grown[:known, : old.shape[1]] = old[:known, : vectors.shape[1]]
            self.vectors = grown
        self.vectors[known:count, : vectors.shape[1]] = vectors
        if entries is None or (held := self.entries) is None:
            self.entries = None
        else:
            for term, packed in entries:
                held[term] = held.get(term, b"") + packed
                self._bytes += len(packed)
        characters = sum(len(it.text) + len(it.lead) + sum(map(len, it.context)) for it in passages)
        self._bytes += _BYTES_A_PASSAGE * len(passages) + _BYTES_A_CHARACTER * characters
        self.passages += passages

    def postings(self, terms: Iterable[str], count: int) -> dict[str, Postings] | None:
        """Of the first `count` passages. None if they are not held."""
        if (held := self.entries) is None:
            return None
        found = {term: packed for term in terms if term in held and (packed := postings.below(held[term], count))}
        # In one go, since each NumPy call costs more than the work in it.
        passages, counts = postings.unpack(b"".join(found.values()))
        edges = pairwise(accumulate((len(packed) // postings.ENTRY_BYTES for packed in found.values()), initial=0))
        return {term: Postings(passages[a:b], counts[a:b]) for term, (a, b) in zip(found, edges, strict=True)}
