"""Has a rewriter ask further queries, or follow leads, and lets what they find lift the first ranking."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory, seen_by
from minutebook_indexing.data.messages import storable
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Asked, Lead, Ranking
from minutebook_indexing.errors import MemoryUnavailable, ModelUnavailable
from minutebook_indexing.protocols import Follower, Rewriter, Warn
from minutebook_indexing.search.rank import add_share
from minutebook_indexing.search.scales import best_distinct
from minutebook_indexing.search.withhold import Shown

logger = logging.getLogger(__name__)

MAX_QUERIES = 8
"""Of one call. Each costs an embedding and a run of every signal."""


@dataclass
class Rounds:
    """One rewriter's part in one search."""

    name: str
    unit: Rewriter | Follower
    query: Query
    depth: int
    ranked: Callable[[str], Ranking]
    asked: list[Asked]
    warn: Warn
    trail: list[list[Lead]] = field(default_factory=list)

    def lift(self, ranking: Ranking, shown: Shown, weight: float) -> bool:
        """At weight 1 a passage rises to its best score under any query. A sum would favour what matches all a little.

        False if there was nothing new. The first query has its results whatever becomes of the rewriter.
        """
        place = f"rewriters.{self.name}"
        scores, memory = shown.ranking.scores.view(), seen_by(place, shown.memory)
        scores.flags.writeable = False
        try:
            step = self._rewrite if hasattr(self.unit, "rewrite") else self._follow
            texts, reached = step(self.unit, scores, memory)
        except MemoryUnavailable:
            raise
        except Exception as error:
            logger.warning("a rewriter failed", exc_info=True, extra={"unit": place})
            cause = str(error) if isinstance(error, ModelUnavailable) else type(error).__name__
            self.warn(f"{place} failed, so the query is asked only as it was sent: {cause}")
            return False
        if reached is None and not texts:
            return False
        self.asked += [Asked(self.name, text) for text in texts]
        if reached is None:
            reached = np.max([self.ranked(text).scores for text in texts], axis=0)
        add_share(ranking, place, weight, (reached - ranking.scores).clip(0))
        return True

    def _rewrite(self, unit: Any, scores: Scores, memory: Memory) -> tuple[list[str], Scores | None]:
        found = memory.passages(best_distinct(scores, memory.columns, self.depth).tolist())
        asked = unit.rewrite(self.query, found, memory, self.warn)
        return self._new(list(islice([asked] if isinstance(asked, str) else asked, MAX_QUERIES))), None

    def _follow(self, unit: Any, scores: Scores, memory: Memory) -> tuple[list[str], Scores | None]:
        if not (leads := list(unit.follow(self.query, scores, memory, self.trail))):
            return [], None
        if not all(0 <= lead.passage < len(scores) and math.isfinite(lead.score) for lead in leads):
            raise ValueError("a lead needs a passage's number and a finite score")
        self.trail.append(leads)
        reached = np.full_like(scores, -np.inf)
        np.maximum.at(reached, [lead.passage for lead in leads], [lead.score for lead in leads])
        return self._new([lead.by for lead in leads]), reached

    def _new(self, texts: list[str]) -> list[str]:
        known = {"", self.query.text.strip(), *(asked.query for asked in self.asked)}
        return [text for text in dict.fromkeys(storable(text).strip() for text in texts) if text not in known]
