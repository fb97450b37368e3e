"""Time: the period that the query names."""

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.when import asked_days

LAG_DAYS = 7
"""People tell of an event after it. The signal fades to nothing over this many days."""
AFTER = 0.7
"""What it starts from on the next day, which has events of its own."""


class Dates(Unit):
    """Raises what was said in or about the period that the question names.

    It gives 1 for that period, and less for the week after it, since people tell of an event afterwards.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns
        if not (periods := asked_days(query, columns)):
            return None
        day = np.floor(columns.local_day)
        about_first, about_last = columns.traits["about"].T
        scores = np.zeros(len(columns), np.float32)
        for first, last in periods:
            said = np.where(day > last, AFTER * (1 - (day - last - 1) / LAG_DAYS), day >= first)
            # A passage about all of 2023 is not about one day of it.
            about = (
                (about_first <= last) & (about_last >= first) & (about_last - about_first <= last - first + LAG_DAYS)
            )
            np.maximum(scores, np.maximum(said, about), out=scores, casting="same_kind")
        return scores
