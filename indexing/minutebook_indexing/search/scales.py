"""Puts scores of different origin on one scale, so that they can be added, and picks the best."""

import numpy as np

from minutebook_indexing.data.arrays import Numbers, Scores, Vectors
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import Memory

BACKGROUND = 50
"""Imagined passages that score 0. Without them, a match could not stand out in a memory of three."""
MARGIN = 0.001
"""A lender that raises a passage to another's score stops this far short. Rounding, which differs between CPUs, would
decide a tie."""
DISTRUSTED = -50
"""A profile that ranks a passage as low as this, as with a graded answer, does not trust it: it is never raised, and
replaces nothing."""


def standardise(scores: Scores) -> Scores:
    """How many standard deviations each score lies above the mean."""
    count = len(scores) + BACKGROUND
    mean = float(scores.sum()) / count
    variance = float(np.square(scores).sum()) / count - mean**2
    return (scores - np.float32(mean)) * np.float32(variance**-0.5) if variance > 1e-12 else np.zeros_like(scores)


def standing_out(scores: Scores, share: float) -> float:
    """The score that is this share of the way from the usual to the best. In a small memory the usual is a match."""
    if not len(scores := scores[scores > DISTRUSTED]):
        return np.inf
    most = float(scores.max())
    usual = min(float(np.median(scores)), most / 2)
    return usual + share * (most - usual)


def distances_from(point: Vectors, memory: Memory) -> Scores:
    """Of each passage's vector, which for a unit vector follows from one product. NaN for a passage that has none."""
    along = memory.similarities(point)
    return np.where(along == 0, np.nan, np.sqrt(np.maximum(1 - 2 * along + point @ point, 1e-6))).astype(np.float32)


def best(scores: Scores, count: int) -> Numbers:
    """The numbers of the top passages, best first, less any that are withheld. Of equals, the earlier comes first."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    (numbers,) = (scores >= least if least > -np.inf else scores > least).nonzero()
    return numbers[(-scores[numbers]).argsort(kind="stable")[:count]]


def best_distinct(scores: Scores, columns: Columns, count: int) -> Numbers:
    """Like `best`, with only the best of the passages that say the very same: copies must not crowd out the rest."""
    depth = count + count // 4 + 2  # room for a few copies
    while True:
        top = best(scores, depth)
        # Of each wording's places, the dictionary keeps the last that it is given.
        firsts = dict(zip(columns.wording[top[::-1]].tolist(), range(len(top) - 1, -1, -1), strict=True))
        if len(firsts) >= count or len(top) < depth:
            return top[:count] if len(firsts) == len(top) else top[sorted(firsts.values())[:count]]
        depth *= 4
