"""A user's sessions and messages, a page at a time. A page starts after a place, so later writes shift nothing."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from minutebook_indexing.data.messages import Message, message_id
from minutebook_server.store.archive import message_of
from minutebook_server.store.database import run
from minutebook_server.store.keys import id_bytes, id_text, key_of

Place = tuple[int, int]
"""The number of an Add, and a position in it."""

SMALL_BYTES = 4000
"""A message stored in no more than this comes with its page. Any other is read when its turn comes."""

MESSAGES = """
    messages JOIN requests ON requests.user_key = messages.user_key AND number = request
    WHERE messages.user_key = %(user)s
"""
MESSAGE_ID = "left(encode(sha256(uuid_send(request_key) || digest || ('message ' || position)::bytea), 'hex'), 16)"
"""As `message_id` makes it. No column holds it."""
_HEAD = "request, position, request_key, digest, request_id, session_id, role, time"
HEADS = f"SELECT {_HEAD} FROM {MESSAGES}"
_SESSIONS = f"""
    SELECT min(request), session_id, count(*), min(time), max(time) FROM {MESSAGES}
    GROUP BY session_id HAVING min(request) {{}} %(request)s ORDER BY 1 {{}} LIMIT %(limit)s
"""
_PAGE = f"""
    SELECT {_HEAD}, utc_offset, name, CASE WHEN pg_column_size(parts) <= {SMALL_BYTES} THEN parts END FROM {MESSAGES}
    AND session_id = coalesce(%(session)s, session_id) AND (request, position) {{0}} (%(request)s, %(position)s)
    ORDER BY request {{1}}, position {{1}} LIMIT %(limit)s
"""
_PARTS = "SELECT parts FROM messages WHERE user_key = %(user)s AND request = %(request)s AND position = %(position)s"


class Page(NamedTuple):
    user_id: str
    session_id: str | None
    after: Place | None
    limit: int
    newest_first: bool


class Session(NamedTuple):
    request: int
    """The number of its first Add."""
    session_id: str
    messages: int
    first_time: int | None
    last_time: int | None


class Head(NamedTuple):
    """A stored message, without its content."""

    request: int
    position: int
    id: str
    request_id: str
    session_id: str
    role: str
    time: int | None


def head_of(row: Sequence[Any]) -> Head:
    request, position, key, digest, request_id, session_id, role, time = row
    own = message_id(key.bytes + digest, position)
    return Head(request, position, own, id_text(request_id), id_text(session_id), role, time)


def sessions(connection: Connection, page: Page) -> list[Session]:
    """By when they began to arrive."""
    return [Session(first, id_text(name), *rest) for first, name, *rest in _rows(connection, _SESSIONS, page)]


def messages(connection: Connection, page: Page) -> Iterator[tuple[Head, Message]]:
    """Call it in a snapshot."""
    user = key_of(page.user_id)
    for *row, offset, name, parts in _rows(connection, _PAGE, page):
        head = head_of(row)
        if parts is None:
            ((parts,),) = run(connection, _PARTS, {"user": user, "request": head.request, "position": head.position})
        yield head, message_of(connection, user, head.role, parts, head.time, offset, name)


def _rows(connection: Connection, statement: str, page: Page) -> Sequence[Any]:
    """With one more than the page holds, if there is one, which tells that another page follows."""
    beyond, order, start = ("<", "DESC", 2**31 - 1) if page.newest_first else (">", "ASC", -1)
    request, position = page.after or (start, 0)
    whose = {"user": key_of(page.user_id), "session": None if page.session_id is None else id_bytes(page.session_id)}
    where = {"request": request, "position": position, "limit": page.limit + 1}
    return run(connection, statement.format(beyond, order), whose | where)
