"""95% confidence intervals. Both take questions as independent, which flatters a suite with few users."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from minutebook_server.terminal import table

STAR = "A star marks a change whose 95% interval excludes 0."
_Z = 1.96


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.3f} ({self.low:.2f}-{self.high:.2f})"

    def signed(self) -> str:
        return f"{self.mean:+.3f} ({self.low:+.3f} to {self.high:+.3f})"

    def margin(self) -> str:
        return f"{self.mean:+.3f} ±{max(self.high - self.mean, self.mean - self.low):.3f}"

    def starred(self) -> str:
        return f"{self.mean:+.3f}{'*' if self.excludes_zero() else ' '}"

    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Shift:
    """One measure of two runs, on the questions that both asked."""

    before: float
    after: float
    change: Estimate
    better: int
    worse: int


def shift(pairs: Sequence[tuple[float, float]]) -> Shift:
    differences = [after - before for before, after in pairs]
    before, after = map(statistics.fmean, zip(*pairs, strict=True))
    return Shift(
        before, after, change(differences), sum(it > 0 for it in differences), sum(it < 0 for it in differences)
    )


def share(scores: Sequence[float]) -> Estimate:
    """Wilson's interval, which keeps its width at 0 and 1. For scores between the two it errs on the wide side."""
    mean, pull = statistics.fmean(scores), _Z**2 / len(scores)
    centre = (mean + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return Estimate(mean, max(centre - margin, 0.0), min(centre + margin, 1.0))


def change(differences: Sequence[float]) -> Estimate:
    """The normal interval of a mean of paired differences, each between -1 and 1."""
    mean = statistics.fmean(differences)
    margin = _Z * statistics.stdev(differences) / math.sqrt(len(differences)) if len(differences) > 1 else math.inf
    return Estimate(mean, max(mean - margin, -1.0), min(mean + margin, 1.0))


def shifts_table(title: str, shifts: Mapping[str, Shift]) -> str:
    rows = [
        [name, f"{it.before:.3f}", f"{it.after:.3f}", it.change.signed(), it.better, it.worse]
        for name, it in shifts.items()
    ]
    return table([title, "before", "after", "change (95% interval)", "better", "worse"], rows)
