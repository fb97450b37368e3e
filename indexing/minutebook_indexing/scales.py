"""Puts scores of different origin on one scale, so that they can be added."""

import numpy as np

from minutebook_indexing.memory import Scores

BACKGROUND = 50
"""Imagined passages that score 0. Without them, a match could not stand out in a memory of three."""


def standardise(scores: Scores) -> Scores:
    """How many standard deviations each score lies above the mean."""
    count = len(scores) + BACKGROUND
    mean = float(scores.sum()) / count
    variance = float(np.square(scores).sum()) / count - mean**2
    return (scores - np.float32(mean)) * np.float32(variance**-0.5) if variance > 1e-12 else np.zeros_like(scores)
