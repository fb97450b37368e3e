"""Likeness to the best hits, which know more of the subject than the question does."""

from typing import ClassVar

import numpy as np

from minutebook_indexing.memory import Memory, Scores
from minutebook_indexing.models import Unit
from minutebook_indexing.query import Query
from minutebook_indexing.scales import BACKGROUND, best

HITS = 5
DEPTH = 300
"""Only this many of the best passages are compared, so that a large memory is not scanned twice."""


class Feedback(Unit):
    """Mean cosine similarity to the best few passages: "pottery" finds "clay", though the question said "hobbies"."""

    uses_vector: ClassVar[bool] = True

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        if query.vector is None or len(fused) < BACKGROUND or not len(memory.vector_sum):
            return None
        top = best(fused, DEPTH)
        vectors = memory.vectors(top)
        centred = (vectors - memory.vector_sum / np.float32(len(fused))) * vectors.any(axis=1, keepdims=True)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-6)
        gains = np.zeros_like(fused)
        gains[top] = centred @ centred[:HITS].mean(axis=0)
        return gains * np.float32(query.legible)
