"""What the inspector lists: users, their sessions, and a session's messages as they were sent."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from sqlalchemy import RowMapping

from minutebook_indexing.data.messages import storable
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.traits import TRAITS
from minutebook_server.store.database import Database
from minutebook_server.store.keys import id_bytes, key_of
from minutebook_server.store.listing import MESSAGE_ID, MESSAGES

Rows = Sequence[RowMapping]

_USERS = """
    SELECT user_id, messages, passages FROM users WHERE encode(user_id, 'hex') ~ %(pattern)s
    AND user_id = coalesce(%(only)s, user_id) AND position(%(prefix)s IN user_id) = 1
    ORDER BY user_id = %(part)s DESC, written_at DESC, user_key OFFSET %(start)s LIMIT %(limit)s
"""
_SESSIONS = f"""
    SELECT session_id, count(*) AS messages, min(time) AS time FROM {MESSAGES}
    GROUP BY session_id ORDER BY max(number) DESC OFFSET %(start)s LIMIT %(limit)s
"""
_SESSION = f"{MESSAGES} AND session_id = %(session)s"
# A result numbers the messages that have a passage, across all the user's sessions.
_NUMBERED = """
    SELECT request, position, row_number() OVER (ORDER BY request, position) AS number
    FROM passages WHERE user_key = %(user)s GROUP BY request, position
"""
_PAGE = f"""
    SELECT request, position, number, request_key, digest, request_id, role, time, utc_offset, name, parts, (
        SELECT coalesce(jsonb_agg(jsonb_build_object('producer', producer, 'text', text) ORDER BY notes.position), '[]')
        FROM notes WHERE notes.user_key = %(user)s AND notes.request = page.request
        AND page.position = (SELECT max(source) FROM unnest(sources) AS source)
    ) AS notes
    FROM (
        SELECT messages.*, request_key, digest, request_id FROM {MESSAGES} AND {{which}}
        ORDER BY request, position OFFSET %(start)s LIMIT %(limit)s
    ) AS page LEFT JOIN ({_NUMBERED}) AS numbered USING (request, position)
    ORDER BY request, position
"""
_OF_SESSION = _PAGE.format(which="session_id = %(session)s")
_NAMED = _PAGE.format(which=f"request_key = ANY(%(keys)s::uuid[]) AND {MESSAGE_ID} = ANY(%(ids)s::text[])")
_PASSAGE = """
    SELECT request, position, text
    FROM passages JOIN requests ON requests.user_key = passages.user_key AND requests.number = request
    WHERE passages.user_key = %(user)s AND id = %(passage)s AND session_id = %(session)s
"""
_BEFORE = f"SELECT count(*) FROM {_SESSION} AND (request, position) < (%(request)s, %(position)s)"
_MESSAGE = f"""
    SELECT role, parts FROM {MESSAGES} AND request_key = %(key)s AND digest = %(digest)s AND position = %(position)s
"""
_TRAITS = "SELECT number, traits FROM passages WHERE user_key = %(user)s AND number = ANY(%(numbers)s::integer[])"


class Place(NamedTuple):
    """Where a passage is."""

    before: int
    """How many messages of its session come before the one that holds it."""
    text: str


def list_users(database: Database, part: str, only: str | None, prefix: str, start: int, limit: int) -> Rows:
    """Of those whom a key reaches, the ones whose id holds `part` in any case: the very one, then who wrote last."""
    reach = {"only": only and id_bytes(only), "prefix": id_bytes(prefix)}
    return _rows(database, _USERS, part=id_bytes(part), pattern=_in_any_case(part), start=start, limit=limit, **reach)


def list_sessions(database: Database, user: UUID, start: int, limit: int) -> Rows:
    """The last to be written comes first."""
    return _rows(database, _SESSIONS, user=user, start=start, limit=limit)


def list_messages(database: Database, user: UUID, session_id: str, start: int, limit: int) -> Rows:
    """A note comes with the last of its sources."""
    return _rows(database, _OF_SESSION, user=user, session=id_bytes(session_id), start=start, limit=limit)


def named_messages(database: Database, user: UUID, request_ids: Mapping[str, str]) -> Rows:
    """Given, by each message's id, the id of its Add, which has an index."""
    names = {"ids": list(map(storable, request_ids)), "keys": list(map(key_of, request_ids.values()))}
    return _rows(database, _NAMED, user=user, start=0, limit=len(request_ids), **names)


def read_message(database: Database, user: UUID, write_id: bytes, position: int) -> RowMapping | None:
    key, digest = UUID(bytes=write_id[:16]), write_id[16:]
    return next(iter(_rows(database, _MESSAGE, user=user, key=key, digest=digest, position=position)), None)


def place_of(database: Database, user: UUID, session_id: str, passage_id: str) -> Place | None:
    values = {"user": user, "session": id_bytes(session_id), "passage": passage_id}
    with database.connect() as connection:
        if (found := connection.exec_driver_sql(_PASSAGE, values).first()) is None:
            return None
        return Place(connection.exec_driver_sql(_BEFORE, values | found._asdict()).scalar_one(), found.text)


def of_tools(database: Database, user: UUID, numbers: list[int]) -> set[int]:
    """Those of some passages that are part of a call to a tool, or of its result."""
    rows = _rows(database, _TRAITS, user=user, numbers=numbers)
    kinds = {row["number"]: np.frombuffer(row["traits"], TRAITS)["kind"][0] for row in rows}
    return {number for number, kind in kinds.items() if kind in (Kind.TOOL_USE, Kind.TOOL_RESULT)}


def _in_any_case(part: str) -> str:
    """A pattern for an id in hex. Postgres cannot lower an id, which may hold bytes that no text can."""
    cases = ({char, char.lower(), char.upper()} for char in part)
    return "^(?:..)*" + "".join(f"(?:{'|'.join(id_bytes(one).hex() for one in each)})" for each in cases)


def _rows(database: Database, statement: str, **values: Any) -> Rows:
    with database.connect() as connection:
        return connection.exec_driver_sql(statement, values).mappings().all()
