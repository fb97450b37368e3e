"""Rare tokens: a version, an address, a code or a name means only itself, whatever a vector takes it for."""

import re

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.matching import matches
from minutebook_indexing.text.numbers import number_terms
from minutebook_indexing.text.terms import terms

RARE = 3
"""A token in this many passages gives each the full score, and one in more gives less."""
FEW_TERMS = 3
"""In a query with no more terms than this, every word is what is sought."""
WORD = 0.25
"""What a rare word counts for in a longer question, beside a token."""

_TOKEN = re.compile(r"[^\s,;()\[\]\"“”?!，。？！\u3040-\u9fff]+")
_IS_TOKEN = re.compile(r"\d{3}|\d[^\d\s]+\d|[^\W\d]\d|\w[._/@\\]\w{2}|[a-z][A-Z]|[\u2190-\u2bff\U0001f000-\U0001faff]")
_IS_DATE = re.compile(r"(?:1[6-9]|20)\d\d(?:[-./]\d\d?){0,2}\W*")


class Exact(Unit):
    """Raises a passage with a rare code, number or word of the question, exactly as typed.

    It gives 1 for a code or a number, and less for a rare word.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        if not query.question or not (found := matches(query, memory)[0]):
            return None
        tokens = [it for it in _TOKEN.findall(query.question) if _IS_TOKEN.search(it) and not _IS_DATE.fullmatch(it)]
        # The whole token, or else the longest part of it that the memory has: "5.8.3" for "v5.8.3".
        exact = {max(known, key=len) for it in tokens if (known := _wholes(it).intersection(found))}
        numbers = [term for term in number_terms(query.question) if term in found]
        exact = {term for term in exact if not any(term in number for number in numbers)}
        # Of a phone number's tails, only the longest that is there.
        tails = [term for term in numbers if not term[0].isdigit()]
        exact |= set(numbers).difference(tails).union(sorted(tails, key=len)[-1:])
        plain = 1 if len(query.question_terms) <= FEW_TERMS else WORD
        scores, words = np.zeros((2, len(memory.columns)), np.float32)
        for term, (passages, counts) in found.items():
            rarity = min(1, RARE / len(passages))
            if term in exact:
                scores[passages] = np.maximum(scores[passages], rarity)
            elif len(term) > 2 and term.isalpha():
                words[passages] += plain * rarity * counts.clip(max=1) / len(found)
        return scores + words


def _wholes(token: str) -> set[str]:
    """Its terms that are more than a scrap of it."""
    size = len(token.strip(".:$€£+#"))
    return {term for term in terms(token) if 2 * len(term) >= size or "." in term or not term.isascii()}
