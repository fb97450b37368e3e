"""What a trial found, in words and tables."""

import math
import statistics
from collections.abc import Callable, Iterator

from minutebook_bench.intervals import STAR, Estimate, change
from minutebook_bench.tune.trial import Row, Trial
from minutebook_server.terminal import table

CARRIED = 0.5
"""A gain carries over if at least this share of it is left on data that the fit did not see."""


def trial_text(trial: Trial, measure: str) -> str:
    suites = _by_suite(trial.rows)
    how = "that suite" if len(suites) > 1 else f"that question's part of {len(trial.left_out)}"
    columns: list[Callable[[Row], float]] = [lambda it: it.start, lambda it: it.fitted, lambda it: it.left_out]
    figures = [
        [name, len(rows), *(f"{_mean(rows, column):.3f}" for column in columns), gain(rows).signed()]
        for name, rows in [*suites.items(), *([("mean of the suites", trial.rows)] if len(suites) > 1 else [])]
    ]
    blocks = [
        f"The mean of {measure}. 'Left out' is under weights that were fitted without {how}.\n"
        + table(["suite", "questions", "start", "fitted", "left out", "left-out change (95% interval)"], figures),
        table(["signal", "start", "fitted", "left out", "suites it affects"], list(_weights(trial, len(suites)))),
    ]
    if any(row.without for row in trial.rows):
        blocks.append(_ablation_text(trial, suites))
    return "\n\n".join(blocks)


def warning(trial: Trial) -> str | None:
    fitted, left_out = _mean(trial.rows, lambda it: it.fitted - it.start), gain(trial.rows)
    gains = f"The fit gains {fitted:+.3f} on the data that it saw, and {left_out.signed()} on data left out"
    if fitted <= 0:
        return f"The fit gains nothing ({fitted:+.3f}), even on the data that it saw. Keep the starting weights."
    if left_out.mean < CARRIED * fitted or left_out.low <= 0:
        return f"{gains}. The gain does not carry over: keep the starting weights, or fit on more kinds of data."
    if harmed := [name for name, rows in _by_suite(trial.rows).items() if gain(rows).high < 0]:
        return f"{gains}. It does not carry over to {', '.join(harmed)}, which it harms."
    return None


def gain(rows: list[Row], of: Callable[[Row], float] = lambda row: row.left_out - row.start) -> Estimate:
    """Of the mean of the suites, taken as independent."""
    each = [change(list(map(of, own))) for own in _by_suite(rows).values()]
    mean, margin = statistics.fmean(it.mean for it in each), math.hypot(*((it.high - it.low) / 2 for it in each))
    return Estimate(mean, mean - margin / len(each), mean + margin / len(each))


def _weights(trial: Trial, suites: int) -> Iterator[list[str]]:
    for name, start in trial.start.items():
        low, high = (pick(weights[name] for weights in trial.left_out.values()) for pick in (min, max))
        acts = trial.acts_in[name]
        where = "all" if len(acts) == suites else f"{len(acts)} suites" if len(acts) > 2 else ", ".join(acts) or "none"
        yield [name, f"{start:g}", f"{trial.fitted[name]:g}", f"{low:g}" + f" to {high:g}" * (high > low), where]


def _ablation_text(trial: Trial, suites: dict[str, list[Row]]) -> str:
    def loss(rows: list[Row], name: str) -> str:
        found = gain(rows, lambda row: row.without.get(name, row.left_out) - row.left_out)
        return found.starred() if found.low or found.high else ""

    names = [name for name in trial.start if any(name in row.without for row in trial.rows)]
    rows = [[name, *(loss(rows, name) for rows in (*suites.values(), trial.rows))] for name in names]
    title = f"The change in the left-out figure without each signal. {STAR}"
    return f"{title}\n{table(['without', *suites, 'mean'], rows)}"


def _by_suite(rows: list[Row]) -> dict[str, list[Row]]:
    return {name: [row for row in rows if row.suite == name] for name in dict.fromkeys(row.suite for row in rows)}


def _mean(rows: list[Row], of: Callable[[Row], float]) -> float:
    return statistics.fmean(statistics.fmean(map(of, own)) for own in _by_suite(rows).values())
