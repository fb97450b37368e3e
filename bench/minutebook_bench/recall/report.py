"""Figures as tables."""

from collections.abc import Sequence

from minutebook_bench.intervals import STAR, Estimate, shifts_table
from minutebook_bench.recall.figures import Comparison, Feedback, Recall, Summary, summarise
from minutebook_bench.recall.runs import Run
from minutebook_bench.saved import worse_text
from minutebook_bench.subjects import label_of
from minutebook_bench.words import budget_label
from minutebook_server.terminal import counted, printable, table

_QUERY_SHOWN = 70


def run_text(run: Run, budgets: Sequence[int]) -> str:
    summaries = {suite.name: summarise(suite, budgets) for suite in run.suites}
    blocks = [_suite_text(run, name, summary) for name, summary in summaries.items()]
    if any(summary.ablation for summary in summaries.values()):
        blocks += [_ablation_text(run, summaries, budget) for budget in budgets]
    return "\n\n".join(blocks)


def figures_of(row: Recall) -> dict[str, Estimate]:
    """By their names in a report. At the largest of several budgets, completeness adds little to recall."""
    figures = {f"recall@{budget_label(budget)}": figure for budget, figure in row.recall.items()}
    for budget in list(row.complete)[:-1] or row.complete:
        figures[f"complete@{budget_label(budget)}"] = row.complete[budget]
    return figures | {name: figure for name, figure in (("clean", row.clean), ("paired", row.paired)) if figure}


def _suite_text(run: Run, suite: str, summary: Summary) -> str:
    names = list(figures_of(summary.overall))
    rows = []
    for category, row in [*summary.categories.items(), ("all", summary.overall)]:
        cells = {name: it if name.startswith("recall") else f"{it.mean:.3f}" for name, it in figures_of(row).items()}
        rows.append([category, row.questions, *(cells.get(name, "") for name in names), row.returned_tokens])
    add, search = summary.add, summary.search
    adds = "" if run.kept else f"Add {add.p50_ms:g} ms (p95 {add.p95_ms:g}), "
    lines = [
        printable(f"{label_of(run.name, run.server)} on {suite}{', Streaming' * run.streaming} (95% intervals)"),
        table(["category", "questions", *names, "tokens"], rows),
        guards_text(summary),
        f"{adds}Search {search.p50_ms:g} ms (p95 {search.p95_ms:g}), with --clients {run.clients}",
    ]
    return "\n".join([*lines, *([feedback_text(summary.feedback)] if summary.feedback else [])])


def guards_text(summary: Summary) -> str:
    whole, withheld = _share(summary.whole), withheld_text(summary)
    return f"Results dated {_share(summary.dated)}, short evidence whole {whole}, evidence withheld {withheld}"


def withheld_text(summary: Summary) -> str:
    """In percent, so that one question in thousands still shows."""
    return "n/a" if summary.withheld is None else f"{summary.withheld:.2%}"


def feedback_text(feedback: Feedback) -> str:
    changes = ", ".join(f"recall@{budget_label(at)} {change.mean:+.3f}" for at, change in feedback.change.items())
    return (
        f"Asked again after a wrong answer was written back ({counted(feedback.questions, 'question')}): "
        f"it came before the evidence in {feedback.misled}; {changes}"
    )


def _share(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def _ablation_text(run: Run, summaries: dict[str, Summary], budget: int) -> str:
    signals = next(iter(summaries.values())).ablation
    rows = [["(nothing)", *(f"{summary.overall.recall[budget].mean:.3f}" for summary in summaries.values())]]
    rows += [[off, *(summary.ablation[off][budget].margin() for summary in summaries.values())] for off in signals]
    title = printable(f"{run.name}: change in recall@{budget_label(budget)} without each signal (95% margins)")
    return f"{title}\n{table(['without', *summaries], rows)}"


def comparison_text(comparison: Comparison) -> str:
    unpaired = f", {comparison.unpaired} more in only one run" if comparison.unpaired else ""
    title = f"From {comparison.before} to {comparison.after} on {comparison.suite}: {comparison.paired} pairs{unpaired}"
    blocks = [f"{printable(title)}\n{shifts_table('measure', comparison.measures)}"]
    if len(comparison.categories) > 1:
        names = list(comparison.measures)
        rows = [
            [category, *(shifts[name].change.starred() if name in shifts else "" for name in names)]
            for category, shifts in comparison.categories.items()
        ]
        blocks.append(table(["change by category", *names], rows) + f"\n{STAR}")
    losses = [
        [it.id, it.category, printable(it.query, _QUERY_SHOWN), it.measure, "{:.2f} to {:.2f}".format(*it.moved)]
        for it in comparison.worse
    ]
    blocks.append(worse_text(["category", "query", "measure", "change"], losses, 4, "--report and --json list"))
    return "\n\n".join(blocks)
