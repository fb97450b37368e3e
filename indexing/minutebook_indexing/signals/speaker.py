"""Who: the speaker whom the query names."""

import numpy as np

from minutebook_indexing.memory import Memory, Scores
from minutebook_indexing.models import Unit
from minutebook_indexing.query import Query
from minutebook_indexing.terms import terms


class Speaker(Unit):
    """1 for the passages of a speaker whom the question names."""

    def score(self, query: Query, memory: Memory) -> Scores | None:
        asked = set(terms(query.question))
        named = np.array([bool(asked.intersection(terms(name))) for name in memory.columns.speakers], np.float32)
        return named[memory.columns.speaker] if named.any() else None
