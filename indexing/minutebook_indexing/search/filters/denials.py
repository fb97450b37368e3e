"""A flat contradiction: "I have never used it" beside "I used it". Neither side is withheld."""

import re
from collections.abc import Iterator

from minutebook_indexing import Memory, Passage, Query, Scores, Together, Unit, best_distinct, sentences, terms

READ = 30
SHARED = 0.6
"""The other side has this share of what is denied."""

_DENIAL = re.compile(
    r"\b(?:i|we)(?:['’]ve|['’]m| have| had| am| do| did)?(?: actually| really)?(?: never| not|n['’]t| no longer) "
    r"(?!sure|know|think|understand|want to)([^,.;!?\n]{3,120})|我(?:从来?没有?|从未|从不|没有?"
    r"|不再?)([^，。！？\n]{2,30})",
    re.IGNORECASE,
)
_ENDS = re.compile(r" (?:and|but|so|because|which|before|yet|any ?more|in my life)\b.*")
_OWN = re.compile(r"\b(?:i|we|my|our)\b|我", re.IGNORECASE)


class Denials(Unit):
    """Shows a speaker's denial of what the question asks about together with their statement of it."""

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> Iterator[Together]:
        columns = memory.columns
        top = best_distinct(scores, columns, READ)
        numbers = top[~columns.by_assistant[top] & ~columns.in_trajectory[top]].tolist()
        passages = dict(zip(numbers, memory.passages(numbers), strict=True))
        for number, passage in passages.items():
            for denied in passage.remember(_denied_in):
                if 2 * len(denied & query.question_terms) < max(min(len(denied), len(query.question_terms)), 1):
                    continue
                others = (other for other, it in passages.items() if other != number and it.speaker == passage.speaker)
                if (other := next((it for it in others if _affirms(passages[it], denied)), None)) is not None:
                    yield Together([number, other])


def _denied_in(passage: Passage) -> tuple[set[str], ...]:
    return tuple(set(terms(_ENDS.sub("", denial[1] or denial[2]))) for denial in _DENIAL.finditer(passage.text))


def _affirms(passage: Passage, denied: set[str]) -> bool:
    each = map(str.splitlines, passage.remember(_affirmed_in))
    return any(len(denied.intersection(said)) >= SHARED * len(denied) for said in each)


def _affirmed_in(passage: Passage) -> list[str]:
    """For each sentence, a line for each term."""
    return ["\n".join(terms(_DENIAL.sub("", it))) for it in sentences(passage.text) if _OWN.search(it)]
