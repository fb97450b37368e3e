"""Has each rewriter ask further queries, or follow leads, and lets what they find lift the first ranking."""

import logging
import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import seen_by
from minutebook_indexing.data.messages import storable
from minutebook_indexing.data.requests import Search
from minutebook_indexing.data.results import Asked, Lead
from minutebook_indexing.errors import MemoryUnavailable, ModelUnavailable
from minutebook_indexing.protocols import Warn
from minutebook_indexing.search.rank import Signals, Weights, add_share, rank
from minutebook_indexing.search.read import Reader
from minutebook_indexing.search.scales import best_distinct
from minutebook_indexing.search.withhold import Shown
from minutebook_indexing.turn import RANKING

logger = logging.getLogger(__name__)

MAX_QUERIES = 8
"""Of one call. Each costs an embedding and a run of every signal."""


class Rounds(NamedTuple):
    """A `Rewriter` or a `Follower`, with the keys of its table that say how it is called."""

    unit: Any
    depth: int
    rounds: int


def follow(
    shown: Shown, rewriters: Mapping[str, Rounds], reader: Reader, signals: Signals, weights: Weights, warn: Warn
) -> Shown:
    """At weight 1 a passage rises to its best score under any query. A sum would favour what matches all a little."""
    screen, query, asked = shown.screen, shown.query, list[Asked]()

    def scores_for(text: str) -> Scores:
        further = reader.read(Search([text], now=query.now, utc_offset=query.utc_offset), weights, warn)
        return rank(replace(further, today=query.today), screen.memory, signals, weights).scores

    for name, rewriter in rewriters.items():
        place, trail = f"rewriters.{name}", list[list[Lead]]()
        for _ in range(rewriter.rounds if weights[place] else 0):
            texts, leads = _next_steps(place, rewriter, shown, trail, warn)
            known = {"", query.text.strip(), *(it.query for it in asked)}
            texts = [text for text in dict.fromkeys(texts) if text not in known]
            if not (texts or leads):
                break
            asked += [Asked(name, text) for text in texts]
            trail.append(leads)
            reached = _reached_by(leads, shown) if leads else np.max(list(map(scores_for, texts)), axis=0)
            add_share(screen.ranking, place, weights[place], (reached - screen.ranking.scores).clip(0))
            shown = screen.apply()
    return shown._replace(asked=asked)


def _next_steps(
    place: str, rewriter: Rounds, shown: Shown, trail: list[list[Lead]], warn: Warn
) -> tuple[list[str], list[Lead]]:
    """A rewriter's queries, or a follower's leads and what links each. The search goes on whatever becomes of it."""
    scores, memory = shown.ranking.scores.view(), seen_by(place, shown.memory)
    scores.flags.writeable = False
    try:
        if hasattr(rewriter.unit, "rewrite"):
            found = memory.passages(best_distinct(scores, memory.columns, rewriter.depth).tolist())
            RANKING.give_up()
            texts = rewriter.unit.rewrite(shown.query, found, memory, warn)
            return _tidy(islice([texts] if isinstance(texts, str) else texts, MAX_QUERIES)), []
        leads = list(rewriter.unit.follow(shown.query, scores, memory, trail))
        if not all(0 <= operator.index(lead.passage) < len(scores) and math.isfinite(lead.score) for lead in leads):
            raise ValueError("a lead needs a passage's number and a finite score")
        return _tidy(lead.by for lead in leads), leads
    except MemoryUnavailable:
        raise
    except Exception as error:
        logger.warning("a rewriter failed", exc_info=True, extra={"unit": place})
        cause = str(error) if isinstance(error, ModelUnavailable) else type(error).__name__
        warn(f"{place} failed, so the query is asked only as it was sent: {cause}")
        return [], []


def _tidy(texts: Iterable[str]) -> list[str]:
    return [storable(text).strip() for text in texts]


def _reached_by(leads: list[Lead], shown: Shown) -> Scores:
    reached = np.full_like(shown.ranking.scores, -np.inf)
    np.maximum.at(reached, [lead.passage for lead in leads], [lead.score for lead in leads])
    return reached
