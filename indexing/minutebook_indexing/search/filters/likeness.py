"""Which of the best passages may be versions of one of them, in whatever words."""

import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from minutebook_indexing.data.arrays import Scores, Vectors
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.search.bm25 import bm25
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.slices import sentences
from minutebook_indexing.text.speakers import split_label
from minutebook_indexing.text.terms import terms

# A passage gets a point for each standard deviation by which it is more like the hit than the others are, and:
WORDS = 4
"""For having all that is rare in the hit."""
ALIKE = 2.5
"""So many it needs thus far. Answering the same question does not make it a version."""
RELEVANCE = 3
"""For answering the question as well as the best passage does."""
CHANGE = 0.7
"""For coming later with a word of change."""
FIGURE = 1
"""Where the hit gives a figure: for giving another, and less for giving none."""
ENOUGH = 3.5
BEHIND = 3
"""One that is this far behind the likeliest is only on the same subject."""

HITS = 3
"""So many of the best passages are compared with the rest, if they are at least half as relevant as the best."""
FLOOR = 30
"""The passage at this rank has no relevance."""
LEAST_SPAN = 8
"""In a small memory, one that scores this far below the best has none."""
FEW = 8
"""Fewer passages than this have no spread to measure by, and are compared by their words alone."""
FEW_WORDS = 0.1
"""Where only words are compared, a version has this share of what is rare in the hit."""
SHORT_TOKENS = 50
"""A longer passage that never says "I" or "we" is part of a document, and others like it are no versions of it."""

_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our)\b|我", re.IGNORECASE)


class Likeness:
    """It is measured against the other passages of the pool, so that no number here depends on the embedder."""

    def __init__(self, query: Query, memory: Memory, scores: Scores, pool: Mapping[int, Passage]) -> None:
        self._asked, self._memory, self._pool, self._numbers = query.question_terms, memory, pool, np.array(list(pool))
        own = scores[self._numbers]
        self._relevance = 1 - (own[0] - own) / max(own[0] - own[:FLOOR].min(), LEAST_SPAN)

    def hits(self) -> list[int]:
        is_rule = self._memory.columns.has(Cue.RULE)[self._numbers[:FLOOR]]
        # A request brings every standing rule, and they are alike only in being rules.
        is_hit = (self._relevance[:HITS] >= 0.5) & ~(is_rule[:HITS] & (is_rule.sum() >= FEW))
        return list(filter(self._is_talk, self._numbers[:HITS][is_hit].tolist()))

    def versions_of(self, hit: int) -> list[int]:
        """Of the same speaker, in another message, the likeliest first."""
        columns, numbers = self._memory.columns, self._numbers
        words = bm25(
            self._memory.postings(self._pool[hit].remember(_term_lines).splitlines()), columns.length, 0.9, 0.4
        )
        shares = words[numbers] / max(words[hit], 1e-3)
        # A speaker's label is in each of their vectors, so only their own passages can be the measure.
        others = (columns.speaker[numbers] == columns.speaker[hit]) & (numbers != hit)
        vector = self._centred[(numbers == hit).argmax()]
        alike = self._centred @ vector if vector.any() else shares
        spread = alike[others].std() if others.sum() >= FEW else 0
        points = WORDS * shares + ((alike - alike[others].mean()) / spread if spread > 1e-3 else ALIKE)
        is_fit = others & (points >= ALIKE) & (columns.document[numbers] != columns.document[hit])
        is_fit &= (shares >= FEW_WORDS) | (vector.any() and spread > 1e-3)
        points += RELEVANCE * self._relevance
        points += CHANGE * (columns.has(Cue.REVISES)[numbers] & (columns.order[numbers] > columns.order[hit]))
        found = dict(zip(numbers[is_fit].tolist(), points[is_fit].tolist(), strict=True))
        figures = self._figures(hit)
        for number in found if figures else ():
            found[number] += FIGURE if self._figures(number) - figures else -FIGURE
        least = max(ENOUGH, max(found.values(), default=0) - BEHIND)
        return sorted((it for it in found if found[it] >= least and self._is_talk(it)), key=lambda it: -found[it])

    @cached_property
    def _centred(self) -> Vectors:
        """The pool's vectors, measured from their own mean, since all are on the question's subject. Zeros for none."""
        if not self._memory.vector_count:
            return np.zeros((len(self._numbers), 1), np.float32)
        vectors = self._memory.vectors(self._numbers)
        has_vector = vectors.any(axis=1)
        away = vectors - vectors.sum(axis=0) / np.float32(max(has_vector.sum(), 1))
        away *= (has_vector / np.sqrt(np.einsum("ij,ij->i", away, away).clip(1e-4)))[:, None]
        return np.asarray(away, np.float32)

    def _is_talk(self, number: int) -> bool:
        return self._memory.columns.tokens[number] <= SHORT_TOKENS or bool(
            _FIRST_PERSON.search(self._pool[number].text)
        )

    def _figures(self, number: int) -> set[str]:
        """Those in its sentences about what is asked, or in its only one."""
        is_single, each = self._pool[number].remember(_sentences_with_figures)
        asked = (said for said in map(str.splitlines, each) if is_single or not self._asked.isdisjoint(said))
        return {term for said in asked for term in said if term[0].isdigit()}


def _term_lines(passage: Passage) -> str:
    return "\n".join(dict.fromkeys(terms(split_label(passage.text)[1])))


def _sentences_with_figures(passage: Passage) -> tuple[bool, list[str]]:
    """Whether it is one sentence, and a line for each term: as a list, those of Chinese would take much memory."""
    each = [it for it in sentences(passage.text) if it.strip()]
    return len(each) == 1, ["\n".join(terms(it)) for it in each if re.search(r"\d", it)]
