"""What the inspector lists: users, their sessions, and a session's messages as they were sent."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping

from minutebook_server.store.database import Database
from minutebook_server.store.keys import id_bytes

Rows = Sequence[RowMapping]

_USERS = """
    SELECT user_id, messages, passages FROM users WHERE position(%(part)s IN user_id) > 0
    AND user_id = coalesce(%(only)s, user_id) AND position(%(prefix)s IN user_id) = 1
    ORDER BY user_id = %(part)s DESC, written_at DESC, user_key OFFSET %(start)s LIMIT %(limit)s
"""
_MESSAGES = """
    messages JOIN requests ON requests.user_key = messages.user_key AND number = request
    WHERE messages.user_key = %(user)s
"""
_SESSIONS = f"""
    SELECT session_id, count(*) AS messages, min(time) AS time FROM {_MESSAGES}
    GROUP BY session_id ORDER BY min(number) OFFSET %(start)s LIMIT %(limit)s
"""
_SESSION = f"{_MESSAGES} AND session_id = %(session)s"
_PAGE = f"""
    SELECT request, position, role, time, parts, (
        SELECT coalesce(jsonb_agg(jsonb_build_object('producer', producer, 'text', text) ORDER BY notes.position), '[]')
        FROM notes WHERE notes.user_key = %(user)s AND notes.request = page.request
        AND page.position = (SELECT max(source) FROM unnest(sources) AS source)
    ) AS notes
    FROM (SELECT messages.* FROM {_SESSION} ORDER BY request, position OFFSET %(start)s LIMIT %(limit)s) AS page
    ORDER BY request, position
"""
_PLACE = "SELECT request, position FROM passages WHERE user_key = %(user)s AND id = %(passage)s"
_BEFORE = f"SELECT count(*) FROM {_SESSION} AND (request, position) < (%(request)s, %(position)s)"


def list_users(database: Database, part: str, only: str | None, prefix: str, start: int, limit: int) -> Rows:
    """Of those whom a key reaches, the ones whose id holds `part`: the very one first, then whoever wrote last."""
    reach = {"only": only and id_bytes(only), "prefix": id_bytes(prefix)}
    return _rows(database, _USERS, part=id_bytes(part), start=start, limit=limit, **reach)


def list_sessions(database: Database, user: UUID, start: int, limit: int) -> Rows:
    return _rows(database, _SESSIONS, user=user, start=start, limit=limit)


def list_messages(database: Database, user: UUID, session_id: str, start: int, limit: int) -> Rows:
    """A note comes with the last of its sources."""
    return _rows(database, _PAGE, user=user, session=id_bytes(session_id), start=start, limit=limit)


def place_of(database: Database, user: UUID, session_id: str, passage_id: str) -> int | None:
    """How many messages of its session come before the one that holds a passage."""
    with database.connect() as connection:
        found = connection.exec_driver_sql(_PLACE, {"user": user, "passage": passage_id}).first()
        if found is None:
            return None
        values = {"user": user, "session": id_bytes(session_id), **found._asdict()}
        return int(connection.exec_driver_sql(_BEFORE, values).scalar_one())


def _rows(database: Database, statement: str, **values: Any) -> Rows:
    with database.connect() as connection:
        return connection.exec_driver_sql(statement, values).mappings().all()
