"""Variety: one fact that was retold nine times must not crowd out another that was told once."""

import numpy as np

from minutebook_indexing import Memory, Query, Scores, Unit, best_distinct, gist

DEPTH = 200
SHARED = 0.5
"""Two passages tell the same if each has this share of what the other says beyond the question, and no other name."""
FREE = 1
"""So many retellings lose nothing: the second may be the one with the right date."""


class Variety(Unit):
    """Takes a growing share of its score from each further retelling of a better passage."""

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns
        top = best_distinct(fused, columns, DEPTH)
        top = top[
            columns.traits["gist"][top].any(axis=1) & (fused[top] > 0) & (columns.traits["context_tokens"][top] == 0)
        ]
        if len(top) <= FREE + 1:
            return None
        new = columns.traits["gist"][top] & ~np.array(gist(query.question, query.question_terms), np.uint64)
        high, low, names = new.T
        sizes = np.bitwise_count(high) + np.bitwise_count(low)
        shared = np.bitwise_count(high[:, None] & high) + np.bitwise_count(low[:, None] & low)
        retells = (shared >= SHARED * np.maximum(sizes[:, None], sizes)) & (shared > 0) & (names[:, None] & ~names == 0)
        earlier = np.tril(retells, -1).sum(axis=1)
        gains, wording = np.zeros_like(fused), columns.wording
        gains[wording[top]] = -fused[top] * (1 - 1 / (1 + (earlier - FREE).clip(0)))
        return gains[wording]
