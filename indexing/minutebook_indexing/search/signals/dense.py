"""Meaning: the similarity of a passage's vector to the query's."""

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.scales import BACKGROUND, distances_from, standardise


class Dense(Unit):
    """Raises a passage that is close to the question in meaning, whatever its words.

    The cosine is measured from the user's mean vector, so that what all their passages share counts for nothing.
    """

    uses_vector = True

    def score(self, query: Query, memory: Memory) -> Scores | None:
        if query.vector is None or not len(memory.vector_sum):
            return None
        mean = memory.vector_sum / np.float32(memory.vector_count + BACKGROUND)
        direction = query.vector - mean
        inverse = memory.remember("centred", lambda: np.nan_to_num(1 / distances_from(mean, memory)))
        cosines: Scores = (memory.similarities(direction) - direction @ mean) * inverse
        # Among those that have a vector: beside many that have none, every cosine would seem far from the mean.
        if memory.vector_count < len(cosines):
            cosines[inverse > 0] = standardise(cosines[inverse > 0])
            return cosines * np.float32(query.legible)
        return standardise(cosines) * np.float32(query.legible)
