"""What a passage is likely to be worth before its subject is known: most turns are replies and pleasantries."""

import numpy as np

from minutebook_indexing.data.arrays import NO_PASSAGE, Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.copies import copies_in
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.questions import Asks


class Personal(Unit):
    """Raises a turn about "I", and lowers one about "you".

    It gives from -1 to 1. People tell of themselves, and mostly only react to others.
    """

    def score(self, query: Query, memory: Memory) -> Scores:
        return memory.remember("personal", lambda: memory.columns.traits["personal"].astype(np.float32))


class Openings(Unit):
    """Raises the start of a message, and more the start of a session.

    It gives 1 to the one and 2 to the other, since a start says what the rest is about.
    """

    def score(self, query: Query, memory: Memory) -> Scores:
        columns = memory.columns
        return memory.remember(
            "openings", lambda: np.add(columns.opens, columns.previous == NO_PASSAGE, dtype=np.float32)
        )


class Standing(Unit):
    """Raises the user's tastes, limits and rules, for a question in the first person.

    It gives them 1, since they bear on later requests that share none of their words.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        def standing() -> Scores:
            columns = memory.columns
            is_standing = columns.has(Cue.STANDING) | columns.notes_of_kind("rule")
            return np.array(is_standing & columns.traits["by_user"] & ~columns.in_trajectory, np.float32)

        return (
            memory.remember("standing", standing) if query.is_first_person and query.intent.asks is Asks.FACT else None
        )


class Copies(Unit):
    """Lowers a pasted block that only repeats earlier messages.

    It gives -1, so that such a block neither raises the prompt beside it nor outdates a rule.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        def copies() -> Scores:
            scores = np.zeros(len(memory.columns), np.float32)
            scores[[number for number, it in copies_in(memory).items() if it.is_whole]] = -1
            return scores

        return scores if (scores := memory.remember("copies", copies)).any() else None
