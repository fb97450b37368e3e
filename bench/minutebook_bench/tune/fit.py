"""Finds the weights under which the most evidence falls within the budgets, by a smooth stand-in for recall.

A passage stands before the evidence by a sigmoid of their scores' difference. So the tokens read before the evidence,
and whether they fit a budget, have gradients. A lender's values are taken as they were under the starting weights.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from minutebook_bench.tune.candidates import Candidates, Floats

SOFTNESS = 0.15
"""Scores that differ by this many of a question's standard deviations are not yet surely in order."""
BUDGET_SOFTNESS = 0.35
"""The same for the logarithm of the tokens read."""
CAUTION = 0.004
"""What it costs, in recall, to move a signal's shares by one standard deviation of the scores. Without it a signal
that acts in few questions would be fitted to them."""
ITERATIONS = 40
ROUND = np.array([0, *(step * scale for scale in (0.1, 1, 10, 100) for step in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5))])
_ABSENT = -1e6


class Fit:
    def __init__(self, questions: Sequence[Candidates], start: Sequence[float], budgets: Sequence[int]) -> None:
        self._start, self._budgets = np.array(start), np.log(np.array(budgets, np.float32))
        depth = max(1, *(len(it.scores) for it in questions))
        self._values = np.zeros((len(questions), depth, len(start)), np.float32)
        self._scores = np.full((len(questions), depth), _ABSENT, np.float32)
        self._spreads = np.zeros((len(questions), len(start)))
        costs = np.zeros_like(self._scores)
        groups: list[tuple[int, NDArray[np.bool_], float]] = []
        for row, it in enumerate(questions):
            if (count := len(it.scores)) and (spread := it.scores.std()):
                self._values[row, :count] = it.values / (SOFTNESS * spread)
                self._scores[row, :count], costs[row, :count] = it.scores / (SOFTNESS * spread), it.costs
                self._spreads[row] = it.values.std(axis=0) / spread
                shown = (np.pad(group, (0, depth - count)) for group in it.evidence if group.any())
                groups += [(row, group, 1 / len(it.evidence)) for group in shown]
        self._question = np.array([row for row, _, _ in groups], np.intp)
        self._shows = np.array([group for _, group, _ in groups], bool).reshape(-1, depth)
        self._share = np.array([share for _, _, share in groups], np.float32)
        self._costs = costs[self._question]

    def acts(self) -> NDArray[np.bool_]:
        """For each question and signal, whether it tells any two passages apart."""
        return self._spreads > 1e-4

    def weights(self, importance: Floats) -> list[float]:
        """Round ones. `importance` says what each question counts for: 0 leaves it out, and they add up to 1."""
        from scipy.optimize import minimize  # half a second to import

        acts = self.acts() * importance[:, None]
        scale = (self._spreads * acts).sum(axis=0) / acts.sum(axis=0).clip(1e-12)
        # Only ratios matter, so the signal that counts for most stays as it is.
        anchor = np.abs(self._start * scale * acts.sum(axis=0)).argmax()
        free = np.flatnonzero((scale > 0) & (np.arange(len(scale)) != anchor))
        if not len(free) or not len(self._question):
            return list(self._start.tolist())

        def loss(steps: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            change = np.zeros(len(scale), np.float32)
            change[free] = steps / scale[free]
            recall, gradient = self._recall(change, importance)
            return CAUTION * float(steps @ steps) - recall, 2 * CAUTION * steps - gradient[free] / scale[free]

        # No signal changes its sign: it would no longer mean what its name says.
        bounds = [(None, -at) if at < 0 else (-at, None) for at in (self._start * scale)[free]]
        steps = minimize(loss, np.zeros(len(free)), jac=True, bounds=bounds, options={"maxiter": ITERATIONS}).x
        fitted = self._start.copy()
        fitted[free] += steps / scale[free]
        return list(map(_rounded, fitted.tolist(), self._start.tolist()))

    def _recall(self, change: Floats, importance: Floats) -> tuple[float, Floats]:
        """The smooth recall after a change of the weights, and its gradient."""
        values, rows = self._values.reshape(-1, len(change)), np.arange(len(self._question))
        scores = (self._scores + (values @ change).reshape(self._scores.shape))[self._question]
        best = np.where(self._shows, scores, -np.inf).argmax(axis=1)
        ahead = _sigmoid(scores - scores[rows, best, None]) * ~self._shows
        read = (ahead * self._costs).sum(axis=1) + self._costs[rows, best]
        within = _sigmoid((self._budgets - np.log(read)[:, None]) / BUDGET_SOFTNESS)
        counts = self._share * importance[self._question]

        by_read = -counts * (within * (1 - within)).mean(axis=1) / (BUDGET_SOFTNESS * read)
        by_score = by_read[:, None] * self._costs * ahead * (1 - ahead)
        by_score[rows, best] = -by_score.sum(axis=1)
        asked, starts = np.unique(self._question, return_index=True)
        by_passage = np.zeros_like(self._scores)
        by_passage[asked] = np.add.reduceat(by_score, starts)
        return float(counts @ within.mean(axis=1)), by_passage.ravel() @ values


def _sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2), np.float32)


def _rounded(weight: float, start: float) -> float:
    """More digits would be noise. The starting weight counts as round."""
    choices = np.array([start, *(np.sign(weight) * ROUND)])
    return round(float(choices[np.abs(choices - weight).argmin()]), 6) + 0.0
