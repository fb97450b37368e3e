"""Each user's summaries, kept so that a repeated search gives the same answer on any server."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from minutebook_indexing.data.messages import Summary
from minutebook_server.store.database import Database
from minutebook_server.store.keys import key_of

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


class Summaries(NamedTuple):
    reading: Database
    writing: Database
    user: UUID
    epoch: UUID

    def find(self, key: str) -> list[Summary] | None:
        with self.reading.connect() as connection:
            notes = connection.exec_driver_sql(_READ, {"user": self.user, "key": key_of(key)}).scalar()
        return None if notes is None else _summaries(notes)

    def keep(self, key: str, made: Sequence[Summary]) -> list[Summary]:
        """Nothing is kept for a user who was deleted meanwhile."""
        notes = Jsonb([{"text": summary.text, "sources": summary.sources} for summary in made])
        values = {"user": self.user, "epoch": self.epoch, "key": key_of(key), "notes": notes}
        with self.writing.transaction() as connection:
            if connection.exec_driver_sql(_LOCK_USER, values).first() is None:
                return list(made)
            kept = connection.exec_driver_sql(_KEEP, values).scalar_one()
            connection.exec_driver_sql(_TRIM, values)
        return _summaries(kept)


def _summaries(notes: list[dict[str, Any]]) -> list[Summary]:
    return [Summary(note["text"], tuple(note["sources"])) for note in notes]
