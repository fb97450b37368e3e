"""An Add's one transaction: lock the user, claim the request, and write everything."""

import json
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID, uuid4

import numpy as np
from numpy.typing import NDArray
from psycopg.types.json import Jsonb
from sqlalchemy import Connection

from minutebook_indexing.add.analyse import Batch, Entry
from minutebook_indexing.data.messages import Message, Note, places_kept
from minutebook_indexing.data.requests import Add
from minutebook_indexing.data.traits import pack_links
from minutebook_server.errors import IndexChanged
from minutebook_server.store import postings
from minutebook_server.store.database import run
from minutebook_server.store.keys import id_bytes, key_of

# The no-op update is what takes the lock on a row that exists.
_LOCK_USER = """
    INSERT INTO users (user_key, user_id, epoch, recipe, requests, messages, passages, vector_sum, written_at)
    VALUES (%(user)s, %(user_id)s, %(epoch)s, %(recipe)s, 0, 0, 0, '', '-infinity')
    ON CONFLICT (user_key) DO UPDATE SET requests = users.requests
    RETURNING epoch, recipe, requests, passages, vector_sum
"""
_DIGESTS = "SELECT digest FROM requests WHERE user_key = %(user)s AND request_key = %(request)s"
# No join: on tables that have no statistics yet, one would read all of the user's messages.
_KEPT = """
    SELECT count(*) FROM messages WHERE user_key = %(user)s AND request = (
        SELECT number FROM requests WHERE user_key = %(user)s AND request_key = %(request)s AND digest = %(digest)s
    )
"""
_CLAIM = """
    INSERT INTO requests (user_key, request_key, digest, number, request_id, session_id, received_at, enriched)
    VALUES (
        %(user)s, %(request)s, %(digest)s, %(number)s, %(request_id)s, %(session_id)s, %(at)s::timestamptz, %(enriched)s
    )
"""
_KEEP_IMAGE = """
    INSERT INTO images (user_key, digest, media_type, data) VALUES (%(user)s, %(digest)s, %(media_type)s, %(data)s)
    ON CONFLICT DO NOTHING
"""
_COUNT = """
    UPDATE users SET requests = requests + 1, messages = messages + %(messages)s, passages = %(passages)s,
        vector_sum = %(vector_sum)s, written_at = greatest(written_at, %(at)s::timestamptz)
    WHERE user_key = %(user)s
"""


class _Target(NamedTuple):
    """Binary COPY hands each value to its column's reader, so jsonb and halfvec travel as the bytes they expect."""

    table: str
    columns: str
    types: str


_MESSAGES = _Target(
    "messages",
    "user_key, request, position, role, time, utc_offset, parts, name",
    "uuid int4 int4 text int8 int2 bytea text",
)
_NOTES = _Target(
    "notes",
    "user_key, request, position, text, sources, producer, version, image, cites, replaces, enricher, kind, supersedes",
    "uuid int4 int4 text int4[] text text bytea text[] text[] text text text[]",
)
PASSAGES = _Target(
    "passages",
    "user_key, number, request, position, id, speaker, time, text, image, producer, context, traits, fingerprint,"
    " links, lead",
    "uuid int4 int4 int4 text text int8 text bytea text text[] bytea bytea bytea text",
)
VECTORS = _Target("vectors", "user_key, number, vector", "uuid int4 bytea")
_VECTOR_HEADER = struct.Struct(">HH")
_JSONB_VERSION = b"\1"


@dataclass(frozen=True)
class Write:
    """One Add, as it is kept."""

    user_id: str
    request_id: str
    session_id: str
    digest: bytes
    messages: Sequence[Message]
    """With `ERASED` in the place of each that was."""
    notes: Sequence[Note] = ()
    received_at: datetime | None = None
    """By default, when it is stored."""
    enriched: Mapping[str, str] = field(default_factory=dict)
    """The version of each enricher that has read it."""

    @cached_property
    def user(self) -> UUID:
        return key_of(self.user_id)

    @cached_property
    def request(self) -> UUID:
        return key_of(self.request_id)

    @property
    def kept(self) -> dict[int, Message]:
        """The messages that were not erased, by their places."""
        return {place: self.messages[place] for place in places_kept(self.messages)}

    @property
    def id(self) -> bytes:
        """What the ids of its passages derive from."""
        return self.request.bytes + self.digest

    def as_add(self, before: Sequence[Message] = ()) -> Add:
        return Add(self.id, self.session_id, self.messages, self.notes, before)


class Tally(NamedTuple):
    """Where a user's memory ends."""

    epoch: UUID
    recipe: UUID
    requests: int
    passages: int
    vector_sum: bytes


def known_digests(connection: Connection, write: Write) -> list[bytes]:
    """The payloads already stored under this request id."""
    return [digest for (digest,) in run(connection, _DIGESTS, {"user": write.user, "request": write.request})]


def was_erased(connection: Connection, write: Write) -> bool:
    """Whether any of the messages of a known Add are gone."""
    ((kept,),) = run(connection, _KEPT, {"user": write.user, "request": write.request, "digest": write.digest})
    return bool(kept < len(write.messages))


