"""Passages as they were stored, for a test that looks for the very text that it sent."""

from collections.abc import Iterator

from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.messages import Evidence
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Ranking
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.group import CANDIDATES_AN_ITEM, MIN_CANDIDATES
from minutebook_indexing.search.scales import best
from minutebook_indexing.search.writers.reader import body_of


class RawWriter(Unit):
    """An item for each passage, unaltered and unmerged."""

    images: bool = True
    """As for `reader`."""

    def write(self, ranking: Ranking, query: Query, memory: Memory, top_k: int, budget: int) -> Iterator[Evidence]:
        ranked = best(ranking.scores, max(MIN_CANDIDATES, CANDIDATES_AN_ITEM * top_k))
        chosen: list[int] = []
        for number, tokens in zip(ranked.tolist(), memory.columns.tokens[ranked].tolist(), strict=True):
            if len(chosen) < top_k and tokens <= budget:
                budget -= tokens
                chosen.append(number)
        for number, passage in zip(chosen, memory.passages(chosen), strict=True):
            parts, score = (body_of(passage, passage.text, self.images),), float(ranking.scores[number])
            yield Evidence(passage.id, parts, score, passage.session_id, passage.time, numbers=(number,))
