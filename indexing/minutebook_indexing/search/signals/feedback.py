"""Likeness to the best hits, which know more of the subject than the question does."""

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.scales import BACKGROUND, best_distinct

HITS = 5
LEAST_SQUARE = 1e-3
"""Stored vectors have 16 bits, so a smaller squared distance is rounding."""
DEPTH = 300
"""Only this many of the best passages are compared, so that a large memory is not scanned twice."""


class Feedback(Unit):
    """Raises a passage that is close in meaning to the best few.

    A hit on "pottery" thus finds "clay", though the question only said "hobbies".
    """

    uses_vector = True

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        if query.vector is None or len(fused) < BACKGROUND or not len(memory.vector_sum):
            return None
        top = best_distinct(fused, memory.columns, DEPTH)
        vectors, mean = memory.vectors(top), memory.vector_sum / np.float32(memory.vector_count)
        # For a unit vector, the distance from the mean follows from one product with it.
        along = vectors @ mean
        inverse = (along != 0) / np.sqrt(np.maximum(1 - 2 * along + mean @ mean, LEAST_SQUARE))
        centre = inverse[:HITS] @ (vectors[:HITS] - mean) / np.float32(min(HITS, len(top)))
        gains, wording = np.zeros_like(fused), memory.columns.wording
        gains[wording[top]] = (vectors @ centre - mean @ centre) * inverse
        return gains[wording] * np.float32(query.legible)
