"""What an enricher may read of a user's earlier Adds."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Row

from minutebook_indexing.add.pieces import CUT_CHARS, MOST_ADDS_BETWEEN, MOST_PIECES, unfinished
from minutebook_indexing.data.memory import Postings
from minutebook_indexing.data.messages import Image, Message, Note, message_id
from minutebook_indexing.search.bm25 import best_matches
from minutebook_indexing.text.terms import terms
from minutebook_server.store import postings
from minutebook_server.store.archive import NOTE_COLUMNS, note_of
from minutebook_server.store.database import Database, run
from minutebook_server.store.keys import id_bytes, key_of
from minutebook_server.store.listing import MESSAGE_ID
from minutebook_server.store.old_index import passages_before
from minutebook_server.store.roster import moment_of
from minutebook_server.store.snapshot import Snapshot

ALL_REQUESTS = 2**31 - 1
PASSAGES_AT_ONCE = 200

_MESSAGES = """
    SELECT role, parts, messages.time, utc_offset, name, request_key, digest, messages.position {more} FROM messages
    JOIN requests ON requests.user_key = messages.user_key AND requests.number = messages.request {join}
    WHERE messages.user_key = %(user)s AND messages.request < %(before)s
"""
_RECENT = f"{_MESSAGES.format(more='', join='')} ORDER BY request DESC, position DESC LIMIT %(limit)s"
_JOIN = """JOIN passages ON passages.user_key = messages.user_key
    AND passages.request = messages.request AND passages.position = messages.position"""
_HOLDING = f"{_MESSAGES.format(more=', passages.number', join=_JOIN)} AND passages.number = ANY(%(numbers)b::int[])"
# What is too large to be a piece is not fetched.
_SESSION_END = f"""
    SELECT role, name, CASE WHEN pg_column_size(parts) < {8 * CUT_CHARS} THEN parts END AS parts FROM messages
    JOIN requests ON requests.user_key = messages.user_key AND requests.number = messages.request
    WHERE messages.user_key = %(user)s AND session_id = %(session)s AND requests.number >= %(since)s
    AND requests.number < %(before)s
    ORDER BY requests.number DESC, position DESC LIMIT %(limit)s
"""
_NOTES_ON = f"""
    SELECT DISTINCT ON (producer, version) {NOTE_COLUMNS} FROM notes
    WHERE user_key = %(user)s AND image = %(image)s AND request < %(before)s
    ORDER BY producer, version, request, position
"""
_NOTES_OF = f"""
    SELECT {NOTE_COLUMNS}, request_key, digest FROM notes
    JOIN requests ON requests.user_key = notes.user_key AND number = request
    WHERE notes.user_key = %(user)s AND request < %(before)s AND enricher = %(enricher)s AND (
        cites && %(ids)b::text[]
        OR EXISTS (SELECT FROM unnest(sources) AS it (position) WHERE {MESSAGE_ID} = ANY(%(ids)b::text[]))
    ) ORDER BY request, notes.position
"""


class StoredHistory:
    """Holds a connection only while it reads, since an enricher goes on to wait for a model."""

    def __init__(
        self,
        database: Database,
        user_id: str,
        opened: Callable[[], Snapshot | None] = lambda: None,
        before: int = ALL_REQUESTS,
        outdated: Collection[str] = (),
        await_notes: Callable[[], object] = lambda: None,
    ) -> None:
        """For a stored Add, `before` is its number, and `outdated` the enrichers whose notes are being made anew."""
        self.user_id, self._database, self._user, self._before = user_id, database, key_of(user_id), before
        self._values = {"user": self._user, "before": before}
        self._opened, self._outdated, self._await_notes = opened, outdated, await_notes
        self.epochs: set[UUID] = set()
        """Whose history was read. If that user is deleted meanwhile, notes made from it must not be kept."""

    def recent(self, limit: int) -> list[Message]:
        with self._reading() as connection:
            rows = connection.exec_driver_sql(_RECENT, self._values | {"limit": max(limit, 0)}).all()
        return list(map(_message, reversed(rows)))

    def matching(self, text: str, limit: int) -> list[Message]:
        found: dict[str, Message] = {}
        with self._reading() as connection:
            count, seen = passages_before(connection, self._user, self._before), {}
            for term, entries in run(connection, postings.READ, self._values | {"terms": list({*terms(text)})}):
                holders, counts = postings.unpack(entries)
                seen[term] = Postings(holders[holders < count], counts[holders < count])
            ranked = best_matches(seen, count) if count else []
            while len(found) < limit and (numbers := ranked[:PASSAGES_AT_ONCE]):
                rows = connection.exec_driver_sql(_HOLDING, self._values | {"numbers": numbers})
                holding = {row.number: _message(row) for row in rows}
                found |= {holding[number].id: holding[number] for number in numbers if number in holding}
                del ranked[:PASSAGES_AT_ONCE]
        return list(found.values())[:limit]

    def notes_on(self, image: Image) -> list[Note]:
        with self._reading() as connection:
            rows = connection.exec_driver_sql(_NOTES_ON, self._values | {"image": image.digest}).all()
        return [note for note in map(note_of, rows) if note.enricher not in self._outdated]

    def notes_of(self, enricher: str, message_ids: Collection[str]) -> list[Note]:
        self._await_notes()
        with self._reading() as connection:
            rows = run(connection, _NOTES_OF, self._values | {"enricher": enricher, "ids": list(message_ids)})
        return [note_of(row).as_earlier(key.bytes + digest) for *row, key, digest in rows]

    def memory(self) -> Snapshot | None:
        if memory := self._opened():
            self.epochs.add(memory.epoch)
        return memory

    def unfinished(self, connection: Connection, session_id: str, number: int | None = None) -> list[Message]:
        """The pieces that the next Add, or the one of that number, may go on from. Nearly always there are none."""

        def read(limit: int) -> list[Message]:
            rows = reversed(run(connection, _SESSION_END, values | {"limit": limit}))
            return unfinished(
                [
                    Message(role, tuple(it if isinstance(it, str) else "" for it in parts or ()), name=name or "")
                    for role, name, parts in rows
                ]
            )

        epoch, requests = moment_of(connection, self._user)
        since = (requests if number is None else number) - MOST_ADDS_BETWEEN
        values = self._values | {"session": id_bytes(session_id), "since": since}
        if epoch is None or not read(1):
            return []
        self.epochs.add(epoch)
        values["since"] = 0
        return read(MOST_PIECES + 1)

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with self._database.transaction(snapshot=True) as connection:
            if epoch := moment_of(connection, self._user)[0]:
                self.epochs.add(epoch)
            yield connection


def _message(row: Row[*tuple[Any, ...]]) -> Message:
    texts = tuple(part for part in row.parts if isinstance(part, str))
    return Message(
        row.role,
        texts,
        row.time,
        message_id(row.request_key.bytes + row.digest, row.position),
        row.utc_offset,
        row.name or "",
    )
