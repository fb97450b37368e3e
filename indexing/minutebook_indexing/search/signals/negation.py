"""Negation: words and vectors both take "is not coming" for "is coming"."""

import re

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.scales import best_distinct
from minutebook_indexing.text.slices import sentences
from minutebook_indexing.text.terms import terms

READ = 40
SHARED = 0.5
"""A negated sentence answers the question if it has this share of its terms."""

_NEGATES = re.compile(
    r"\b(?:not|never|cannot|no longer|without|nicht|kein\w{0,2}|nie|pas|jamais|nunca|não|niet|değil|не|нет|لا|لم|ليس)\b"
    r"|n['’]t\b|\b(?:do|does|did|is|are|was|has|have|ca|wo)nt\b|(?<![是要会能对好])不(?![同错少过管仅])|没|未(?!来)",
    re.IGNORECASE,
)
_SAYS_NO = re.compile(r"\b(?:no(?! (?:problem|worr|doubt|issue|trouble))|non|nobody|neither|nor)\b", re.IGNORECASE)
# "Didn't I say so?" and "why not try?" ask for nothing negative.
_RHETORICAL = re.compile(r"^\W*(?:why not|\w+n['’]?t)\b|\bor not\b|(.)[不没]\1", re.IGNORECASE)


class Negation(Unit):
    """Raises a denial, for a question with "not" or "never".

    It gives 1 to "Ana cannot come" for the question "Who is not coming?".
    """

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        asked = [it for it in sentences(query.question) if it.strip()][-1:]
        if not asked or not _NEGATES.search(asked[0]) or _RHETORICAL.search(asked[0]):
            return None
        wanted = set(terms(asked[0]))
        top = best_distinct(fused, memory.columns, READ).tolist()
        gains = np.zeros_like(fused)
        for number, passage in zip(top, memory.passages(top), strict=True):
            denials = (it for it in sentences(passage.text) if _NEGATES.search(it) or _SAYS_NO.search(it))
            gains[number] = any(len(wanted.intersection(terms(it))) >= SHARED * len(wanted) for it in denials)
        return gains
