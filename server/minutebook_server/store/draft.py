"""A user's index from one Add on, made with no transaction open, and then put in the place of the old one."""

from collections.abc import Iterable
from uuid import UUID, uuid4

from sqlalchemy import Connection, delete, update

from minutebook_indexing.add.analyse import BATCH_ENTRIES, BATCH_TERMS, Batch
from minutebook_indexing.add.spool import Spool
from minutebook_server.store import postings
from minutebook_server.store.schema import passages, users, vectors
from minutebook_server.store.writes import Tally, extend_index


class Draft:
    def __init__(self, recipe: UUID, requests: int = 0, passages: int = 0, vector_sum: bytes = b"") -> None:
        """The counts and the sum are of what stays as it is."""
        self._kept = Tally(uuid4(), recipe, requests, passages, vector_sum)
        self.requests = requests
        """The number of the next Add."""
        # Many Adds are stored together, since each would otherwise rewrite the postings of every common word.
        self._full: Spool[list[tuple[int, Batch]]] = Spool()
        self._filling: list[tuple[int, Batch]] = []
        self._entries = self._terms = 0

    def append(self, batches: Iterable[Batch]) -> None:
        """Those of the next Add."""
        for batch in batches:
            self._filling.append((self.requests, batch))
            self._entries += len(batch.entries)
            self._terms += len(batch.vocabulary)
            if self._entries >= BATCH_ENTRIES or self._terms >= BATCH_TERMS:
                self._full.extend([self._filling])
                self._filling, self._entries, self._terms = [], 0, 0
        self.requests += 1

    def replace(self, connection: Connection, user: UUID) -> None:
        """Under the user's lock. The new epoch outdates every process's cache."""
        tally = self._kept
        for table in (passages, vectors):
            connection.execute(delete(table).where(table.c.user_key == user, table.c.number >= tally.passages))
        postings.truncate(connection, user, tally.passages)
        for numbered in self._full:
            tally = extend_index(connection, user, numbered, tally)
        tally = extend_index(connection, user, self._filling, tally)._replace(requests=self.requests)
        connection.execute(update(users).where(users.c.user_key == user).values(tally._asdict()))
