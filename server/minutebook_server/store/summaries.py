"""Each user's summaries, kept so that a repeated search gives the same answer on any server."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb
from sqlalchemy import Connection

from minutebook_indexing.data.messages import Summary
from minutebook_server.store.database import Database, run
from minutebook_server.store.keys import key_of

KEPT_A_USER = 1000

_READ = "SELECT notes FROM summaries WHERE user_key = %(user)s AND key = %(key)s"
_ALL = "SELECT key, notes, made_at FROM summaries WHERE user_key = %(user)s ORDER BY key"
_LOCK_USER = "SELECT 1 FROM users WHERE user_key = %(user)s AND epoch = %(epoch)s FOR UPDATE"
# Of two searches that race, both get what the first one stored.
_KEEP = """
    INSERT INTO summaries (user_key, key, notes, made_at) VALUES (%(user)s, %(key)s, %(notes)s, %(at)s::timestamptz)
    ON CONFLICT (user_key, key) DO UPDATE SET notes = summaries.notes RETURNING notes
"""
_TRIM = f"""
    DELETE FROM summaries WHERE user_key = %(user)s
    AND key IN (SELECT key FROM summaries WHERE user_key = %(user)s ORDER BY made_at DESC OFFSET {KEPT_A_USER})
"""


@dataclass(frozen=True)
class KeptSummaries:
    """What a summariser made of one set of evidence."""

    user_id: str
    key: UUID
    notes: list[dict[str, object]]
    made_at: datetime


class Summaries(NamedTuple):
    reading: Database
    writing: Database
    user: UUID
    epoch: UUID

    def find(self, key: str) -> list[Summary] | None:
        found = self.reading.fetch(_READ, {"user": self.user, "key": key_of(key)})
        return _summaries(found[0][0]) if found else None

    def keep(self, key: str, made: Sequence[Summary]) -> list[Summary]:
        """Nothing is kept for a user who was deleted meanwhile."""
        notes = Jsonb([{"text": summary.text, "sources": summary.sources} for summary in made])
        values = {"user": self.user, "epoch": self.epoch, "key": key_of(key), "notes": notes, "at": "now"}
        with self.writing.transaction() as connection:
            if not run(connection, _LOCK_USER, values):
                return list(made)
            ((kept,),) = run(connection, _KEEP, values)
            run(connection, _TRIM, values)
        return _summaries(kept)


def summaries_of(connection: Connection, user_id: str) -> list[KeptSummaries]:
    return [KeptSummaries(user_id, *row) for row in run(connection, _ALL, {"user": key_of(user_id)})]


def restore_summaries(connection: Connection, it: KeptSummaries) -> None:
    """Under the user's lock."""
    run(connection, _KEEP, {"user": key_of(it.user_id), "key": it.key, "notes": Jsonb(it.notes), "at": it.made_at})


def _summaries(notes: list[dict[str, Any]]) -> list[Summary]:
    return [Summary(note["text"], tuple(note["sources"])) for note in notes]
