"""Finds the messages that an erasure names, with all that rests on them, and removes them from what was sent.

An Add's row stays, with its id and digest, so that neither a late retry nor an old export brings its messages back.
"""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple
from uuid import UUID

from sqlalchemy import Connection

from minutebook_indexing.data.marks import Mark
from minutebook_indexing.data.messages import Note, message_id, storable
from minutebook_server.store.database import run
from minutebook_server.store.keys import id_bytes, id_text, key_of
from minutebook_server.store.listing import HEADS, MESSAGE_ID, Head, head_of
from minutebook_server.store.writes import copy_notes

Named = Literal["id", "request_id", "session_id"]

OPENING_CHARS = 200

_CONDITIONS = {
    # A blank message has no passage to find it by.
    "id": f"""
        {MESSAGE_ID} = %(name)s
        OR (request, position) IN (SELECT request, position FROM passages WHERE user_key = %(user)s AND id = %(name)s)
    """,
    "request_id": "request_key = %(name)s",
    "session_id": "session_id = %(name)s",
}
_OF_PASSAGES = (
    "SELECT number, request, position FROM passages WHERE user_key = %(user)s AND number = ANY(%(numbers)b::int[])"
)
_PLACED = "(request, position) IN (SELECT * FROM unnest(%(requests)b::int[], %(positions)b::int[]))"
_OPENINGS = f"""
    SELECT left(jsonb_path_query_first(parts, '$[*] ? (@.type() == "string")') #>> '{{}}', {OPENING_CHARS})
    FROM messages WHERE user_key = %(user)s AND {_PLACED} ORDER BY request, position
"""
_NOTES = """
    SELECT request, position, request_key, digest, sources, cites, replaces, enricher FROM notes
    JOIN requests ON requests.user_key = notes.user_key AND number = request
    WHERE notes.user_key = %(user)s AND request >= %(first)s
"""
_SHOWN = "SELECT jsonb_path_query(parts, '$[*].image') #>> '{}' FROM messages WHERE user_key = %(user)s AND "
_IMAGES_OF = _SHOWN + _PLACED
_IMAGES_OF_OTHERS = f"{_SHOWN} NOT {_PLACED}"
_WITH_MESSAGES = "SELECT DISTINCT request FROM messages WHERE user_key = %(user)s AND request >= %(first)s"
_SESSIONS = "SELECT number, session_id FROM requests WHERE user_key = %(user)s AND number >= %(first)s ORDER BY number"
_SUMMARIES = "SELECT count(*) FROM summaries WHERE user_key = %(user)s"

_DROP = f"DELETE FROM {{}} WHERE user_key = %(user)s AND {_PLACED}"
_DROP_IMAGES = "DELETE FROM images WHERE user_key = %(user)s AND digest = ANY(%(digests)b::bytea[])"
# Which summaries saw the messages cannot be told, since each is kept under a hash of its evidence.
_DROP_SUMMARIES = "DELETE FROM summaries WHERE user_key = %(user)s"
_UNREAD = "UPDATE requests SET enriched = enriched - %(enricher)s WHERE user_key = %(user)s AND number = %(number)s"
_EMPTIED = """
    UPDATE requests SET session_id = '' WHERE user_key = %(user)s AND number = ANY(%(requests)b::int[])
    AND NOT EXISTS (SELECT FROM messages WHERE user_key = %(user)s AND request = number)
"""
_NEXT_NOTE = "SELECT coalesce(max(position) + 1, 0) FROM notes WHERE user_key = %(user)s AND request = %(request)s"
_COUNT = "UPDATE users SET messages = messages - %(messages)s WHERE user_key = %(user)s"


class _Note(NamedTuple):
    request: int
    position: int
    enricher: str | None


@dataclass(frozen=True)
class Doomed:
    """All that goes, apart from the index."""

    messages: Sequence[Head] = ()
    notes: Sequence[_Note] = ()
    images: Sequence[bytes] = ()
    summaries: int = 0
    still_hidden: Sequence[Head] = ()
    """These stay. A request to forget that the erasure touches had covered them, and they are not shown again."""

    @property
    def counts(self) -> dict[str, int]:
        counts = {name: len(getattr(self, name)) for name in ("messages", "images", "notes")}
        return counts | {"summaries": self.summaries}


