"""Reads back what was sent: a user's Adds as they were kept, with their notes and images."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any
from uuid import UUID

from sqlalchemy import Connection

from minutebook_indexing.data.messages import ERASED, Image, Message, Note
from minutebook_server.errors import EpochChanged
from minutebook_server.store.database import Database, run
from minutebook_server.store.keys import id_text, key_of
from minutebook_server.store.writes import Write

ROWS_A_PAGE = 500
NOTE_COLUMNS = "text, sources, producer, version, image, cites, replaces, enricher, kind, supersedes"
SMALL_BYTES = 50_000

_REQUESTS = f"""
    SELECT number, request_id, session_id, digest, received_at, enriched FROM requests
    WHERE user_key = %(user)s AND number > %(after)s AND number < %(end)s ORDER BY number LIMIT {ROWS_A_PAGE}
"""
_OF_REQUEST = "WHERE user_key = %(user)s AND request = %(request)s ORDER BY position"
_MESSAGES = f"SELECT request, position, role, parts, time, utc_offset, name FROM messages {_OF_REQUEST}"
_NOTES = f"SELECT {NOTE_COLUMNS} FROM notes {_OF_REQUEST}"
_IN_PAGE = "user_key = %(user)s AND request > %(after)s AND request <= %(last)s"
_NOTED = f"SELECT DISTINCT request FROM notes WHERE {_IN_PAGE}"
# As an array, the inner query runs once. As a join on tables without statistics, it would run for each message.
_SMALL = f"""
    SELECT request, position, role, parts, time, utc_offset, name FROM messages
    WHERE {_IN_PAGE} AND request = ANY(ARRAY(
        SELECT request FROM messages WHERE {_IN_PAGE} GROUP BY request
        HAVING sum(octet_length(parts::text)) <= {SMALL_BYTES}
    )) ORDER BY request, position
"""
_IMAGE = "SELECT data, media_type FROM images WHERE user_key = %(user)s AND digest = %(digest)s"
_SIZES = "SELECT digest, octet_length(data) FROM images WHERE user_key = %(user)s AND digest = ANY(%(digests)s)"


def writes_of(connection: Connection, user_id: str, first: int = 0, end: int = 2**31 - 1) -> Iterator[Write]:
    """The Adds between those numbers, with only small ones held ahead. Call it in a snapshot, or check the epoch."""
    user, after = key_of(user_id), first - 1
    while page := run(connection, _REQUESTS, {"user": user, "after": after, "end": end}):
        within = {"user": user, "after": after, "last": page[-1][0]}
        noted = {number for (number,) in run(connection, _NOTED, within)}
        # In one statement, since a round trip for each Add took a sixth of an upgrade.
        small = {number: list(rows) for number, rows in groupby(run(connection, _SMALL, within), itemgetter(0))}
        for number, request_id, session_id, digest, received_at, enriched in page:
            own = {"user": user, "request": number}
            messages: list[Message] = []
            for _, position, *row in small.pop(number, None) or run(connection, _MESSAGES, own):
                messages += [*[ERASED] * (position - len(messages)), message_of(connection, user, *row)]
            notes = list(map(note_of, run(connection, _NOTES, own))) if number in noted else []
            ids = user_id, id_text(request_id), id_text(session_id)
            yield Write(*ids, digest, messages, notes, received_at, enriched or {})
        after = page[-1][0]


def message_of(
    connection: Connection,
    user: UUID,
    role: str,
    parts: list[Any],
    time: int | None,
    offset: int | None,
    name: str | None,
) -> Message:
    """From its row, with its images."""

    def image(digest: str) -> Image:
        if stored := run(connection, _IMAGE, {"user": user, "digest": bytes.fromhex(digest)}):
            return Image(*stored[0])
        raise EpochChanged

    whole = tuple(it if isinstance(it, str) else image(it["image"]) for it in parts)
    return Message(role, whole, time, utc_offset=offset, name=name or "")


def note_of(row: Sequence[Any]) -> Note:
    text, sources, producer, version, image, cites, replaces, enricher, kind, supersedes = row
    links = tuple(cites or ()), tuple(replaces or ()), enricher or "", kind or "", tuple(supersedes or ())
    return Note(text, tuple(sources), producer, version, image, *links)


def image_sizes(database: Database, user: UUID, digests: Sequence[bytes]) -> dict[bytes, int]:
    return dict(database.fetch(_SIZES, {"user": user, "digests": list(digests)}))


def load_image(database: Database, user: UUID, digest: bytes) -> Image | None:
    stored = database.fetch(_IMAGE, {"user": user, "digest": digest})
    return Image(*stored[0]) if stored else None
