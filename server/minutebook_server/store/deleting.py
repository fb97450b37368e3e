"""Deletes a user whole, and keeps a record of each deletion and erasure."""

from dataclasses import asdict, dataclass
from datetime import datetime
from uuid import UUID, uuid4

from sqlalchemy import Connection, delete, func
from sqlalchemy.dialects.postgresql import insert

from minutebook_server.store.database import Database
from minutebook_server.store.schema import USER_TABLES, deletions, users

COUNTED = ("requests", "messages", "images", "notes", "passages")
ERASURE = "erase"
"""The cause in the record of a deletion of less than a user."""


@dataclass(frozen=True)
class Deletion:
    id: UUID
    deleted_at: datetime
    cause: str
    counts: dict[str, int]


def forget(database: Database, user: UUID, cause: str, idle_since: datetime | None = None) -> dict[str, int]:
    """Return how much was deleted. With `idle_since`, a user who has written since then is spared."""
    counts = dict.fromkeys(COUNTED, 0)
    lock = delete(users).where(users.c.user_key == user)
    with database.transaction() as connection:
        # Deleting the user's row takes its lock: an Add under way commits first and is swept below, or waits and
        # starts afresh. With no row there is nothing to sweep, and sweeping could tear a first Add.
        if not connection.execute(lock.where(users.c.written_at <= idle_since) if idle_since else lock).rowcount:
            return counts
        for table in USER_TABLES[1:]:
            deleted = connection.execute(delete(table).where(table.c.user_key == user)).rowcount
            if table.name in counts:
                counts[table.name] = deleted
        record(connection, cause, counts)
    return counts


def record(connection: Connection, cause: str, counts: dict[str, int]) -> None:
    connection.execute(insert(deletions).values(id=uuid4(), deleted_at=func.now(), cause=cause, counts=counts))


def restore_deletion(connection: Connection, deletion: Deletion) -> None:
    connection.execute(insert(deletions).values(asdict(deletion)).on_conflict_do_nothing())


def deletion_records(database: Database) -> list[Deletion]:
    """The oldest first."""
    rows = database.fetch("SELECT id, deleted_at, cause, counts FROM deletions ORDER BY deleted_at, id")
    return [Deletion(*row) for row in rows]


def count_deletions(database: Database) -> int:
    return int(database.fetch("SELECT count(*) FROM deletions")[0][0])