def messages_named(connection: Connection, user: UUID, by: Named, name: str) -> list[Head]:
    """In the order of arrival."""
    stored = {"id": storable(name), "request_id": key_of(name), "session_id": id_bytes(name)}[by]
    statement = f"{HEADS} AND ({_CONDITIONS[by]}) ORDER BY request, position"
    return list(map(head_of, run(connection, statement, {"user": user, "name": stored})))


def placed_marks(connection: Connection, user: UUID, marks: Sequence[Mark]) -> list[tuple[Head, Note]]:
    """Each as a note, with its message, in the order of arrival."""
    rows = run(connection, _OF_PASSAGES, {"user": user, "numbers": [mark.number for mark in marks]})
    places = {number: _Note(request, position, None) for number, request, position in rows}
    found = map(head_of, run(connection, f"{HEADS} AND {_PLACED}", _placed(user, places.values())))
    heads = {(head.request, head.position): head for head in found}
    placed = [(head := heads[places[mark.number][:2]], mark.as_note(head.position)) for mark in marks]
    return sorted(placed, key=lambda it: it[0][:2])


def keep_marks(connection: Connection, user: UUID, marks: Iterable[tuple[Head, Note]]) -> None:
    """Under the user's lock."""
    for head, note in marks:
        ((position,),) = run(connection, _NEXT_NOTE, {"user": user, "request": head.request})
        copy_notes(connection, user, head.request, [note], position)


def openings(connection: Connection, user: UUID, messages: Sequence[Head]) -> list[str]:
    return [text or "" for (text,) in run(connection, _OPENINGS, _placed(user, messages))]


def _rests_on(note: Note, write_id: bytes, ids: Set[str]) -> bool:
    """One that replaces a message is likely to quote it."""
    return not ids.isdisjoint([*(message_id(write_id, it) for it in note.sources), *note.cites, *note.replaces])


def doomed_with(connection: Connection, user: UUID, messages: Sequence[Head]) -> Doomed:
    if not messages:
        return Doomed()
    values, ids = _placed(user, messages), {message.id for message in messages}
    noted = run(connection, _NOTES, {"user": user, "first": messages[0].request})
    notes = [
        _Note(request, position, enricher)
        for request, position, key, digest, sources, cites, replaces, enricher in noted
        if _rests_on(Note("", sources, "", "", None, cites or (), replaces or ()), key.bytes + digest, ids)
    ]
    if images := set(run(connection, _IMAGES_OF, values)):
        images -= set(run(connection, _IMAGES_OF_OTHERS, values))
    ((summaries,),) = run(connection, _SUMMARIES, values)
    return Doomed(messages, notes, [bytes.fromhex(digest) for (digest,) in images], summaries)


def remove(connection: Connection, user: UUID, doomed: Doomed) -> None:
    """Under the user's lock. The caller replaces the index."""
    values = _placed(user, doomed.messages)
    run(connection, _DROP.format("messages"), values)
    run(connection, _DROP.format("notes"), _placed(user, doomed.notes))
    run(connection, _DROP_IMAGES, {"user": user, "digests": doomed.images})
    run(connection, _DROP_SUMMARIES, values)
    run(connection, _EMPTIED, values)
    run(connection, _COUNT, {"user": user, "messages": len(doomed.messages)})
    # So that `reindex --enrich` makes again what a lost note had of the messages that stay.
    for number, enricher in {(note.request, note.enricher) for note in doomed.notes if note.enricher}:
        run(connection, _UNREAD, {"user": user, "number": number, "enricher": enricher})


def adds_left(connection: Connection, user: UUID, first: int) -> dict[int, str]:
    """The session of each Add from that one on that still has a message, in order."""
    values = {"user": user, "first": first}
    left = {number for (number,) in run(connection, _WITH_MESSAGES, values)}
    return {number: id_text(session) for number, session in run(connection, _SESSIONS, values) if number in left}


def _placed(user: UUID, rows: Iterable[Head | _Note]) -> dict[str, Any]:
    places = [(row.request, row.position) for row in rows]
    return {"user": user, "requests": [it for it, _ in places], "positions": [it for _, it in places]}
