"""Messages that the operator knows to be of little use, by how they start."""

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit


class Prefixes(Unit):
    """Lowers a message that starts with a text listed in the profile.

    It gives -1 to each passage of such a message.
    """

    prefixes: tuple[str, ...] = ()
    """Matched exactly, at the start of a message or after its speaker's label."""

    def score(self, query: Query, memory: Memory) -> Scores | None:
        def demotions() -> Scores:
            message = memory.columns.message
            return -np.isin(message, message[memory.opening_with(self.prefixes)]).astype(np.float32)

        return memory.remember(("prefixes", self.prefixes), demotions) if self.prefixes else None
