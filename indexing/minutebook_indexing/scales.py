"""Puts scores of different origin on one scale, so that they can be added, and picks the best."""

import numpy as np

from minutebook_indexing.columns import Numbers
from minutebook_indexing.memory import Scores

BACKGROUND = 50
"""Imagined passages that score 0. Without them, a match could not stand out in a memory of three."""


def standardise(scores: Scores) -> Scores:
    """How many standard deviations each score lies above the mean."""
    count = len(scores) + BACKGROUND
    mean = float(scores.sum()) / count
    variance = float(np.square(scores).sum()) / count - mean**2
    return (scores - np.float32(mean)) * np.float32(variance**-0.5) if variance > 1e-12 else np.zeros_like(scores)


def best(scores: Scores, count: int) -> Numbers:
    """The top passages, best first. Of equals, the earlier comes first."""
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    numbers = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return numbers[np.argsort(-scores[numbers], kind="stable")][:count]
