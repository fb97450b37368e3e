"""Recall against budget: a panel for each suite and a line for each run."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from minutebook_bench.intervals import share
from minutebook_bench.recall.runs import Run, SuiteRun
from minutebook_bench.words import budget_label
from minutebook_server.terminal import printable

_COLUMNS = 3
_SMALLEST_BUDGET = 250
_POINTS = 60
_DASHES = ("--", "-", "-.", ":")  # so that lines differ in print too


def write_plot(path: Path, runs: list[Run], budgets: Sequence[int]) -> None:
    names = list(dict.fromkeys(suite.name for run in runs for suite in run.suites))
    columns = min(len(names), _COLUMNS)
    rows = math.ceil(len(names) / columns)
    low, high = min(_SMALLEST_BUDGET, min(budgets) / 2), max(budgets)
    # A name is text, never mathematics; and a glyph that the font lacks is not worth a warning.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(max(4 * columns, 6), 3.2 * rows + 0.8))
        figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.08)
        lines = {}
        for place, name in enumerate(names, 1):
            panel = figure.add_subplot(rows, columns, place)
            for number, run in enumerate(runs):
                for suite in (suite for suite in run.suites if suite.name == name):
                    lines[printable(run.name, 40)] = _draw(panel, suite, number, np.geomspace(low, high, _POINTS))
            ticks = sorted({*budgets, math.ceil(low)})
            panel.set(title=printable(name, 40), xscale="log", xlim=(low, high), ylim=(0, 1.02))
            panel.set_xticks(ticks, [budget_label(tick) for tick in ticks])
            panel.minorticks_off()
            panel.grid(alpha=0.3)
            panel.spines[["top", "right"]].set_visible(False)
        figure.supxlabel("Budget (tokens of results read)", fontsize="medium")
        figure.supylabel("Evidence recall, with 95% interval", fontsize="medium")
        figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=columns + 1, frameon=False)
        figure.savefig(path, dpi=130)


def _draw(panel: Axes, suite: SuiteRun, number: int, budgets: np.ndarray) -> Line2D:
    curve = [share([outcome.recall(round(budget)) for outcome in suite.questions]) for budget in budgets]
    colour, dashes = f"C{number}", _DASHES[number % len(_DASHES)]
    lows, highs = [point.low for point in curve], [point.high for point in curve]
    panel.fill_between(budgets, lows, highs, color=colour, alpha=0.12, linewidth=0)
    return panel.plot(budgets, [point.mean for point in curve], color=colour, linestyle=dashes)[0]