def lock_user(connection: Connection, user_id: str, recipe: UUID) -> Tally:
    """Makes the user if there is none. Until this transaction ends, nothing else writes to or deletes them."""
    values = {"user": key_of(user_id), "user_id": id_bytes(user_id), "epoch": uuid4(), "recipe": recipe}
    tally = Tally(*run(connection, _LOCK_USER, values)[0])
    if tally.recipe != recipe:
        raise IndexChanged
    return tally


def store(connection: Connection, write: Write, batches: Iterable[Batch], tally: Tally) -> None:
    """Write an Add that is not yet known, under `lock_user`."""
    user, number = write.user, tally.requests
    ids = {"request": write.request, "request_id": id_bytes(write.request_id), "session_id": id_bytes(write.session_id)}
    # Postgres reads "now" as the time of the transaction. Citus refuses now() inside a coalesce.
    common = {"user": user, "at": write.received_at or "now"}
    enriched = Jsonb(dict(write.enriched)) if write.enriched else None
    run(connection, _CLAIM, common | ids | {"digest": write.digest, "number": number, "enriched": enriched})
    if said := write.kept.items():
        rows = ((user, number, at, it.role, it.time, it.utc_offset, _parts(it), it.name or None) for at, it in said)
        copy_rows(connection, _MESSAGES, rows)
    for digest, image in {image.digest: image for message in write.messages for image in message.images}.items():
        values = {"user": user, "digest": digest, "media_type": image.media_type, "data": image.data}
        run(connection, _KEEP_IMAGE, values)
    copy_notes(connection, user, number, write.notes)
    for batch in batches:
        tally = extend_index(connection, user, [(number, batch)], tally)
    counts = {"messages": len(said), "passages": tally.passages, "vector_sum": tally.vector_sum}
    run(connection, _COUNT, common | counts)


def copy_notes(connection: Connection, user: UUID, request: int, notes: Sequence[Note], first: int = 0) -> None:
    if notes:
        copy_rows(connection, _NOTES, ((user, request, at, *_note(it)) for at, it in enumerate(notes, first)))


def extend_index(connection: Connection, user: UUID, numbered: Sequence[tuple[int, Batch]], tally: Tally) -> Tally:
    """Append passages, postings and vectors. Each batch has its request's number. The caller saves the new tally."""
    batches = [batch for _, batch in numbered]
    entries = [(request, entry) for request, batch in numbered for entry in batch.entries]
    if entries:
        copy_rows(connection, PASSAGES, (_passage(user, n, *it) for n, it in enumerate(entries, tally.passages)))
        postings.append(connection, user, tally.passages, batches)

    vector_sum, first, vectors = tally.vector_sum, tally.passages, []
    for batch in batches:  # one by one, so that the sum is rounded as it was Add by Add
        if embedded := {n: entry.vector for n, entry in enumerate(batch.entries, first) if entry.vector is not None}:
            halves = np.array(list(embedded.values()), ">f2")
            header = _VECTOR_HEADER.pack(halves.shape[1], 0)
            vectors += [(user, n, header + row.tobytes()) for n, row in zip(embedded, halves, strict=True)]
            vector_sum = summed(vector_sum, halves)
        first += len(batch.entries)
    if vectors:
        copy_rows(connection, VECTORS, vectors)
    return tally._replace(passages=first, vector_sum=vector_sum)


def halves_of(sent: bytes) -> NDArray[np.float16]:
    """A vector as Postgres sends it."""
    return np.frombuffer(sent, ">f2", offset=_VECTOR_HEADER.size)


def summed(vector_sum: bytes, halves: NDArray[np.float16]) -> bytes:
    """A user's sum, with the vectors of one more batch."""
    before = np.frombuffer(vector_sum, "<f4") if vector_sum else 0
    return bytes((halves.sum(axis=0, dtype="f4") + before).astype("<f4").tobytes())


def _note(it: Note) -> tuple[object, ...]:
    links = list(it.cites), list(it.replaces), it.enricher, it.kind, list(it.supersedes)
    return it.text, list(it.sources), it.producer, it.version, it.image, *links


def _passage(user: UUID, number: int, request: int, entry: Entry) -> tuple[object, ...]:
    it, links = entry.passage, pack_links(number, entry.links) if entry.links else None
    shown = it.id, it.speaker, it.time, it.text, it.image, it.producer, list(it.context) or None
    return user, number, request, entry.position, *shown, entry.traits, entry.fingerprint, links, it.lead or None


def _parts(message: Message) -> bytes:
    parts = [part if isinstance(part, str) else {"image": part.digest.hex()} for part in message.parts]
    return _JSONB_VERSION + json.dumps(parts, ensure_ascii=False).encode()


def copy_rows(connection: Connection, target: _Target, rows: Iterable[Sequence[Any]]) -> None:
    table, columns, types = target
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {table} ({columns}) FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(types.split())
        for row in rows:
            copy.write_row(row)
