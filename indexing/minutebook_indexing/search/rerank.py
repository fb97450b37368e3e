"""Adds a reranker's opinion of the best passages to their scores."""

import numpy as np

from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.protocols import Reranker
from minutebook_indexing.search.rank import Weights, add_share
from minutebook_indexing.search.scales import best_distinct
from minutebook_indexing.search.withhold import Shown
from minutebook_indexing.turn import RANKING

RERANKER = "reranker"
"""The name of the reranker's share, in `weights` and `explain`."""


def rerank(shown: Shown, reranker: Reranker | None, depth: int, weights: Weights) -> Shown:
    """No passage that it reads falls below one that it did not read."""
    query, ranking, memory = shown.query, shown.ranking, shown.memory
    if not (reranker and weights[RERANKER]):
        return shown
    top = best_distinct(ranking.scores, memory.columns, depth)
    texts = [passage.indexed_text for passage in memory.passages(top.tolist())]
    readable = np.array([bool(text) for text in texts], bool)
    if not query.question or readable.sum() < 2:
        return shown
    RANKING.give_up()
    opinions = np.array(reranker.rerank(query.question, [text for text in texts if text]), np.float32)
    if opinions.shape != (readable.sum(),) or not np.isfinite(opinions).all():
        raise ModelUnavailable("the reranker did not return one finite score for each text")
    gains = np.zeros_like(ranking.scores)
    gains[top[readable]] = (opinions - opinions.min()) / (opinions.std() or 1)
    gains[top[~readable]] = gains[top[readable]].mean()  # it has no opinion on an image
    add_share(ranking, RERANKER, weights[RERANKER], gains)
    return shown
