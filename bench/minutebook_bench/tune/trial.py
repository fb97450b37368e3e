"""Fits weights with each part of the data left out in turn, and measures them all on the server itself."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from minutebook_bench.matching import Depths
from minutebook_bench.recall.measure import ablations
from minutebook_bench.recall.runs import recall_of
from minutebook_bench.replay import Player, replay
from minutebook_bench.subjects import Subject, weights_of
from minutebook_bench.suites.history import Question, Suite
from minutebook_bench.tune.candidates import Candidates, collect
from minutebook_bench.tune.fit import Fit
from minutebook_server.terminal import note

FOLDS = 5
"""A lone suite is cut into this many parts: by user, or by question if it has one user."""

Weights = dict[str, float]


@dataclass
class Row:
    """One question's recall, averaged over the budgets."""

    suite: str
    part: str
    start: float = 0
    fitted: float = 0
    left_out: float = 0
    """Under weights that were fitted without its part."""
    without: dict[str, float] = field(default_factory=dict)
    """The same, with one more signal off."""


@dataclass(frozen=True)
class Trial:
    start: Weights
    fitted: Weights
    left_out: dict[str, Weights]
    """By the part that was left out."""
    acts_in: dict[str, list[str]]
    """For each signal, the suites in which it tells passages apart."""
    rows: list[Row]


def run_trial(subject: Subject, suites: list[Suite], budgets: Sequence[int], ablate: bool, clients: int) -> Trial:
    # A reranker or rewriter that is off stays so: a look at what it says could cost money.
    start = weights_of(subject, "tune")
    start = {name: it for name, it in start.items() if it or not name.startswith(("reranker", "rewriters."))}
    rows = _rows(suites)
    candidates: dict[tuple[str, str], Candidates] = {}

    def recall(depths: Depths) -> float:
        return statistics.fmean(recall_of(depths, budget) for budget in budgets)

    def collecting(suite: str, player: Player, name: str, question: Question) -> None:
        rows[suite, name].start = recall(player.found_at(question, weights=start))
        candidates[suite, name] = collect(player, question, start)

    def testing(suite: str, player: Player, name: str, question: Question) -> None:
        row = rows[suite, name]
        own = left_out[row.part]
        row.fitted = row.start if fitted == start else recall(player.found_at(question, weights=fitted))
        row.left_out = row.fitted if own == fitted else recall(player.found_at(question, weights=own))
        signals = [signal for signal, weight in own.items() if weight and ablate]
        row.without = {off: recall(it) for off, it in ablations(player, question, signals, own).items()}

    for suite in suites:
        replay(subject, suite, partial(collecting, suite.name), clients=clients)
    parts = list(dict.fromkeys(row.part for row in rows.values()))
    note(f"Fitting {len(start)} weights on all the data, and without each of {len(parts)} parts")
    fit = Fit([candidates.pop(key) for key in rows], list(start.values()), budgets)
    fitted, *others = (
        dict(zip(start, fit.weights(_importance(list(rows.values()), part)), strict=True)) for part in (None, *parts)
    )
    left_out = dict(zip(parts, others, strict=True))
    note("Measuring those weights on the server")
    for suite in suites:
        replay(subject, suite, partial(testing, suite.name), clients=clients, stored=True)

    names = np.array([row.suite for row in rows.values()])
    acts_in = {name: list(dict.fromkeys(names[acts].tolist())) for name, acts in zip(start, fit.acts().T, strict=True)}
    return Trial(start, fitted, left_out, acts_in, list(rows.values()))


def _rows(suites: list[Suite]) -> dict[tuple[str, str], Row]:
    def part(suite: Suite, user: int, question: int) -> str:
        return suite.name if len(suites) > 1 else str((user if len(suite.users) > 1 else question) % FOLDS)

    return {
        (suite.name, name): Row(suite.name, part(suite, number, place))
        for suite in suites
        for number, user in enumerate(suite.users)
        for place, name in enumerate(user.questions)
    }


def _importance(rows: list[Row], left_out: str | None) -> np.ndarray:
    """Each suite counts the same, however many questions it has."""
    sizes = Counter(row.suite for row in rows if row.part != left_out)
    return np.array([0 if row.part == left_out else 1 / sizes[row.suite] / len(sizes) for row in rows], np.float32)
