"""The kinds of array that the method passes around. A passage's number, its place in arrival order, indexes them."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.intp]
"""Numbers of passages, messages or sessions."""
Mask = NDArray[np.bool_]
"""True or false for each passage."""
NO_PASSAGE = -1
"""Stands where there is no such passage."""
Vectors = NDArray[np.float32]
"""One vector, or one a row."""
Scores = NDArray[np.float32]
"""One score a passage, by passage number."""
