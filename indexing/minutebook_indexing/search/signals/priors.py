"""What a passage is likely to be worth before its subject is known: most turns are replies and pleasantries."""

import re

import numpy as np

from minutebook_indexing import NO_PASSAGE, Cue, Memory, Query, Scores, Unit

WHEN = 2
"""How much more it counts that a passage says when, if that is what the question asks."""

_ASKS_WHEN = re.compile(
    r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date)\b|\bhow many (?:days|weeks|months|years)\b"
    r"|什么时候|何时|哪一?天|多久",
    re.IGNORECASE,
)


class Personal(Unit):
    """Raises a turn about "I", and lowers one about "you".

    From -1 for a turn about "you" to 1 for one about "I": people tell of themselves, and only react to others.
    """

    def score(self, query: Query, memory: Memory) -> Scores:
        return memory.remember("personal", lambda: memory.columns.traits["personal"].astype(np.float32))


class Openings(Unit):
    """Raises the start of a message, and more the start of a session.

    1 for the start of a message, which says what the rest is about; 2 for the start of a session.
    """

    def score(self, query: Query, memory: Memory) -> Scores:
        columns = memory.columns
        return memory.remember(
            "openings", lambda: np.add(columns.opens, columns.previous == NO_PASSAGE, dtype=np.float32)
        )


class Events(Unit):
    """Raises a passage that says when something happened.

    A passage that says when something happened reports an event, and more surely if its date can be worked out.
    """

    def score(self, query: Query, memory: Memory) -> Scores:
        def events() -> Scores:
            return np.add(memory.columns.has(Cue.TIMED), memory.columns.has(Cue.RELATIVE_DATE), dtype=np.float32)

        return memory.remember("events", events) * np.float32(WHEN if _ASKS_WHEN.search(query.question) else 1)


class Standing(Unit):
    """Raises the user's tastes, limits and rules, for a question in the first person.

    1 for a user's taste, limit or rule, which bears on later requests that share none of its words.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        def standing() -> Scores:
            columns = memory.columns
            return np.array(columns.has(Cue.STANDING) & columns.traits["by_user"] & ~columns.in_trajectory, np.float32)

        return memory.remember("standing", standing) if query.is_first_person else None
