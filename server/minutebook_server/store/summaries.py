"""Each user's summaries, kept so that a repeated search gives the same answer on any server."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from psycopg.types.json import Jsonb

from minutebook_indexing.data.messages import Summary
from minutebook_server.store.database import Database

KEPT_A_USER = 1000

_READ = "SELECT notes FROM summaries WHERE user_key = %(user)s AND key = %(key)s"
_LOCK_USER = "SELECT 1 FROM users WHERE user_key = %(user)s AND epoch = %(epoch)s FOR UPDATE"
# Of two searches that race, both get what the first one stored.
_KEEP = """
    INSERT INTO summaries (user_key, key, notes, made_at) VALUES (%(user)s, %(key)s, %(notes)s, now())
    ON CONFLICT (user_key, key) DO UPDATE SET notes = summaries.notes RETURNING notes
"""
_TRIM = f"""
    DELETE FROM summaries WHERE user_key = %(user)s
    AND key IN (SELECT key FROM summaries WHERE user_key = %(user)s ORDER BY made_at DESC OFFSET {KEPT_A_USER})
"""


def kept_summaries(database: Database, user: UUID, key: UUID) -> list[Summary] | None:
    with database.connect() as connection:
        notes = connection.exec_driver_sql(_READ, {"user": user, "key": key}).scalar()
    return None if notes is None else _summaries(notes)


def keep_summaries(database: Database, user: UUID, epoch: UUID, key: UUID, made: Sequence[Summary]) -> list[Summary]:
    """Return the summaries now kept under the key. Nothing is kept for a user who was deleted meanwhile."""
    notes = [{"text": summary.text, "sources": summary.sources} for summary in made]
    with database.transaction() as connection:
        if connection.exec_driver_sql(_LOCK_USER, {"user": user, "epoch": epoch}).first() is None:
            return list(made)
        kept = connection.exec_driver_sql(_KEEP, {"user": user, "key": key, "notes": Jsonb(notes)}).scalar_one()
        connection.exec_driver_sql(_TRIM, {"user": user})
    return _summaries(kept)


def _summaries(notes: list[dict[str, Any]]) -> list[Summary]:
    return [Summary(note["text"], tuple(note["sources"])) for note in notes]
