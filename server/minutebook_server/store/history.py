"""What an enricher may read of a user's earlier Adds."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import Row

from minutebook_indexing.data.messages import Image, Message, Note
from minutebook_server.store.database import Database

_EPOCH = "SELECT epoch FROM users WHERE user_key = %(user)s"
_RECENT = """
    SELECT role, parts, time FROM messages WHERE user_key = %(user)s
    ORDER BY request DESC, position DESC LIMIT %(limit)s
"""
_NOTES_ON = """
    SELECT DISTINCT ON (producer, version) text, sources, producer, version FROM notes
    WHERE user_key = %(user)s AND image = %(image)s ORDER BY producer, version, request, position
"""


class StoredHistory:
    """Holds a connection only while it reads, since an enricher goes on to wait for a model."""

    def __init__(self, database: Database, user: UUID) -> None:
        self._database = database
        self._user = user
        self.epochs: set[UUID] = set()
        """Whose history was read. If that user is deleted meanwhile, notes made from it must not be kept."""

    def recent(self, limit: int) -> list[Message]:
        rows = self._read(_RECENT, limit=max(limit, 0))
        return [Message(role, tuple(p for p in parts if isinstance(p, str)), time) for role, parts, time in rows[::-1]]

    def notes_on(self, image: Image) -> list[Note]:
        rows = self._read(_NOTES_ON, image=image.digest)
        return [
            Note(text, tuple(sources), producer, version, image.digest) for text, sources, producer, version in rows
        ]

    def _read(self, statement: str, **values: object) -> Sequence[Row[*tuple[Any, ...]]]:
        with self._database.transaction(snapshot=True) as connection:
            self.epochs.update(connection.exec_driver_sql(_EPOCH, {"user": self._user}).scalars())
            return connection.exec_driver_sql(statement, {"user": self._user, **values}).all()
