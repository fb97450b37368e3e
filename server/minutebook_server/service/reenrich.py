"""Has new and changed enrichers read the stored Adds, each with the history that it had when it arrived."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from threading import Condition

from minutebook_indexing.add.enrich import enrich
from minutebook_server.service.indexer import Indexer, Progress
from minutebook_server.store import rebuilding
from minutebook_server.store.archive import writes_of
from minutebook_server.store.cache import UserCache
from minutebook_server.store.database import Database
from minutebook_server.store.history import StoredHistory
from minutebook_server.store.keys import key_of
from minutebook_server.store.roster import Selection, chosen_users
from minutebook_server.store.snapshot import Snapshot, open_memory
from minutebook_server.store.writes import Write


def reenrich(database: Database, indexer: Indexer, tell: Callable[[str], object]) -> None:
    """The index must be up to date, for `History.matching`. The users whose notes change are left to rebuild."""
    users = chosen_users(database, Selection())
    with closing(Progress(sum(user.messages for user in users), "enriched", tell)) as progress:
        for user in users:
            # The index stays as it is until all are done, though the user is marked to be rebuilt.
            memory = open_memory(database, UserCache(0), key_of(user.id), indexer.key)
            with database.connect() as connection, closing(_Turns()) as turns:
                stored = enumerate(writes_of(connection, user.id))
                jobs = (partial(_enriched, database, indexer, memory, turns, *it) for it in stored)
                for old, new in indexer.in_order(jobs):
                    if new != old:
                        rebuilding.replace_notes(database, indexer.recipe, new, new.notes != old.notes)
                    turns.count_stored()
                    progress.count(old)


class _Turns:
    """Adds are enriched side by side, but one that reads earlier notes waits until those are stored."""

    def __init__(self) -> None:
        self._stored, self._changed = 0.0, Condition()

    def count_stored(self, more: float = 1) -> None:
        with self._changed:
            self._stored += more
            self._changed.notify_all()

    def wait_for(self, number: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._stored >= number)

    def close(self) -> None:
        self.count_stored(math.inf)


def _enriched(
    database: Database, indexer: Indexer, memory: Snapshot | None, turns: _Turns, number: int, write: Write
) -> tuple[Write, Write]:
    versions = indexer.method.enricher_versions
    due = [name for name, version in versions.items() if write.enriched.get(name) != version]
    if not write.kept:
        return write, replace(write, enriched=versions)
    outdated, add = [name for name in due if name in write.enriched], write.as_add()
    history = StoredHistory(database, write.user_id, lambda: memory, number, outdated, partial(turns.wait_for, number))
    enrichers = {name: indexer.method.enrichers[name] for name in due}
    made, done = enrich(add, enrichers, indexer.method.past(add, history), indexer.warn, is_stored=True)
    # An enricher that warned has not done its work, and leaves its old notes if it has any.
    unfinished = {note.enricher for note in write.notes} - set(done)
    made = [note for note in made if note.enricher not in unfinished]
    # The first format's notes do not name their enricher. One goes only for another that is plainly the same.
    same = {(note.producer, note.image or note.text) for note in made}
    kept = [
        note
        for note in write.notes
        if (note.enricher not in done if note.enricher else (note.producer, note.image or note.text) not in same)
    ]
    order = {name: place for place, name in enumerate(versions)}
    notes = sorted([*kept, *made], key=lambda note: order.get(note.enricher, -1))
    return write, replace(write, notes=notes, enriched={**write.enriched, **{name: versions[name] for name in done}})
