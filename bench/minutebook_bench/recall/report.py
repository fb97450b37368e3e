"""Figures as tables and as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from minutebook_bench.intervals import Estimate
from minutebook_bench.recall.figures import Comparison, Summary, summarise
from minutebook_bench.recall.runs import Run
from minutebook_bench.terminal import printable, table

_WORSE_SHOWN = 20
_QUERY_SHOWN = 70


def budget_label(budget: int) -> str:
    return f"{budget // 1000}k" if budget % 1000 == 0 else str(budget)


def run_text(run: Run, budgets: Sequence[int]) -> str:
    summaries = {suite.name: summarise(suite, budgets) for suite in run.suites}
    blocks = [_suite_text(run, name, summary) for name, summary in summaries.items()]
    if any(summary.ablation for summary in summaries.values()):
        blocks += [_ablation_text(run, summaries, budget) for budget in budgets]
    return "\n\n".join(blocks)


def _suite_text(run: Run, suite: str, summary: Summary) -> str:
    header = ["category", "questions", *(f"recall@{budget_label(budget)}" for budget in summary.overall.recall)]
    rows = [
        [name, row.questions, *row.recall.values(), row.returned_tokens]
        for name, row in [*summary.categories.items(), ("all", summary.overall)]
    ]
    add, search = summary.add, summary.search
    return "\n".join(
        [
            printable(f"{run.name} on {suite}{', Streaming' if run.streaming else ''} (95% intervals)"),
            table([*header, "tokens returned"], rows),
            f"Results dated {_share(summary.dated)}, short evidence whole {_share(summary.whole)}",
            f"Add {add.p50_ms:g} ms (p95 {add.p95_ms:g}), Search {search.p50_ms:g} ms (p95 {search.p95_ms:g}),"
            f" with --clients {run.clients}",
        ]
    )


def _share(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def _ablation_text(run: Run, summaries: dict[str, Summary], budget: int) -> str:
    signals = next(iter(summaries.values())).ablation
    rows = [["(nothing)", *(f"{summary.overall.recall[budget].mean:.3f}" for summary in summaries.values())]]
    rows += [[off, *(_margin(summary.ablation[off][budget]) for summary in summaries.values())] for off in signals]
    title = printable(f"{run.name}: change in recall@{budget_label(budget)} without each signal (95% margins)")
    return f"{title}\n{table(['without', *summaries], rows)}"


def _margin(change: Estimate) -> str:
    return f"{change.mean:+.3f} ±{max(change.high - change.mean, change.mean - change.low):.3f}"


def comparison_text(comparison: Comparison) -> str:
    unpaired = f", {comparison.unpaired} more in only one run" if comparison.unpaired else ""
    title = f"From {comparison.before} to {comparison.after} on {comparison.suite}: {comparison.paired} pairs{unpaired}"
    rows = [
        [budget_label(budget), f"{s.before:.3f}", f"{s.after:.3f}", s.change.signed(), s.better, s.worse]
        for budget, s in comparison.shifts.items()
    ]
    header = ["budget", "before", "after", "change (95% interval)", "better", "worse"]
    return f"{printable(title)}\n{table(header, rows)}\n\n{_worse_text(comparison)}"


def _worse_text(comparison: Comparison) -> str:
    if not comparison.worse:
        return "No question got worse."
    rows = [
        [
            lost.id,
            lost.category,
            printable(lost.query, _QUERY_SHOWN),
            *(f"{lost.before[budget]:.2f} to {lost.after[budget]:.2f}" for budget in comparison.shifts),
        ]
        for lost in comparison.worse[:_WORSE_SHOWN]
    ]
    rest = len(comparison.worse) - len(rows)
    header = ["got worse", "category", "query", *(f"recall@{budget_label(budget)}" for budget in comparison.shifts)]
    return table(header, rows, left=3) + (f"\n...and {rest} more, which --json lists." if rest else "")


def write_json(path: Path, runs: list[Run], comparisons: list[Comparison], budgets: Sequence[int]) -> None:
    saved = [
        run.model_dump(exclude={"suites"})
        | {"suites": [{"summary": asdict(summarise(suite, budgets))} | suite.model_dump() for suite in run.suites]}
        for run in runs
    ]
    document = {"format": 1, "runs": saved, "comparisons": [asdict(comparison) for comparison in comparisons]}
    path.write_text(json.dumps(document) + "\n", encoding="utf-8")
