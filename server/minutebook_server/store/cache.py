"""What a process keeps of users between searches, bounded in bytes.

A user's passages are only ever appended, so what was read at one count is still true at a later one in the same epoch.
"""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from uuid import UUID

from cachetools import TTLCache

from minutebook_indexing.data.arrays import Scores, Vectors
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.passages import Passage

KEPT_SECONDS = 3600
"""So that a user who was deleted through another process leaves this one's memory too."""
REMEMBERED_SCORES = 32
# Generous: the records, the columns derived from them, and the remembered scores.
_BYTES_A_ROW = 290 + 4 * REMEMBERED_SCORES
_BYTES_A_PASSAGE = 400
_BYTES_A_CHARACTER = 2
_BYTES_A_USER = 10_000


@dataclass
class Resident:
    """One user at one count of passages. Only a small user has their passages and vectors here."""

    epoch: UUID
    columns: Columns
    vector_count: int
    links: bytes = b""
    passages: list[Passage] | None = None
    vectors: Vectors | None = None
    remembered: dict[Hashable, Scores] = field(default_factory=dict)

    def size(self) -> int:
        size = _BYTES_A_USER + _BYTES_A_ROW * len(self.columns) + (0 if self.vectors is None else self.vectors.nbytes)
        characters = sum(len(it.text) + len(it.lead) + sum(map(len, it.context)) for it in self.passages or ())
        return (
            size + 4 * len(self.links) + _BYTES_A_PASSAGE * len(self.passages or ()) + _BYTES_A_CHARACTER * characters
        )


class UserCache:
    def __init__(self, max_bytes: int) -> None:
        self._users: TTLCache[UUID, tuple[Resident, int]] = TTLCache(max_bytes, KEPT_SECONDS, getsizeof=lambda v: v[1])
        self._lock = threading.Lock()

    def get(self, user: UUID) -> Resident | None:
        with self._lock:
            found = self._users.get(user)
        return None if found is None else found[0]

    def put(self, user: UUID, resident: Resident) -> None:
        if (size := resident.size()) <= self._users.maxsize:
            with self._lock:
                # A search that began before the last Add may finish loading after one that began later.
                kept, _ = self._users.get(user, (resident, size))
                if kept.epoch != resident.epoch or len(kept.columns) <= len(resident.columns):
                    self._users[user] = resident, size

    def drop(self, user: UUID) -> None:
        with self._lock:
            self._users.pop(user, None)

    def expire(self) -> None:
        with self._lock:
            self._users.expire()
