"""Adds the signals up. Every passage of the user gets a score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory, seen_by
from minutebook_indexing.data.query import Query
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.protocols import Lender, Reranker, Signal
from minutebook_indexing.search.scales import best_distinct

RERANKER = "reranker"
"""The name of the reranker's share, in `weights` and `explain`."""


@dataclass
class Ranking:
    scores: Scores
    shares: dict[str, Scores]
    """What each signal gave, weighted. They add up to the scores."""

    def add(self, name: str, weight: float, scores: Scores | None) -> None:
        if scores is not None:
            if np.shape(scores) != self.scores.shape or not np.isfinite(scores).all():
                raise ModelUnavailable(f"the signal {name} did not return one finite score for each passage")
            self.shares[name] = np.multiply(scores, weight, dtype=np.float32)
            self.scores += self.shares[name]

    def explain(self, number: int) -> dict[str, float]:
        return {name: float(share[number]) for name, share in self.shares.items()}


def rank(query: Query, memory: Memory, signals: Mapping[str, Signal | Lender], weights: Mapping[str, float]) -> Ranking:
    """Run each signal and lender that has a weight, in the profile's order. A lender sees the sum so far."""
    ranking = Ranking(np.zeros(len(memory.columns), np.float32), {})
    for name, signal in signals.items():
        if weight := weights[name]:
            unit: Any = signal  # `isinstance` on a protocol would take longer than most signals
            own = seen_by(name, memory)
            scores = unit.lend(ranking.scores, query, own) if hasattr(unit, "lend") else unit.score(query, own)
            ranking.add(name, weight, scores)
    return ranking


def rerank(ranking: Ranking, query: Query, memory: Memory, reranker: Reranker, weight: float, depth: int) -> None:
    """Add the reranker's opinion of the top passages. None of them falls below a passage that it did not read."""
    top = best_distinct(ranking.scores, memory.columns, depth)
    texts = [passage.text for passage in memory.passages(top.tolist())]
    readable = np.array([bool(text) for text in texts])
    if not query.question or readable.sum() < 2:
        return
    opinions = np.array(reranker.rerank(query.question, [text for text in texts if text]), np.float32)
    if opinions.shape != (readable.sum(),) or not np.isfinite(opinions).all():
        raise ModelUnavailable("the reranker did not return one finite score for each text")
    gains = np.zeros_like(ranking.scores)
    gains[top[readable]] = (opinions - opinions.min()) / (opinions.std() or 1)
    gains[top[~readable]] = gains[top[readable]].mean()  # it has no opinion on an image
    ranking.add(RERANKER, weight, gains)
