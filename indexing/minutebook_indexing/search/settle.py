"""Before an erasure, finds what the requests to forget that it touches have covered, so that this can be kept."""

from collections.abc import Collection

import numpy as np

from minutebook_indexing.data.marks import HIDDEN, SETTLED, Mark
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Withheld
from minutebook_indexing.search.filters.forgotten import Forgetting
from minutebook_indexing.text.cues import Cue


def marks_for(query: Query, memory: Memory, message_ids: Collection[str]) -> list[Mark]:
    """For the messages that stay. It does not ask whether the profile has the filter, since a later one may."""
    columns = memory.columns
    is_erased = np.isin(columns.traits["message_id"], np.array([int(it, 16) for it in message_ids], np.uint64))
    asking = np.flatnonzero(columns.has(Cue.FORGETS))
    covered = Forgetting(query, memory, asking).covered
    touched = [request for request, numbers in covered.items() if is_erased[[request, *numbers]].any()]
    # A request that stays is settled with its whole message, and so are the others in that message.
    touched = asking[np.isin(columns.message[asking], columns.message[touched])].tolist()
    marks = [Mark(number, SETTLED) for number in touched]
    for verdict in Forgetting(query, memory, np.array(touched, np.intp)).verdicts:
        if isinstance(verdict, Withheld):
            for number, passage in zip(verdict.passages, memory.passages(list(verdict.passages)), strict=True):
                image = passage.image if columns.kind[number] == Kind.IMAGE else None
                if passage.image or not passage.producer:  # Another note may quote a message that is erased.
                    marks.append(Mark(int(number), HIDDEN, verdict.text or passage.text, image))
    return [mark for mark in dict.fromkeys(marks) if not is_erased[mark.number]]
