"""Meaning: the similarity of a passage's vector to the query's."""

import numpy as np

from minutebook_indexing import BACKGROUND, Memory, Query, Scores, Unit, standardise


class Dense(Unit):
    """Raises a passage that is close to the question in meaning, whatever its words.

    Cosine similarity, measured from the user's mean vector: what all their passages share counts for nothing.
    """

    uses_vector = True

    def score(self, query: Query, memory: Memory) -> Scores | None:
        if query.vector is None or not len(memory.vector_sum):
            return None
        mean = memory.vector_sum / np.float32(memory.vector_count + BACKGROUND)
        direction = query.vector - mean

        def inverse_distances() -> Scores:
            """1 / |v - mean| for each unit vector v; 0 for a passage that has no vector."""
            along = memory.similarities(mean)
            return np.where(along == 0, 0, np.maximum(1 - 2 * along + mean @ mean, 1e-6) ** -0.5).astype(np.float32)

        inverse = memory.remember("centred", inverse_distances)
        cosines: Scores = (memory.similarities(direction) - direction @ mean) * inverse
        # Among those that have a vector: beside many that have none, every cosine would seem far from the mean.
        if memory.vector_count < len(cosines):
            cosines[inverse > 0] = standardise(cosines[inverse > 0])
            return cosines * np.float32(query.legible)
        return standardise(cosines) * np.float32(query.legible)
