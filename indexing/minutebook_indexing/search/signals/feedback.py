"""Likeness to the best hits, which know more of the subject than the question does."""

import numpy as np

from minutebook_indexing import BACKGROUND, Memory, Query, Scores, Unit, best_distinct

HITS = 5
DEPTH = 300
"""Only this many of the best passages are compared, so that a large memory is not scanned twice."""


class Feedback(Unit):
    """Mean cosine similarity to the best few passages: "pottery" finds "clay", though the question said "hobbies"."""

    uses_vector = True

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        if query.vector is None or len(fused) < BACKGROUND or not len(memory.vector_sum):
            return None
        top = best_distinct(fused, memory.columns, DEPTH)
        vectors = memory.vectors(top)
        centred = (vectors - memory.vector_sum / np.float32(memory.vector_count)) * vectors.any(axis=1, keepdims=True)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-6)
        gains, wording = np.zeros_like(fused), memory.columns.wording
        gains[wording[top]] = centred @ centred[:HITS].mean(axis=0)
        return gains[wording] * np.float32(query.legible)
