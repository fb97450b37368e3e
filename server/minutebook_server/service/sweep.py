"""Rids this process of what was deleted or erased through any other. No Search could show it, but it is in memory."""

from minutebook_indexing.models import retry_cache
from minutebook_server.store.cache import UserCache
from minutebook_server.store.database import Database
from minutebook_server.store.forgetting import count_deletions
from minutebook_server.store.roster import epochs_of

SWEEP_SECONDS = 3


class Sweeper:
    def __init__(self, database: Database, cache: UserCache) -> None:
        self._database, self._cache = database, cache
        self._deletions = 0

    def sweep(self) -> None:
        held = self._cache.epochs()
        stored = epochs_of(self._database, list(held))
        for user in held:
            if held[user] != stored.get(user):
                self._cache.drop(user)
        if (deletions := count_deletions(self._database)) != self._deletions:
            retry_cache.clear_all()  # It cannot tell whose each caption or vector is.
            self._deletions = deletions
