"""A question's best passages, with what each signal says of them. From these, other weights can be judged offline."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from minutebook_bench.recall.matching import Matcher
from minutebook_bench.recall.measure import EVERY_PASSAGE
from minutebook_bench.replay import Search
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


class Collector:
    """For one user."""

    def __init__(self, matcher: Matcher, weights: Mapping[str, float]) -> None:
        self._weights = {name: weight or PROBE for name, weight in weights.items()}
        self._read = cache(lambda text: (cost(text) + HEADER_TOKENS, matcher.keys_in(text)))

    def __call__(self, question: Question, search: Search) -> Candidates:
        items = search(top_k=DEPTH, weights=self._weights, **EVERY_PASSAGE).reply["data"]
        distinct = {flatten(item["content"]): item for item in reversed(items)}  # a reader is shown one of the copies
        read = list(map(self._read, distinct))
        shares = [[item["explain"].get(name, 0) for name in self._weights] for item in distinct.values()]
        return Candidates(
            np.array(shares, np.float32).reshape(-1, len(self._weights)) / np.array([*self._weights.values()], "f4"),
            np.array([item["score"] for item in distinct.values()], np.float32),
            np.array([tokens for tokens, _ in read], np.float32),
            np.array([[not keys.isdisjoint(group) for _, keys in read] for group in question.evidence], bool),
        )
