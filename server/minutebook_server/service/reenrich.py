"""Has new and changed enrichers read the stored Adds, each with the history that it had when it arrived."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from minutebook_indexing.add.enrich import enrich
from minutebook_server.service.indexer import Indexer, Progress
from minutebook_server.store import rebuilding
from minutebook_server.store.archive import writes_of
from minutebook_server.store.database import Database
from minutebook_server.store.history import StoredHistory
from minutebook_server.store.roster import Selection, chosen_users
from minutebook_server.store.writes import Write


def reenrich(database: Database, indexer: Indexer, tell: Callable[[str], object]) -> None:
    """The index must be up to date, for `History.matching`. The users whose notes change are left to rebuild."""
    users = chosen_users(database, Selection())
    with closing(Progress(sum(user.messages for user in users), "enriched", tell)) as progress:
        for user in users:
            with database.connect() as connection:
                stored = enumerate(writes_of(connection, user.id))
                for old, new in indexer.in_order(partial(_enriched, database, indexer, *it) for it in stored):
                    if new != old:
                        rebuilding.replace_notes(database, indexer.recipe, new, new.notes != old.notes)
                    progress.count(old)


def _enriched(database: Database, indexer: Indexer, number: int, write: Write) -> tuple[Write, Write]:
    versions = indexer.method.enricher_versions
    due = [name for name, version in versions.items() if write.enriched.get(name) != version]
    if not write.kept:
        return write, replace(write, enriched=versions)
    history = StoredHistory(database, write.user, number, outdated=[name for name in due if name in write.enriched])
    made, done = enrich(write.as_add(), {name: indexer.method.enrichers[name] for name in due}, history, indexer.warn)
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
