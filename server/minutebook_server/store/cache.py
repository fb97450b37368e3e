"""What a process keeps of users between searches, bounded in bytes.

A user's passages are only ever appended, so what was read at one count is still true at a later one in the same epoch.
"""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from uuid import UUID

from cachetools import Cache, TTLCache

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.columns import Columns
from minutebook_server.store.holdings import Holdings

KEPT_SECONDS = 3600
"""So that an idle server gives its memory back."""
REMEMBERED_SCORES = 32
# Generous: the records, the columns derived from them, and the remembered scores.
_BYTES_A_ROW = 290 + 4 * REMEMBERED_SCORES
_BYTES_A_USER = 10_000


@dataclass
class Resident:
    """One user at one count of passages. A very large one has no holdings."""

    epoch: UUID
    columns: Columns
    vector_count: int
    links: bytes = b""
    holdings: Holdings | None = None
    remembered: dict[Hashable, Scores] = field(default_factory=dict)

    def size(self) -> int:
        size = _BYTES_A_USER + _BYTES_A_ROW * len(self.columns) + 4 * len(self.links)
        return size + (self.holdings.size() if self.holdings else 0)


class UserCache:
    def __init__(self, max_bytes: int) -> None:
        self._users: TTLCache[UUID, tuple[Resident, int]] = TTLCache(max_bytes, KEPT_SECONDS, getsizeof=lambda v: v[1])
        self._lock = threading.Lock()

    def get(self, user: UUID) -> Resident | None:
        with self._lock:
            found = self._users.get(user)
        return None if found is None else found[0]

    def put(self, user: UUID, resident: Resident) -> None:
        with self._lock:
            # A search that began before the last Add may finish loading after one that began later.
            kept, _ = self._users.pop(user, (resident, 0))
            if kept.epoch != resident.epoch or len(kept.columns) <= len(resident.columns):
                kept = resident
            if (size := kept.size()) <= self._users.maxsize:
                self._users[user] = kept, size

    def drop(self, user: UUID) -> None:
        with self._lock:
            self._users.pop(user, None)

    def epochs(self) -> dict[UUID, UUID]:
        """Of each user who is held. It does not count as a use."""
        with self._lock, self._users.timer:
            return {user: Cache.__getitem__(self._users, user)[0].epoch for user in self._users}

    def expire(self) -> None:
        with self._lock:
            self._users.expire()
