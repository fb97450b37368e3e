"""BM25 over one user's postings, with Lucene's IDF, which is never negative."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Postings


def idf(holders: NDArray[np.intp], documents: int) -> NDArray[np.float64]:
    """How rare each term is, given how many of the documents hold it."""
    return np.log1p((documents - holders + 0.5) / (holders + 0.5))


def bm25(postings: Mapping[str, Postings], lengths: NDArray[np.float32], k1: float, b: float) -> Scores:
    """Score every document, given the postings of the query's terms and each document's length. Try k1 0.9, b 0.75."""
    if not postings:
        return np.zeros(len(lengths), np.float32)
    found = [postings[term] for term in sorted(postings)]  # a fixed order, so that sums round the same way
    holders = np.array([len(term.passages) for term in found])
    weights = np.repeat(idf(holders, len(lengths)), holders)
    documents = np.concatenate([term.passages for term in found])
    counts = np.concatenate([term.counts for term in found])
    saturation = k1 * (1 - b + b * lengths[documents] / lengths.mean())
    return np.bincount(documents, weights * counts * (k1 + 1) / (counts + saturation), len(lengths)).astype(np.float32)


def best_matches(postings: Mapping[str, Postings], passages: int) -> list[int]:
    """The passages that have any of the terms, best first, for a caller that does not know their lengths."""
    scores = bm25(postings, np.ones(passages, np.float32), k1=0.9, b=0)
    numbers = np.flatnonzero(scores)[::-1]  # of equals, the later
    return list(numbers[np.argsort(-scores[numbers], kind="stable")].tolist())
