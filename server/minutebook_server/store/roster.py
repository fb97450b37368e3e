"""Who is stored, and which of them a command is meant for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import Connection, func, select

from minutebook_server.store.database import Database, run
from minutebook_server.store.keys import id_bytes, id_text, key_of
from minutebook_server.store.schema import users


@dataclass(frozen=True)
class Selection:
    """A user is chosen who meets every condition that is given."""

    ids: Sequence[str] = ()
    prefix: str = ""
    idle_since: datetime | None = None


@dataclass(frozen=True)
class User:
    id: str
    key: UUID
    recipe: UUID
    requests: int
    messages: int
    passages: int
    written_at: datetime


def chosen_users(database: Database, selection: Selection) -> list[User]:
    """In the order of their ids."""
    columns = users.c["user_id", "user_key", "recipe", "requests", "messages", "passages", "written_at"]
    query = select(*columns).order_by(users.c.user_id)
    if selection.ids:
        query = query.where(users.c.user_key.in_([key_of(user_id) for user_id in selection.ids]))
    if prefix := id_bytes(selection.prefix):
        query = query.where(func.substr(users.c.user_id, 1, len(prefix)) == prefix)
    if selection.idle_since:
        query = query.where(users.c.written_at <= selection.idle_since)
    with database.connect() as connection:
        return [User(id_text(user_id), *rest) for user_id, *rest in connection.execute(query)]


def days_ago(database: Database, days: float) -> datetime:
    """By the database's clock, which is the one that dates the writes."""
    now: datetime = database.fetch("SELECT now()")[0][0]
    return now.astimezone(UTC) - timedelta(days)


def epochs_of(database: Database, keys: Sequence[UUID]) -> dict[UUID, UUID]:
    """Of those of the users who exist."""
    statement = "SELECT user_key, epoch FROM users WHERE user_key = ANY(%(keys)b::uuid[])"
    return dict(database.fetch(statement, {"keys": keys})) if keys else {}


def moment_of(connection: Connection, user: UUID) -> tuple[UUID | None, int]:
    """The user's epoch and count of Adds."""
    statement = "SELECT epoch, requests FROM users WHERE user_key = %(user)s"
    epoch, requests = next(iter(run(connection, statement, {"user": user})), (None, 0))
    return epoch, requests
