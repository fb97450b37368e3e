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
Early = Mapping[str, Scores | None]
"""By signal."""


def rank(
    query: Query, memory: Memory, signals: Signals, weights: Mapping[str, float], early: Early | None = None
) -> Ranking:
    """Run each signal and lender that has a weight, in the profile's order. A lender sees the sum so far."""
    ranking = Ranking(np.zeros(len(memory.columns), np.float32), {})
    for name, signal in signals.items():
        if early and name in early:
            add_share(ranking, name, weights[name], early[name])
        elif weight := weights[name]:
            unit: Any = signal  # `isinstance` on a protocol would take longer than most signals
            own = seen_by(name, memory)
            scores = unit.lend(ranking.scores, query, own) if hasattr(unit, "lend") else unit.score(query, own)
            add_share(ranking, name, weight, scores)
    return ranking


def score_early(query: Query, memory: Memory, signals: Signals, weights: Mapping[str, float]) -> Early:
    """Run the signals that need not wait for the query's vector. A subclass does not inherit that promise."""
    units: Mapping[str, Any] = signals
    return {
        name: unit.score(query, seen_by(name, memory))
        for name, unit in units.items()
        if weights[name] and vars(type(unit)).get("uses_vector") is False and not hasattr(unit, "lend")
    }


def add_share(ranking: Ranking, name: str, weight: float, scores: Scores | None) -> None:
    if scores is not None:
        if np.shape(scores) != ranking.scores.shape or not np.isfinite(scores).all():
            raise ModelUnavailable(f"the signal {name} did not return one finite score for each passage")
        share = np.multiply(scores, weight, dtype=np.float32)
        ranking.shares[name] = ranking.shares[name] + share if name in ranking.shares else share
        ranking.scores += share
