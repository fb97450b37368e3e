"""What a unit may read of one user during a search."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from minutebook_indexing.data.arrays import Mask, Numbers, Scores, Vectors
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.text.speakers import split_label

MAX_COUNT = 127
"""A term's count in a passage stops here, where BM25 has long stopped heeding it."""


class Postings(NamedTuple):
    """Where a term occurs."""

    passages: Numbers
    """The numbers of the passages that have it, in no set order."""
    counts: NDArray[np.float32]
    """How often each has it."""


class Memory(Protocol):
    """A read-only view of one user at one moment. It holds at least one passage. Do not change its arrays."""

    @property
    def columns(self) -> Columns:
        """What is known of every passage without reading it."""

    @property
    def vector_sum(self) -> Vectors:
        """The sum of every passage's vector."""

    @property
    def vector_count(self) -> int:
        """How many passages have a vector."""

    def postings(self, terms: Iterable[str]) -> Mapping[str, Postings]:
        """The postings of those terms that occur."""

    def similarities(self, vector: Vectors) -> Scores:
        """The inner product of a vector with every passage's; 0 for a passage that has none."""

    def vectors(self, numbers: Numbers) -> Vectors:
        """The vectors of some passages."""

    def passages(self, numbers: Sequence[int]) -> list[Passage]:
        """Some passages, with their text. Each call can be a round trip to the database: ask for many at once."""

    def opening_with(self, prefixes: Sequence[str]) -> Mask:
        """Which passages open a message's text with one of the prefixes, before or after its speaker's label."""

    def fingerprints(self) -> tuple[Numbers, NDArray[np.uint8]]:
        """The passages that are images, and a row of each one's fingerprint."""

    def remember(self, key: Hashable, compute: Callable[[], Scores]) -> Scores:
        """Scores that do not depend on the query: computed once, and kept until the user's next Add.

        Each unit has keys of its own.
        """


def seen_by(unit: str, memory: Memory) -> Memory:
    """The memory as one unit gets it, so that two which choose the same key do not get each other's scores."""
    return cast(Memory, _OwnKeys(unit, memory))


def opens_with(text: str, prefixes: tuple[str, ...]) -> bool:
    return text.lstrip().startswith(prefixes) or split_label(text)[1].startswith(prefixes)


class View:
    """A memory that differs from another in what a subclass defines."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self.columns = memory, memory.columns

    def __getattr__(self, name: str) -> Any:
        return getattr(self._memory, name)


class _OwnKeys(View):
    def __init__(self, unit: str, memory: Memory) -> None:
        super().__init__(memory)
        self._unit = unit

    def remember(self, key: Hashable, compute: Callable[[], Scores]) -> Scores:
        return self._memory.remember((self._unit, key), compute)
