"""Calls an embedder, and holds it to its spec."""

from collections.abc import Sequence
from contextvars import ContextVar

import numpy as np

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.protocols import Embedder

IS_QUERY = ContextVar("is_query", default=False)
"""While a query's windows are embedded, so that an embedder with a queue can let them pass."""


def embed(embedder: Embedder, prefix: str, texts: Sequence[str], is_query: bool = False) -> Vectors:
    before = IS_QUERY.set(is_query)
    try:
        vectors = np.asarray(embedder.embed([prefix + text for text in texts]), np.float32)
    finally:
        IS_QUERY.reset(before)
    if vectors.shape != (len(texts), embedder.spec.dimensions) or not np.abs(vectors).max() <= 1.001:
        raise ModelUnavailable("the embedder did not return a unit vector of its declared size for each text")
    return vectors
