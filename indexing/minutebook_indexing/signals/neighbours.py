"""Context: a hit lends score to the turns around it."""

import numpy as np

from minutebook_indexing.memory import Memory, Scores
from minutebook_indexing.models import Unit
from minutebook_indexing.query import Query


class Neighbours(Unit):
    """A share of the best neighbour's score."""

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns
        padded = np.append(np.maximum(fused, 0), np.float32(0))
        return np.maximum(padded[columns.previous], 0.5 * padded[columns.next])
