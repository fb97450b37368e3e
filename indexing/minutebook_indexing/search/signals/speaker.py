"""Who: the speaker whom the query names, or means by "I"."""

import re

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.text.speakers import ROLES
from minutebook_indexing.text.terms import terms

UNASKED = 1 / 3
"""A question that says neither "I" nor "you" still leans this much to the user, who supplies the facts."""

_THINGS = re.compile(r"\b(?:[Tt]he|[Aa]n?|[Mm]y|[Oo]ur|[Tt]his) ([a-z]+(?: [a-z]+)?)\b|\b[Ww]hich ([a-z]+)\b")
_ASKS_OF_SPEECH = re.compile(r"\b(?:say|said|says|tell|told|ask|write|wrote|think|mention|suggest|recommend|advise)")


class Speaker(Unit):
    """Raises what was said by someone whom the question names."""

    def score(self, query: Query, memory: Memory) -> Scores | None:
        # In "the wedding budget", no word is somebody's name, whatever label a message may start with.
        phrases = () if _ASKS_OF_SPEECH.search(query.question) else _THINGS.findall(query.question)
        things = {term for phrase in phrases for term in terms(" ".join(phrase))}
        if (named := memory.columns.spoken_by(query.question_terms - things)) is None:
            return None
        # In a trajectory a label is only the start of an issue's title ("Admin: crash on save").
        return (named & ~memory.columns.in_trajectory).astype(np.float32)


class UserTurns(Unit):
    """Raises the user's own words over an assistant's, for a question about the user.

    It gives 1 for a question that says "I", a third for others, and nothing for one about what the assistant said.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        if query.intent.is_about_assistant:
            return None
        columns = memory.columns

        def own() -> Scores:
            # Two people may be sent as "user" and "assistant". Their labels say that they are equals.
            is_model = np.array([speaker.lower() == "assistant" for speaker in columns.speakers]).any()
            is_model |= (columns.by_assistant & (columns.traits["role"] == ROLES.index("assistant"))).any()
            return np.array(columns.traits["by_user"] & ~columns.is_tool & is_model, np.float32)

        scores = memory.remember("own", own)
        return scores * np.float32(1 if query.is_first_person else UNASKED) if scores.any() else None
