"""Tells whether another process uses the database, so that one version never rebuilds the index under another.

A lock would be session state, which a pooler does not keep. So each server and reindex notes the time once a second.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, exc

from minutebook_server.background import background
from minutebook_server.errors import DatabaseUnavailable
from minutebook_server.store.database import Database

BEAT_SECONDS = 1
SILENCE_SECONDS = 3
"""A process that has not been heard for this long has ended."""
_POLL_SECONDS = 0.05

_BEAT = """
    INSERT INTO heartbeat SELECT true, clock_timestamp() FROM index_record WHERE key = %(key)s
    ON CONFLICT (single) DO UPDATE SET at = excluded.at
"""
_CLEAR = "DELETE FROM heartbeat USING index_record WHERE key = %(key)s"
_LAST = "SELECT (SELECT at FROM heartbeat), clock_timestamp()"


class Pulse(NamedTuple):
    is_alive: bool
    last: datetime | None


@contextmanager
def beating(database: Database, recipe: UUID) -> Iterator[None]:
    """Only while the record names the recipe: a server that was overtaken keeps nobody out."""

    def send(statement: str) -> None:
        with suppress(DatabaseUnavailable, exc.DBAPIError), own.connect() as connection:
            connection.exec_driver_sql(statement, {"key": recipe})

    def keep_beating(stopping: threading.Event) -> None:
        while not stopping.wait(BEAT_SECONDS):
            send(_BEAT)
        send(_CLEAR)  # so that the next start need not wait out the silence

    with closing(database.another(1)) as own:
        send(_BEAT)
        with background("heartbeat", keep_beating, BEAT_SECONDS):
            yield


def beat(connection: Connection, recipe: UUID) -> None:
    connection.exec_driver_sql(_BEAT, {"key": recipe})


def listen(database: Database) -> Pulse:
    """Waits for the next beat, or until the last is old."""
    with database.connect() as connection:
        first, now = last_beat(connection)
        while first and (now - first).total_seconds() < SILENCE_SECONDS:
            time.sleep(_POLL_SECONDS)
            last, now = last_beat(connection)
            if last is None or last > first:
                return Pulse(last is not None, last)
        return Pulse(False, first)


def last_beat(connection: Connection) -> tuple[datetime | None, datetime]:
    """Its time, and the database's own."""
    last, now = connection.exec_driver_sql(_LAST).one()
    return last, now
