"""Has a rewriter ask further queries, and lets their rankings lift the first."""

import logging
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from minutebook_indexing.data.memory import seen_by
from minutebook_indexing.data.messages import storable
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Ranking
from minutebook_indexing.errors import MemoryUnavailable, ModelUnavailable
from minutebook_indexing.protocols import Rewriter, Warn
from minutebook_indexing.search.rank import add_share
from minutebook_indexing.search.scales import best_distinct
from minutebook_indexing.search.withhold import Shown

logger = logging.getLogger(__name__)

MAX_QUERIES = 8
"""Of one call. Each costs an embedding and a run of every signal."""


def further_queries(
    place: str, rewriter: Rewriter, query: Query, shown: Shown, depth: int, known: Collection[str], warn: Warn
) -> list[str]:
    """Those that are not `known`. The first query has its results whatever becomes of these."""
    memory = seen_by(place, shown.memory)
    found = memory.passages(best_distinct(shown.ranking.scores, memory.columns, depth).tolist())
    try:
        asked = rewriter.rewrite(query, found, memory, warn)
        texts = [storable(text).strip() for text in islice([asked] if isinstance(asked, str) else asked, MAX_QUERIES)]
    except MemoryUnavailable:
        raise
    except Exception as error:
        logger.warning("a rewriter failed", exc_info=True, extra={"unit": place})
        cause = str(error) if isinstance(error, ModelUnavailable) else type(error).__name__
        warn(f"{place} failed, so the query is asked only as it was sent: {cause}")
        return []
    return [text for text in dict.fromkeys(texts) if text and text not in known]


def lift(ranking: Ranking, place: str, weight: float, further: Sequence[Ranking]) -> None:
    """At weight 1 a passage rises to its best score under any query. A sum would favour what matches all a little."""
    add_share(ranking, place, weight, (np.max([other.scores for other in further], axis=0) - ranking.scores).clip(0))
