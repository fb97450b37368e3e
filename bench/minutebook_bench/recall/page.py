"""Runs as one HTML page that needs no script and loads nothing."""

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from minutebook_bench.intervals import Shift
from minutebook_bench.recall.figures import Comparison, Moved, summarise
from minutebook_bench.recall.report import feedback_text, figures_of, guards_text, withheld_text
from minutebook_bench.recall.runs import CLEAN_BUDGET, Outcome, Run, SuiteRun
from minutebook_bench.subjects import label_of
from minutebook_bench.words import budget_label

_OPENING_CHARS = 400
_SMALLEST_BUDGET = 125
_POINTS = 40
_WIDTH, _HEIGHT, _MARGIN = 380, 220, 34
_COLOURS = 5
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STALE = {True: "Stale, in a result with no evidence", False: "Stale, but paired with evidence", None: "Stale"}

Measured = list[tuple[int, Run, SuiteRun]]
"""One suite in each run that has it, with the run's place among them all."""


class Markup(str):
    """Text that is HTML already. Every other string is escaped on its way into an element."""


def tag(name: str, *children: object, **attributes: object) -> Markup:
    named = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(str(it))}"' for key, it in attributes.items())
    inner = "".join(it if isinstance(it, Markup) else escape(str(it)) for it in children)
    return Markup(f"<{name}{named}>{inner}</{name}>")


