"""Calls an embedder, and holds it to its spec."""

from collections.abc import Sequence

import numpy as np

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.protocols import Embedder


def embed(embedder: Embedder, prefix: str, texts: Sequence[str]) -> Vectors:
    vectors = np.asarray(embedder.embed([prefix + text for text in texts]), np.float32)
    if vectors.shape != (len(texts), embedder.spec.dimensions) or not np.abs(vectors).max() <= 1.001:
        raise ModelUnavailable("the embedder did not return a unit vector of its declared size for each text")
    return vectors
