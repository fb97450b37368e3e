"""What an enricher has judged obsolete."""

from collections.abc import Iterator

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Together, Withheld
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.scales import best

DEPTH = 400
"""Below this rank nothing is shown, so the replaced messages there need not each pass on a score of their own."""


class Replaced(Unit):
    """Shows a superseded note with its successor, and withholds a message that a note replaces."""

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> Iterator[Withheld | Together]:
        columns = memory.columns
        near = set(columns.message[best(scores, DEPTH)].tolist()) if columns.successors else set()
        for older, later in columns.successors.items():
            if any(columns.message[it] in near for it in (older, *later)):
                said = [columns.source_of.get(it, it) for it in (older, *later)]
                yield Together([older, *later, *said], "a later note supersedes it")
        notes, messages, replaces = columns.links
        notes, messages = notes[replaces], messages[replaces]
        if not len(notes):
            return
        reason, is_said = "a later note replaces it", columns.kind != Kind.NOTE
        is_near = np.zeros(columns.message[-1] + 1, bool)
        is_near[columns.message[best(scores, DEPTH)]] = True
        # Oldest first, so that a score passes down a chain of replacements to the last.
        for holder, message in zip(columns.message[notes].tolist(), messages.tolist(), strict=True):
            if is_near[message]:
                is_near[holder] = True
        for message in np.unique(messages[is_near[messages]]).tolist():
            passages = columns.passages_of(message)
            yield Withheld(passages[is_said[passages]], reason, instead=notes[messages == message])
        far = ~is_near[messages]
        last = notes[far & ~np.isin(columns.message[notes], messages)]
        yield Withheld(np.flatnonzero(np.isin(columns.message, messages[far]) & is_said), reason, instead=last)