def write_page(path: Path, runs: list[Run], comparisons: list[Comparison], budgets: Sequence[int]) -> None:
    suites: dict[str, Measured] = {}
    for place, run in enumerate(runs):
        for suite in run.suites:
            suites.setdefault(suite.name, []).append((place, run, suite))
    sections = [
        tag(
            "section",
            tag("h2", name),
            *_suite(measured, [it for it in comparisons if it.suite == name], budgets),
            id=f"s{n}",
        )
        for n, (name, measured) in enumerate(suites.items())
    ]
    head = tag(
        "head",
        Markup(f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        Markup('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", "Evidence recall"),
        tag("style", Markup(files(__package__).joinpath("page.css").read_text("utf-8"))),
    )
    caveat = tag("p", "The share of labelled evidence that a reader was shown. It is not answer accuracy.")
    body = tag("body", tag("h1", "Evidence recall"), caveat, _runs(runs), _overview(suites, budgets), *sections)
    path.write_text("<!doctype html>\n" + tag("html", head, body, lang="en"), "utf-8", errors="replace")


def _runs(runs: list[Run]) -> Markup:
    def about(run: Run) -> str:
        facts = [f"{name} {str(run.server[name])[:12]}" for name in ("version", "fingerprint") if name in run.server]
        return ", ".join([label_of(run.name, run.server), *facts, *["Streaming"] * run.streaming])

    return tag("ul", *(tag("li", _swatch(place), about(run)) for place, run in enumerate(runs)), class_="runs")


def _overview(suites: dict[str, Measured], budgets: Sequence[int]) -> Markup:
    rows = []
    for number, (name, measured) in enumerate(suites.items()):
        for place, run, suite in measured:
            summary = summarise(suite, budgets)
            cells = {"withheld": withheld_text(summary)}
            cells |= {name: f"{figure.mean:.3f}" for name, figure in figures_of(summary.overall).items()}
            link = tag("a", name, href=f"#s{number}") if place == measured[0][0] else ""
            rows.append(
                {"suite": link, "run": tag("span", _swatch(place), run.name), "questions": len(suite.questions)} | cells
            )
    return _table(rows, left=2)


def _suite(measured: Measured, comparisons: list[Comparison], budgets: Sequence[int]) -> Iterator[Markup]:
    yield tag("div", *(_curves(measured, measure, budgets) for measure in ("recall", "complete")), class_="curves")
    for place, run, suite in measured:
        summary = summarise(suite, budgets)
        yield tag("h3", _swatch(place), run.name)
        yield _table(
            {"category": category, "questions": row.questions, **figures_of(row)}
            for category, row in [*summary.categories.items(), ("all", summary.overall)]
        )
        yield tag("p", guards_text(summary), class_="aside")
        if summary.feedback:
            yield tag("p", feedback_text(summary.feedback))
        yield from _failures(run.name, suite.questions, budgets)
    outcomes = {run.name: {it.id: it for it in suite.questions} for _, run, suite in measured}
    for comparison in comparisons:
        yield tag("h3", f"From {comparison.before} to {comparison.after}")
        yield _table(
            {"category": category} | {name: _change(shift) for name, shift in shifts.items()}
            for category, shifts in [*comparison.categories.items(), ("all", comparison.measures)]
        )
        yield tag("p", "A change in bold has a paired 95% interval that excludes 0.", class_="aside")
        both = {name: outcomes[name] for name in (comparison.before, comparison.after)}
        yield _list("Losses", [_moved(it, both) for it in comparison.worse])
        yield _list("Wins", [_moved(it, both) for it in comparison.better])


def _failures(run: str, outcomes: list[Outcome], budgets: Sequence[int]) -> Iterator[Markup]:
    """A list for each way to fail. Of the budgets, a question is listed under the largest that it fails."""

    def listed(title: str, failed: Iterable[Outcome], budget: int) -> Iterator[Markup]:
        if worst_first := sorted(failed, key=lambda it: it.recall(budget)):
            verdict = f"recall@{budget_label(budget)}"
            yield _list(title, [_question(it, f"{verdict} {it.recall(budget):.2f}", {run: it}) for it in worst_first])

    largest = budgets[-1]
    yield from listed("Evidence withheld", (it for it in outcomes if it.withheld), largest)
    title = f"Incomplete at {budget_label(largest)}"
    yield from listed(title, (it for it in outcomes if not it.complete(largest)), largest)
    for budget, larger in reversed(list(pairwise(budgets))):
        title = f"Incomplete at {budget_label(budget)}, complete at {budget_label(larger)}"
        yield from listed(title, (it for it in outcomes if it.complete(larger) and not it.complete(budget)), budget)
    for alone, title in _STALE.items():
        yield from listed(title, (it for it in outcomes if it.stale and it.stale_alone is alone), CLEAN_BUDGET)


def _curves(measured: Measured, measure: str, budgets: Sequence[int]) -> Markup:
    low, high = min(_SMALLEST_BUDGET, budgets[0] / 2), budgets[-1]

    def x(budget: float) -> int:
        return round(_MARGIN + (_WIDTH - 1.5 * _MARGIN) * math.log(budget / low, high / low))

    def y(share: float) -> float:
        return round(_HEIGHT - _MARGIN - (_HEIGHT - 1.3 * _MARGIN) * share, 1)

    marks = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        marks += [tag("line", x1=x(low), x2=x(high), y1=y(share), y2=y(share))]
        marks += [tag("text", f"{share:g}", x=x(low) - 4, y=y(share) + 4, text_anchor="end")]
    for budget in budgets:
        marks += [tag("line", x1=x(budget), x2=x(budget), y1=y(0), y2=y(1))]
        marks += [tag("text", budget_label(budget), x=x(budget), y=y(0) + 16, text_anchor="middle")]
    steps = [round(low * (high / low) ** (step / _POINTS)) or 1 for step in range(_POINTS + 1)]
    for place, run, suite in measured:
        shares = (statistics.fmean(getattr(it, measure)(budget) for it in suite.questions) for budget in steps)
        points = " ".join(f"{x(budget)},{y(share)}" for budget, share in zip(steps, shares, strict=True))
        marks.append(tag("polyline", tag("title", run.name), points=points, class_=f"run{place % _COLOURS}"))
    title = f"{measure}, against the tokens read"
    drawing = tag("svg", *marks, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=title)
    return tag("figure", drawing, tag("figcaption", title))


def _change(shift: Shift) -> Markup:
    kind = "gain" if shift.change.mean > 0 else "loss" if shift.change.mean < 0 else "aside"
    hint = f"{shift.before:.3f} to {shift.after:.3f}; {shift.better} better, {shift.worse} worse"
    return tag("b" if shift.change.excludes_zero() else "span", f"{shift.change.mean:+.3f}", class_=kind, title=hint)


def _moved(moved: Moved, runs: dict[str, dict[str, Outcome]]) -> Markup:
    outcomes = {name: asked[moved.id] for name, asked in runs.items()}
    return _question(list(outcomes.values())[-1], "{} {:.2f} → {:.2f}".format(moved.measure, *moved.moved), outcomes)


def _question(last: Outcome, verdict: str, outcomes: dict[str, Outcome]) -> Markup:
    def where(outcome: Outcome, piece: int) -> str:
        if (depth := outcome.found_at[piece]) is None:
            return "missing"
        lacks = outcome.usable_at is not None and outcome.usable_at[piece] is None
        rank = f"result {outcome.ranks[piece]}, " if outcome.ranks else ""
        return f"{rank}after {depth:,} tokens{', without what it needs' * lacks}"

    # A run that an earlier release saved has no texts.
    texts = next((it.evidence for it in reversed(outcomes.values()) if it.evidence), [""] * len(last.found_at))
    evidence = _table(
        (
            {"evidence": _quote(text)}
            | {f"with {name}": where(it, piece) for name, it in outcomes.items() if piece < len(it.found_at)}
            for piece, text in enumerate(texts)
        ),
        left=9,
    )
    sides = [
        tag(
            "div",
            *_quotes(f"Stale, and shown by {name}", it.stale_shown),
            *_quotes("The results that show it with no evidence", it.unpaired),
            *_quotes(f"First with {name}", it.first),
        )
        for name, it in outcomes.items()
    ]
    facts = (
        tag("code", last.id),
        " ",
        tag("bdi", last.query),
        " ",
        tag("span", f"{last.category}, {verdict}", class_="aside"),
    )
    asked = _quotes("The whole question", [last.asked] if last.asked else [])
    body = (*asked, evidence, tag("div", *sides, class_="sides"))
    return tag("details", tag("summary", *facts), *body, class_="question")


def _quotes(title: str, texts: list[str]) -> list[Markup]:
    return [tag("h4", title), *map(_quote, texts)] if texts else []


def _quote(text: str) -> Markup:
    """A long text opens onto its rest, from a space if there is one. A few more words are not worth a click."""
    if len(text) < 1.5 * _OPENING_CHARS:
        return tag("blockquote", text, dir="auto")
    cut = text.rfind(" ", _OPENING_CHARS // 2, _OPENING_CHARS) + 1 or _OPENING_CHARS
    rest = tag("details", tag("summary", f"{len(text) - cut:,} more characters"), text[cut:], class_="rest")
    return tag("blockquote", text[:cut], rest, dir="auto")


def _list(title: str, rows: list[Markup]) -> Markup:
    return tag("details", tag("summary", f"{title}: {len(rows)}"), *rows, class_="list")


def _table(rows: Iterable[Mapping[str, object]], left: int = 1) -> Markup:
    listed = list(rows)
    names = list(dict.fromkeys(name for row in listed for name in row))

    def line(kind: str, cells: Iterable[object]) -> Markup:
        return tag("tr", *(tag(kind, it, class_="figure" if n >= left else "") for n, it in enumerate(cells)))

    body = (line("td", (row.get(name, "") for name in names)) for row in listed)
    return tag("div", tag("table", line("th", names), *body), class_="scrolls")


def _swatch(place: int) -> Markup:
    return tag("span", class_=f"swatch run{place % _COLOURS}")
