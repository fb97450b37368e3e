"""Variety: one fact that was retold nine times must not crowd out another that was told once."""

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.scales import best_distinct
from minutebook_indexing.text.gist import gist
from minutebook_indexing.text.questions import Asks

DEPTH = 200
SHARED = 0.5
"""Two passages tell the same if each has this share of what the other says beyond the question, and no other name."""
FREE = 1
"""So many retellings lose nothing: the second may be the one with the right date."""


class Variety(Unit):
    """Lowers a passage that only retells a better one.

    Each further retelling loses a larger share of its score.
    """

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        if query.intent.asks is not Asks.FACT:  # Each retelling may be another occasion.
            return None
        columns = memory.columns
        top = best_distinct(fused, columns, DEPTH)
        gists, has_context = columns.traits["gist"][top], columns.traits["context_tokens"][top] > 0
        is_short = gists.any(axis=1) & (fused[top] > 0) & ~has_context
        if len(top := top[is_short]) <= FREE + 1:
            return None
        new = gists[is_short] & ~np.array(gist(query.question, query.question_terms), np.uint64)
        said = np.unpackbits(np.ascontiguousarray(new[:, :2]).view(np.uint8), axis=1).astype(np.float32)
        shared = said @ said.T
        enough = np.maximum(SHARED * shared.diagonal(), 1)
        later, better = np.divmod(np.flatnonzero((shared >= enough) & (shared >= enough[:, None])), len(top))
        retells = (better < later) & (new[later, 2] & ~new[better, 2] == 0)
        earlier = np.bincount(later[retells], minlength=len(top))
        gains, wording = np.zeros_like(fused), columns.wording
        gains[wording[top]] = -fused[top] * (1 - 1 / (1 + (earlier - FREE).clip(0)))
        return gains[wording]
