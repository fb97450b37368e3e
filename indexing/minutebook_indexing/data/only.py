"""Keeps a search to a session, a speaker or a period."""

from dataclasses import dataclass

import numpy as np

from minutebook_indexing.data.arrays import Mask
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.traits import SPEAKER_BYTES, hashed
from minutebook_indexing.text.dates.calendar import DAY_MS
from minutebook_indexing.text.speakers import ROLES


@dataclass(frozen=True)
class Only:
    """A passage is shown if it meets every condition that is given."""

    session_id: str | None = None
    speaker: str | None = None
    """A label or a role, in any case."""
    since: int | None = None
    before: int | None = None
    """In Unix milliseconds. An undated passage is in no period."""

    def outside(self, columns: Columns) -> Mask:
        inside = np.ones(len(columns), bool)
        if self.session_id is not None:
            inside &= columns.traits["session"] == hashed(self.session_id)
        if self.speaker is not None:
            inside &= _spoken_by(self.speaker, columns)
        if self.since is not None:
            inside &= columns.day >= self.since / DAY_MS
        if self.before is not None:
            inside &= columns.day < self.before / DAY_MS
        return ~inside


def _spoken_by(speaker: str, columns: Columns) -> Mask:
    name = speaker.strip().rstrip(":：").encode()[:SPEAKER_BYTES].decode(errors="ignore").casefold()
    spoken: Mask = np.array([label.casefold() == name for label in columns.speakers])[columns.speaker]
    return spoken | (columns.traits["role"] == ROLES.index(name)) if name in ROLES else spoken
