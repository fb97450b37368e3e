"""Reads back what cannot be rebuilt: a user's Adds as they were kept, their summaries, and the deletion records."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import groupby
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from minutebook_indexing.data.messages import ERASED, Image, Message, Note
from minutebook_server.errors import EpochChanged
from minutebook_server.store.database import Database
from minutebook_server.store.keys import id_text, key_of
from minutebook_server.store.schema import deletions, summaries
from minutebook_server.store.writes import Write

ROWS_A_PAGE = 500
NOTE_COLUMNS = "text, sources, producer, version, image, cites, replaces, enricher"
SMALL_BYTES = 50_000

_REQUESTS = f"""
    SELECT number, request_id, session_id, digest, received_at, enriched FROM requests
    WHERE user_key = %(user)s AND number > %(after)s ORDER BY number LIMIT {ROWS_A_PAGE}
"""
_OF_REQUEST = "WHERE user_key = %(user)s AND request = %(request)s ORDER BY position"
_MESSAGES = f"SELECT position, role, parts, time, utc_offset FROM messages {_OF_REQUEST}"
_NOTES = f"SELECT {NOTE_COLUMNS} FROM notes {_OF_REQUEST}"
_IN_PAGE = "user_key = %(user)s AND request > %(after)s AND request <= %(last)s"
_NOTED = f"SELECT DISTINCT request FROM notes WHERE {_IN_PAGE}"
# As an array, the inner query runs once. As a join on tables without statistics, it would run for each message.
_SMALL = f"""
    SELECT request, position, role, parts, time, utc_offset FROM messages WHERE {_IN_PAGE} AND request = ANY(ARRAY(
        SELECT request FROM messages WHERE {_IN_PAGE} GROUP BY request
        HAVING sum(octet_length(parts::text)) <= {SMALL_BYTES}
    )) ORDER BY request, position
"""
_IMAGE = "SELECT data, media_type FROM images WHERE user_key = %(user)s AND digest = %(digest)s"


@dataclass(frozen=True)
class KeptSummaries:
    """What a summariser made of one set of evidence."""

    user_id: str
    key: UUID
    notes: list[dict[str, object]]
    made_at: datetime


@dataclass(frozen=True)
class Deletion:
    id: UUID
    deleted_at: datetime
    cause: str
    counts: dict[str, int]


def writes_of(connection: Connection, user_id: str, first: int = 0) -> Iterator[Write]:
    """From the Add of that number, with only small ones held ahead. Call it in a snapshot, or check the epoch after."""
    user, after = key_of(user_id), first - 1
    while page := connection.exec_driver_sql(_REQUESTS, {"user": user, "after": after}).all():
        within = {"user": user, "after": after, "last": page[-1].number}
        noted = set(connection.exec_driver_sql(_NOTED, within).scalars())
        small = _small_requests(connection, within)
        for number, request_id, session_id, digest, received_at, enriched in page:
            rows = (
                small.pop(number, None)
                or connection.exec_driver_sql(_MESSAGES, {"user": user, "request": number}).all()
            )
            messages, notes = (
                _messages(connection, user, rows),
                _notes(connection, user, number) if number in noted else [],
            )
            ids = user_id, id_text(request_id), id_text(session_id)
            yield Write(*ids, digest, messages, notes, received_at, enriched or {})
        after = page[-1].number


def summaries_of(connection: Connection, user_id: str) -> list[KeptSummaries]:
    query = select(summaries.c.key, summaries.c.notes, summaries.c.made_at).where(
        summaries.c.user_key == key_of(user_id)
    )
    return [KeptSummaries(user_id, *row) for row in connection.execute(query.order_by(summaries.c.key))]


def restore_summaries(connection: Connection, kept: KeptSummaries) -> None:
    """Under the user's lock."""
    values = {"user_key": key_of(kept.user_id), "key": kept.key, "notes": kept.notes, "made_at": kept.made_at}
    connection.execute(insert(summaries).values(values).on_conflict_do_nothing())


def deletion_records(database: Database) -> list[Deletion]:
    """The oldest first."""
    with database.connect() as connection:
        rows = connection.execute(select(deletions).order_by(deletions.c.deleted_at, deletions.c.id))
        return [Deletion(*row) for row in rows]


def restore_deletion(connection: Connection, deletion: Deletion) -> None:
    connection.execute(insert(deletions).values(asdict(deletion)).on_conflict_do_nothing())


def _small_requests(connection: Connection, within: dict[str, Any]) -> dict[int, list[Sequence[Any]]]:
    """Their messages, in one statement. A round trip for each took a sixth of an upgrade."""
    rows = connection.exec_driver_sql(_SMALL, within).all()
    return {number: [row[1:] for row in its] for number, its in groupby(rows, lambda row: row[0])}


def _messages(connection: Connection, user: UUID, rows: Iterable[Sequence[Any]]) -> list[Message]:
    messages: list[Message] = []
    for position, *row in rows:
        messages += [*[ERASED] * (position - len(messages)), message_of(connection, user, *row)]
    return messages


def message_of(
    connection: Connection, user: UUID, role: str, parts: list[Any], time: int | None, utc_offset: int | None
) -> Message:
    """From its row, with its images."""

    def image(digest: str) -> Image:
        if stored := connection.exec_driver_sql(_IMAGE, {"user": user, "digest": bytes.fromhex(digest)}).first():
            return Image(*stored)
        raise EpochChanged

    return Message(role, tuple(it if isinstance(it, str) else image(it["image"]) for it in parts), time, "", utc_offset)


def _notes(connection: Connection, user: UUID, request: int) -> list[Note]:
    rows = connection.exec_driver_sql(_NOTES, {"user": user, "request": request})
    return list(map(note_of, rows))


def note_of(row: Sequence[Any]) -> Note:
    text, sources, producer, version, image, cites, replaces, enricher = row
    return Note(
        text, tuple(sources), producer, version, image, tuple(cites or ()), tuple(replaces or ()), enricher or ""
    )
