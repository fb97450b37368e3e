"""Words: the query's terms in a passage, in its whole session, and the terms of the options."""

import numpy as np
from pydantic import Field

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory, Postings
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.bm25 import bm25
from minutebook_indexing.search.matching import matches
from minutebook_indexing.search.scales import standardise


class Lexical(Unit):
    """Raises a passage that has the question's words, and most for rare ones.

    This is BM25, with the user's own statistics.
    """

    k1: float = Field(0.9, ge=0)
    """How soon repeats of a term stop adding."""
    b: float = Field(0.75, ge=0, le=1)
    """How much a long passage is discounted."""

    def score(self, query: Query, memory: Memory) -> Scores | None:
        total = np.zeros(len(memory.columns), np.float32)
        for piece, postings in zip(query.pieces, matches(query, memory), strict=True):
            scores = bm25(postings, memory.columns.length, self.k1, self.b)
            total += piece.weight * standardise(scores)
        return total


class Session(Lexical):
    """Raises all of a session that, as a whole, has the question's words.

    An answer often lacks the words of its topic, which the turns around it have.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        session = memory.columns.session
        lengths = memory.remember("session lengths", lambda: np.bincount(session, memory.columns.length).astype("f4"))
        total = np.zeros(len(lengths), np.float32)
        for piece, matched in zip(query.pieces, matches(query, memory), strict=True):
            postings = {}
            for term, found in matched.items():
                counts = np.bincount(session[found.passages], found.counts)
                holders = counts.nonzero()[0]
                postings[term] = Postings(holders, counts[holders].astype(np.float32))
            scores = bm25(postings, lengths, self.k1, self.b)
            if spread := scores.std():
                total += piece.weight * (scores - scores.mean()) / spread
        return total[session]


class Options(Lexical):
    """Raises a little a passage that has words of the answer options.

    It gives from 0 to 1. Most options are wrong, so they may only tip a near tie.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        if not (postings := memory.postings(query.option_terms)):
            return None
        scores = bm25(postings, memory.columns.length, self.k1, self.b)
        return scores / np.float32(scores.max())
