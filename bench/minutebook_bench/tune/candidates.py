"""A question's best passages, with what each signal says of them. From these, other weights can be judged offline."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from minutebook_bench.replay import Player
from minutebook_bench.suites.history import Question
from minutebook_bench.words import cost, flatten

Floats = NDArray[np.float32]

DEPTH = 300
PROBE = 0.001
"""A signal that is off does not run. At this weight it shows what it would say, and hardly moves the ranking."""
HEADER_TOKENS = 6
"""About what a passage's share of a date and a label adds to it."""


@dataclass(frozen=True)
class Candidates:
    values: Floats
    """A row for each passage, and a column for each signal, at weight 1."""
    scores: Floats
    costs: Floats
    evidence: NDArray[np.bool_]
    """A row for each group of evidence: which passages show it."""


def collect(player: Player, question: Question, start: Mapping[str, float]) -> Candidates:
    weights = {name: weight or PROBE for name, weight in start.items()}
    items = player.passages(question, DEPTH, weights=weights)
    distinct = {flatten(item["content"]): item for item in reversed(items)}  # a reader is shown one of the copies
    shown = list(map(player.matcher.keys_in, distinct))
    shares = [[item["explain"].get(name, 0) for name in weights] for item in distinct.values()]
    return Candidates(
        np.array(shares, np.float32).reshape(-1, len(weights)) / np.array([*weights.values()], "f4"),
        np.array([item["score"] for item in distinct.values()], np.float32),
        np.array([cost(text) + HEADER_TOKENS for text in distinct], np.float32),
        np.array([[not keys.isdisjoint(group) for keys in shown] for group in question.evidence], bool),
    )
