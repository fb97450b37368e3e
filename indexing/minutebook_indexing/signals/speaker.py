"""Who: the speaker whom the query names, or means by "I"."""

import re
from functools import lru_cache

import numpy as np

from minutebook_indexing.memory import Memory, Scores
from minutebook_indexing.models import Unit
from minutebook_indexing.query import Query
from minutebook_indexing.terms import terms

ROLES = ("user", "assistant", "system", "tool")
UNASKED = 1 / 3
"""A question that says neither "I" nor "you" still leans this much to the user, who supplies the facts."""

_ABOUT_ASSISTANT = re.compile(
    r"\b(?:did you|the assistant|your (?:advice|answer|list|recommendation|reply|response|suggestion)"
    r"|you(?:'ve|'d| have| had)?(?: \w+ly| earlier)? (?:\w{3,}ed|said|told|gave|wrote|made|sent|showed)"
    r"|(?:previous|earlier|last) (?:chat|conversation|discussion))"
    r"|你.{0,4}(?:说过|说的|提到|推荐[的过了]|建议[的过了]|告诉|给我的)|助手",
    re.IGNORECASE,
)


class Speaker(Unit):
    """1 for the passages of a speaker whom the question names."""

    def score(self, query: Query, memory: Memory) -> Scores | None:
        columns, asked = memory.columns, query.question_terms
        named = np.array([any(name <= asked for name in _names(speaker)) for speaker in columns.speakers])
        # In a trajectory a label is only the start of an issue's title ("Admin: crash on save").
        return (named[columns.speaker] & ~columns.in_trajectory).astype(np.float32) if named.any() else None


class UserTurns(Unit):
    """1 for the user's own words, when a question is about the user and an assistant has done most of the talking."""

    def score(self, query: Query, memory: Memory) -> Scores | None:
        if _ABOUT_ASSISTANT.search(query.question):
            return None
        columns = memory.columns
        # Two people may be sent as "user" and "assistant". Their labels say that they are equals.
        assistant = np.array([speaker.lower() == "assistant" for speaker in columns.speakers])
        if not assistant.any():
            return None

        def own() -> Scores:
            return np.array(columns.traits["by_user"] & ~columns.is_tool & ~assistant[columns.speaker], np.float32)

        return memory.remember("own", own) * np.float32(1 if query.is_first_person else UNASKED)


@lru_cache(maxsize=10_000)
def _names(speaker: str) -> tuple[frozenset[str], ...]:
    """The terms of each word of a label: "Ana" names Ana Lopez, but one character of 李明 names nobody."""
    words = () if speaker.lower() in ROLES else speaker.split()
    return tuple(name for word in words if not word.endswith(".") and (name := frozenset(terms(word))))
