"""A user's whole index, made with no transaction open, and then put in the place of the old one."""

from collections.abc import Iterable
from uuid import UUID, uuid4

from sqlalchemy import Connection, delete, update

from minutebook_indexing.add.analyse import BATCH_ENTRIES, BATCH_TERMS, Batch
from minutebook_indexing.add.spool import Spool
from minutebook_server.store.schema import passages, postings, users, vectors
from minutebook_server.store.writes import Tally, extend_index


class Draft:
    def __init__(self, recipe: UUID) -> None:
        self._recipe, self._requests = recipe, 0
        # Many Adds are stored together, since each would otherwise rewrite the postings of every common word.
        self._full: Spool[list[tuple[int, Batch]]] = Spool()
        self._filling: list[tuple[int, Batch]] = []
        self._entries = self._terms = 0

    def append(self, batches: Iterable[Batch]) -> None:
        """Those of the next Add."""
        for batch in batches:
            self._filling.append((self._requests, batch))
            self._entries += len(batch.entries)
            self._terms += len(batch.vocabulary)
            if self._entries >= BATCH_ENTRIES or self._terms >= BATCH_TERMS:
                self._full.extend([self._filling])
                self._filling, self._entries, self._terms = [], 0, 0
        self._requests += 1

    def replace(self, connection: Connection, user: UUID) -> None:
        """Under the user's lock. The new epoch outdates every process's cache."""
        tally = Tally(uuid4(), self._recipe, self._requests, 0, b"")
        for table in (passages, vectors, postings):
            connection.execute(delete(table).where(table.c.user_key == user))
        for numbered in self._full:
            tally = extend_index(connection, user, numbered, tally)
        tally = extend_index(connection, user, self._filling, tally)
        connection.execute(update(users).where(users.c.user_key == user).values(tally._asdict()))
