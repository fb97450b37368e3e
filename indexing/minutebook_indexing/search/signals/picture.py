"""Looks: an image in the query finds its stored copies."""

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.images import likeness
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit


class Picture(Unit):
    """Raises a stored copy of the image in the question.

    It gives from 0 for an unrelated image to 1 for a copy, even a resized or recompressed one.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        if not query.pictures or not memory.columns.has_images:
            return None
        numbers, fingerprints = memory.fingerprints()
        scores = np.zeros(len(memory.columns), np.float32)
        scores[numbers] = np.max([likeness(picture, fingerprints) for picture in query.pictures], axis=0)
        return scores
