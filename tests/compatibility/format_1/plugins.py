"""A unit of each kind that format 1 had, written against it. Never edit this to make a test pass."""

from typing import ClassVar

import numpy as np

from minutebook_indexing import Cue, Kind, ModelCard, Note, Summary, Unit, standardise, terms


class Everything(Unit):
    """Reads all that a memory offers."""

    uses_vector: ClassVar[bool] = True
    scale: float = 1

    def score(self, query, memory):
        columns = memory.columns
        scores = memory.remember("openings", lambda: columns.opens * 0.1).copy()
        if query.vector is not None:
            scores += standardise(memory.similarities(query.vector))
        for postings in memory.postings(terms(query.question)).values():
            scores[postings.passages] += postings.counts
        scores += 0.1 * (columns.has(Cue.ASKS) | (columns.kind == Kind.NOTE) | columns.traits["by_user"])
        scores[memory.fingerprints()[0]] += 0.1 * len(memory.passages([0])[0].speaker)
        scores -= memory.opening_with(["Ben"]) * float(memory.vectors(np.array([0]))[0] @ memory.vector_sum > 0)
        return self.scale * scores


class Follows:
    def lend(self, fused, query, memory):
        return 0.1 * fused[memory.columns.previous]


class Counts:
    def enrich(self, messages, history, warn):
        return [Note(f"Tally: {len(history.recent(9))} before.", tuple(range(len(messages))), "counts", "1")]


class Shortest:
    def rerank(self, query, texts):
        return [-len(text) for text in texts]


class First:
    card = ModelCard("first", "1")

    def summarise(self, evidence):
        return [Summary(f"There are {len(evidence)} items.", (evidence[0].id,))]
