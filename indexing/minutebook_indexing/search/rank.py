"""Adds the signals up. Every passage of the user gets a score."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory, seen_by
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Ranking
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.protocols import Lender, Signal

Signals = Mapping[str, Signal | Lender]
Weights = Mapping[str, float]


def rank(query: Query, memory: Memory, signals: Signals, weights: Weights) -> Ranking:
    """Run each signal and lender that has a weight, in the profile's order. A lender sees the sum so far."""
    ranking = Ranking(np.zeros(len(memory.columns), np.float32), {})
    for name, signal in signals.items():
        if weight := weights[name]:
            unit: Any = signal  # `isinstance` on a protocol would take longer than most signals
            own = seen_by(name, memory)
            scores = unit.lend(ranking.scores, query, own) if hasattr(unit, "lend") else unit.score(query, own)
            add_share(ranking, name, weight, scores)
    return ranking


def add_share(ranking: Ranking, name: str, weight: float, scores: Scores | None) -> None:
    if scores is not None:
        if np.shape(scores) != ranking.scores.shape or not np.isfinite(scores).all():
            raise ModelUnavailable(f"the signal {name} did not return one finite score for each passage")
        share = np.multiply(scores, weight, dtype=np.float32)
        ranking.shares[name] = ranking.shares[name] + share if name in ranking.shares else share
        ranking.scores += share
