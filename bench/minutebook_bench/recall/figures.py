"""The figures that follow from runs: summaries, ablations and paired comparisons."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minutebook_bench.errors import BenchError
from minutebook_bench.intervals import Estimate, change, share
from minutebook_bench.recall.runs import Outcome, Run, SuiteRun


@dataclass(frozen=True)
class Recall:
    questions: int
    recall: dict[int, Estimate]  # by budget
    returned_tokens: int


@dataclass(frozen=True)
class Latency:
    p50_ms: float
    p95_ms: float


@dataclass(frozen=True)
class Summary:
    overall: Recall
    categories: dict[str, Recall]
    dated: float | None  # the share of results that show a year
    whole: float | None  # the share of short evidence in the first results that kept every word
    add: Latency
    search: Latency
    ablation: dict[str, dict[int, Estimate]]  # the change in recall without a signal, by budget


@dataclass(frozen=True)
class Shift:
    """One budget of a comparison."""

    before: float
    after: float
    change: Estimate
    better: int
    worse: int


@dataclass(frozen=True)
class Regression:
    id: str
    category: str
    query: str
    before: dict[int, float]
    after: dict[int, float]


@dataclass(frozen=True)
class Comparison:
    before: str
    after: str
    suite: str
    paired: int
    unpaired: int
    shifts: dict[int, Shift]
    worse: list[Regression]  # lower at any budget, the largest loss first


def summarise(suite: SuiteRun, budgets: Sequence[int]) -> Summary:
    outcomes = suite.questions
    return Summary(
        overall=_recall(outcomes, budgets),
        categories={
            category: _recall([outcome for outcome in outcomes if outcome.category == category], budgets)
            for category in sorted({outcome.category for outcome in outcomes})
        },
        dated=_ratio(sum(outcome.dated for outcome in outcomes), sum(outcome.results for outcome in outcomes)),
        whole=_ratio(sum(sum(outcome.whole) for outcome in outcomes), sum(len(outcome.whole) for outcome in outcomes)),
        add=_latency(suite.add_seconds),
        search=_latency([outcome.search_seconds for outcome in outcomes]),
        ablation={
            signal: {
                budget: change([outcome.recall(budget, signal) - outcome.recall(budget) for outcome in outcomes])
                for budget in budgets
            }
            for signal in suite.ablated()
        },
    )


def compare(before: Run, after: Run, budgets: Sequence[int]) -> list[Comparison]:
    """Compare on the questions that both runs asked: the same suite, id and query."""
    earlier = {
        suite.name: {(outcome.id, outcome.query): outcome for outcome in suite.questions} for suite in before.suites
    }
    comparisons = []
    for suite in after.suites:
        known = earlier.get(suite.name, {})
        pairs = [(known[new.id, new.query], new) for new in suite.questions if (new.id, new.query) in known]
        if pairs:
            unpaired = len(known) + len(suite.questions) - 2 * len(pairs)
            shifts = {budget: _shift(pairs, budget) for budget in budgets}
            worse = _regressions(pairs, budgets)
            comparisons.append(Comparison(before.name, after.name, suite.name, len(pairs), unpaired, shifts, worse))
    if not comparisons:
        raise BenchError(f"{before.name} and {after.name} have no question in common. Measure both on the same --data.")
    return comparisons


def _recall(outcomes: list[Outcome], budgets: Sequence[int]) -> Recall:
    return Recall(
        questions=len(outcomes),
        recall={budget: share([outcome.recall(budget) for outcome in outcomes]) for budget in budgets},
        returned_tokens=round(statistics.fmean(outcome.returned_tokens for outcome in outcomes)),
    )


def _ratio(part: int, total: int) -> float | None:
    return part / total if total else None


def _latency(seconds: list[float]) -> Latency:
    return Latency(*(round(1000 * float(value), 1) for value in np.percentile(seconds, [50, 95])))


def _shift(pairs: list[tuple[Outcome, Outcome]], budget: int) -> Shift:
    differences = [new.recall(budget) - old.recall(budget) for old, new in pairs]
    return Shift(
        before=statistics.fmean(old.recall(budget) for old, _ in pairs),
        after=statistics.fmean(new.recall(budget) for _, new in pairs),
        change=change(differences),
        better=sum(difference > 0 for difference in differences),
        worse=sum(difference < 0 for difference in differences),
    )


def _regressions(pairs: list[tuple[Outcome, Outcome]], budgets: Sequence[int]) -> list[Regression]:
    worse = []
    for old, new in pairs:
        before, after = ({budget: outcome.recall(budget) for budget in budgets} for outcome in (old, new))
        if any(after[budget] < before[budget] for budget in budgets):
            worse.append(Regression(new.id, new.category, new.query, before, after))
    return sorted(worse, key=lambda lost: sum(lost.after.values()) - sum(lost.before.values()))
