"""The figures that follow from runs: summaries, ablations and paired comparisons."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from minutebook_bench.errors import BenchError
from minutebook_bench.intervals import Estimate, Shift, change, share, shift
from minutebook_bench.recall.runs import Outcome, Run, SuiteRun, recall_of
from minutebook_bench.saved import by_category, paired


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
    measure: str  # the one that moved most
    moved: tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    before: str
    after: str
    suite: str
    paired: int
    unpaired: int
    measures: dict[str, Shift]  # recall, complete, clean and paired, by their names in a report
    categories: dict[str, dict[str, Shift]]
    worse: list[Moved]  # lower by any measure, the largest loss first
    better: list[Moved]


def summarise(suite: SuiteRun, budgets: Sequence[int]) -> Summary:
    outcomes = suite.questions
    results = sum(outcome.results for outcome in outcomes)
    return Summary(
        overall=_recall(outcomes, budgets),
        categories={name: _recall(own, budgets) for name, own in by_category(outcomes, lambda it: it.category).items()},
        dated=sum(outcome.dated for outcome in outcomes) / results if results else None,
        whole=_mean([kept for outcome in outcomes for kept in outcome.whole]),
        withheld=_mean([outcome.withheld for outcome in outcomes if outcome.withheld is not None]),
        add=_latency(suite.add_seconds),
        search=_latency([outcome.search_seconds for outcome in outcomes]),
        ablation={
            signal: {
                budget: change([outcome.recall(budget, signal) - outcome.recall(budget) for outcome in outcomes])
                for budget in budgets
            }
            for signal in outcomes[0].found_without
        },
        feedback=_feedback(outcomes, budgets),
    )


def compare(before: Run, after: Run, budgets: Sequence[int]) -> Iterator[Comparison]:
    if not (suites := paired(before.suites, after.suites)):
        raise BenchError(f"{before.name} and {after.name} have no question in common. Measure both on the same --data.")
    for name, pairs in suites.items():
        asked = sum(len(suite.questions) for suite in (*before.suites, *after.suites) if suite.name == name)
        categories = by_category(pairs, lambda pair: pair[1].category)
        yield Comparison(
            before.name,
            after.name,
            name,
            paired=len(pairs),
            unpaired=asked - 2 * len(pairs),
            measures=_measures(pairs, budgets),
            categories={category: _measures(own, budgets) for category, own in categories.items()},
            worse=_moved(pairs, budgets, -1),
            better=_moved(pairs, budgets, 1),
        )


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


def _mean(values: Sequence[float]) -> float | None:
    return statistics.fmean(values) if values else None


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
            found.append((sum(gains.values()), Moved(new.id, new.category, new.query, most, scores[most])))
    return [moved for _, moved in sorted(found, key=lambda pair: -pair[0])]
