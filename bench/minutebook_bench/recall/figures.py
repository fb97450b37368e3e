"""The figures that follow from runs: summaries, ablations and paired comparisons."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from minutebook_bench.errors import BenchError
from minutebook_bench.intervals import Estimate, Shift, change, share, shift
from minutebook_bench.recall.runs import Outcome, Run, SuiteRun, recall_of


@dataclass(frozen=True)
class Recall:
    questions: int
    recall: dict[int, Estimate]  # by budget
    complete: dict[int, Estimate]
    clean: Estimate | None  # of the questions that name something stale
    paired: Estimate | None
    returned_tokens: int


@dataclass(frozen=True)
class Latency:
    p50_ms: float
    p95_ms: float


@dataclass(frozen=True)
class Feedback:
    """Of the questions that were asked again after a wrong answer to them was written back."""

    questions: int
    misled: Estimate  # that answer came before any of the evidence
    change: dict[int, Estimate]  # in recall, from the first asking


@dataclass(frozen=True)
class Summary:
    overall: Recall
    categories: dict[str, Recall]
    dated: float | None  # the share of results that show a year
    whole: float | None  # the share of short evidence in the first results that kept every word
    withheld: float | None  # the share of labelled evidence that a filter kept back
    add: Latency
    search: Latency
    ablation: dict[str, dict[int, Estimate]]  # the change in recall without a signal, by budget
    feedback: Feedback | None


@dataclass(frozen=True)
class Moved:
    """A question that got better or worse."""

    id: str
    category: str
    query: str
    before: dict[int, float]
    after: dict[int, float]
    measure: str  # the one that moved most
    moved: tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    before: str
    after: str
    suite: str
    paired: int
    unpaired: int
    shifts: dict[int, Shift]
    measures: dict[str, Shift]  # recall, complete, clean and paired, by their names in a report
    categories: dict[str, dict[str, Shift]]
    worse: list[Moved]  # lower by any measure, the largest loss first
    better: list[Moved]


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
        withheld=statistics.fmean(told)
        if (told := [it.withheld for it in outcomes if it.withheld is not None])
        else None,
        add=_latency(suite.add_seconds),
        search=_latency([outcome.search_seconds for outcome in outcomes]),
        ablation={
            signal: {
                budget: change([outcome.recall(budget, signal) - outcome.recall(budget) for outcome in outcomes])
                for budget in budgets
            }
            for signal in suite.ablated()
        },
        feedback=_feedback(outcomes, budgets),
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
            comparisons.append(
                Comparison(
                    before.name,
                    after.name,
                    suite.name,
                    paired=len(pairs),
                    unpaired=len(known) + len(suite.questions) - 2 * len(pairs),
                    shifts={at: shift([(old.recall(at), new.recall(at)) for old, new in pairs]) for at in budgets},
                    measures=_measures(pairs, budgets),
                    categories={
                        category: _measures([pair for pair in pairs if pair[1].category == category], budgets)
                        for category in sorted({new.category for _, new in pairs})
                    },
                    worse=_moved(pairs, budgets, -1),
                    better=_moved(pairs, budgets, 1),
                )
            )
    if not comparisons:
        raise BenchError(f"{before.name} and {after.name} have no question in common. Measure both on the same --data.")
    return comparisons


def _recall(outcomes: list[Outcome], budgets: Sequence[int]) -> Recall:
    return Recall(
        questions=len(outcomes),
        recall={budget: share([outcome.recall(budget) for outcome in outcomes]) for budget in budgets},
        complete={budget: share([outcome.complete(budget) for outcome in outcomes]) for budget in budgets},
        clean=_share_of_known(outcome.clean() for outcome in outcomes),
        paired=_share_of_known(outcome.paired() for outcome in outcomes),
        returned_tokens=round(statistics.fmean(outcome.returned_tokens for outcome in outcomes)),
    )


def _share_of_known(verdicts: Iterable[bool | None]) -> Estimate | None:
    return share(known) if (known := [verdict for verdict in verdicts if verdict is not None]) else None


def _ratio(part: int, total: int) -> float | None:
    return part / total if total else None


def _latency(seconds: list[float]) -> Latency:
    return Latency(*(round(1000 * float(value), 1) for value in np.percentile(seconds, [50, 95])))


def _feedback(outcomes: list[Outcome], budgets: Sequence[int]) -> Feedback | None:
    if not (asked := [(outcome, outcome.again) for outcome in outcomes if outcome.again]):
        return None
    changes = {
        at: change([recall_of(again.found_at, at) - first.recall(at) for first, again in asked]) for at in budgets
    }
    return Feedback(len(asked), share([again.misleads() for _, again in asked]), changes)


def _both(old: Outcome, new: Outcome, budgets: Sequence[int]) -> dict[str, tuple[float, float]]:
    before = old.scores(budgets)
    return {name: (before[name], score) for name, score in new.scores(budgets).items() if name in before}


def _measures(pairs: list[tuple[Outcome, Outcome]], budgets: Sequence[int]) -> dict[str, Shift]:
    rows = [_both(old, new, budgets) for old, new in pairs]
    return {name: shift([row[name] for row in rows if name in row]) for name in max(rows, key=len)}


def _moved(pairs: list[tuple[Outcome, Outcome]], budgets: Sequence[int], direction: int) -> list[Moved]:
    found = []
    for old, new in pairs:
        scores = _both(old, new, budgets)
        gains = {name: direction * (after - before) for name, (before, after) in scores.items()}
        if gains[most := max(gains, key=gains.__getitem__)] > 0:
            before, after = ({budget: outcome.recall(budget) for budget in budgets} for outcome in (old, new))
            found.append(
                (sum(gains.values()), Moved(new.id, new.category, new.query, before, after, most, scores[most]))
            )
    return [moved for _, moved in sorted(found, key=lambda pair: -pair[0])]
