"""Context: a hit lends score to the turns around it."""

import numpy as np

from minutebook_indexing.data.arrays import NO_PASSAGE, Numbers, Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.text.cues import Cue

ADJACENT = 0.4
"""What a turn lends to those beside it, where a question lends 1 to its reply."""
ONE_APART = 0.3
"""What it lends to those two turns away, which are mostly the same speaker's."""
SELF_CONTAINED_TOKENS = 50
"""A longer passage says for itself what it is about, and borrows less in proportion."""


class Neighbours(Unit):
    """Raises the turns just before and after a good match.

    A short turn often lacks the words of its subject ("Two, both tabbies."), and borrows them from its session.
    """

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores:
        columns = memory.columns
        need = memory.remember(
            "need of context", lambda: SELF_CONTAINED_TOKENS / columns.tokens.clip(SELF_CONTAINED_TOKENS)
        )
        forward = memory.remember("to the next", lambda: np.where(columns.has(Cue.ASKS), 1, ADJACENT).astype("f4"))

        def of(scores: Scores, others: Numbers) -> Scores:
            return np.where(others == NO_PASSAGE, np.float32(0), scores[others])

        hits = fused.clip(0)
        before, after = of(hits, columns.previous), of(hits, columns.next)
        further = of(before, columns.previous) + of(after, columns.next)
        borrowed: Scores = need * (of(hits * forward, columns.previous) + ADJACENT * after + ONE_APART * further)
        return borrowed
