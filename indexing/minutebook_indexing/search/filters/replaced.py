"""What an enricher has judged obsolete."""

from collections.abc import Iterator

import numpy as np

from minutebook_indexing import Kind, Memory, Query, Scores, Unit, Withheld


class Replaced(Unit):
    """Withholds a message that a note replaces, and shows the note in its place. No built-in enricher makes one."""

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> Iterator[Withheld]:
        columns = memory.columns
        notes, messages, replaces = columns.links
        notes, messages = notes[replaces], messages[replaces]
        # Oldest first, so that a score passes down a chain of replacements to the last.
        for message in np.unique(messages).tolist():
            passages = columns.passages_of(message)
            said = passages[columns.kind[passages] != Kind.NOTE]
            yield Withheld(said, "a later note replaces it", instead=notes[messages == message])
