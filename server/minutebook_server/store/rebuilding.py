"""A reindex, as the database sees it: mark the index unfinished, rebuild each user in a transaction, mark it whole.

Each user's row names the recipe that built their index, so those who are left to do can always be told.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from uuid import UUID

from sqlalchemy import Connection, delete, exists, func, or_, select, update
from sqlalchemy.dialects.postgresql import insert

from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.add.recipe import Recipe
from minutebook_indexing.errors import ConfigurationError
from minutebook_server.errors import EpochChanged
from minutebook_server.store import heartbeat, index_record, schema
from minutebook_server.store.archive import writes_of
from minutebook_server.store.database import Database
from minutebook_server.store.draft import Draft
from minutebook_server.store.keys import key_of
from minutebook_server.store.roster import User
from minutebook_server.store.schema import notes, recipes, requests, users
from minutebook_server.store.writes import Write, copy_notes

Indexing = Callable[[Iterable[Write]], Iterator[tuple[Write, Iterable[Batch]]]]

NO_RECIPE = UUID(int=0)


def begin(database: Database, recipe: Recipe, everyone: bool = False, quiet: heartbeat.Pulse | None = None) -> bool:
    """From here on no server starts, and those that run take no Add. False if a process has begun since `quiet`."""
    with database.transaction() as connection:
        index_record.lock(connection)
        if quiet and (last := heartbeat.last_beat(connection)[0]) and not (quiet.last and last <= quiet.last):
            return False
        index_record.record(connection, recipe, complete=False)
        heartbeat.beat(connection, index_record.recipe_key(recipe))
        if everyone:
            connection.execute(update(users).values(recipe=NO_RECIPE))
    return True


def rebuild(database: Database, user: User, recipe: UUID, index: Indexing, on_write: Callable[[Write], object]) -> None:
    """Replace one user's index, whole or not at all. Summaries were paid for, and stay."""
    head = select(users.c.epoch).where(users.c.user_key == user.key, users.c.recipe != recipe)
    draft = Draft(recipe)
    with suppress(EpochChanged):
        with database.connect() as connection:
            _require_ours(connection, recipe)
            if (epoch := connection.scalar(head)) is None:
                return  # deleted meanwhile, or done by another run of the same reindex
            for write, batches in index(writes_of(connection, user.id)):
                draft.append(batches)
                on_write(write)
        with database.transaction() as connection:
            _require_ours(connection, recipe)
            if connection.scalar(head.with_for_update()) == epoch:
                draft.replace(connection, user.key)


def first_versions(database: Database, versions: Mapping[str, str]) -> dict[str, str]:
    """The version in which this database first met each of these enrichers, which may be now."""
    met = {}
    with database.transaction() as connection:
        for name, version in versions.items():
            key = key_of(f"the enricher {name}")
            connection.execute(insert(recipes).values(key=key, recipe={"version": version}).on_conflict_do_nothing())
            met[name] = connection.execute(select(recipes.c.recipe).where(recipes.c.key == key)).scalar_one()["version"]
    return met


def adopt_versions(database: Database, versions: Mapping[str, str]) -> None:
    """Releases before 0.4 wrote an enricher's version as 12 digits, which nothing can be compared with.

    Their notes may have been paid for, so they are taken for the work of the first version that was met since.
    """
    for name, version in first_versions(database, versions).items():
        earlier = update(requests).where(func.length(requests.c.enriched[name].astext) == 12)
        with database.transaction() as connection:
            connection.execute(earlier.values(enriched=requests.c.enriched.concat({name: version})))


def count_unenriched(database: Database, versions: Mapping[str, str]) -> int:
    """How many Adds one of these enrichers has not read."""
    unread = or_(requests.c.enriched.is_(None), ~requests.c.enriched.contains(dict(versions)))
    with database.connect() as connection:
        return connection.execute(select(func.count()).where(unread)).scalar_one() if versions else 0


def replace_notes(database: Database, recipe: Recipe, write: Write, notes_differ: bool) -> None:
    """Keep an Add's new notes at once, since they were paid for, and mark its user as one to rebuild."""
    user = write.user
    named = (
        (requests.c.user_key == user) & (requests.c.request_key == write.request) & (requests.c.digest == write.digest)
    )
    with database.transaction() as connection:
        _require_ours(connection, index_record.recipe_key(recipe))
        connection.execute(select(users.c.epoch).where(users.c.user_key == user).with_for_update())
        # A user who was deleted meanwhile may have sent the same Add again, after another history.
        changed = update(requests).where(named, requests.c.received_at == write.received_at)
        number = connection.scalar(changed.values(enriched=dict(write.enriched)).returning(requests.c.number))
        if number is not None and notes_differ:
            connection.execute(delete(notes).where(notes.c.user_key == user, notes.c.request == number))
            copy_notes(connection, user, number, write.notes)
            stale = index_record.remember(connection, {**recipe, "notes": "changed"})
            connection.execute(update(users).where(users.c.user_key == user).values(recipe=stale))


def finish(database: Database, recipe: Recipe) -> None:
    key = index_record.recipe_key(recipe)
    with database.transaction() as connection:
        index_record.lock(connection)
        _require_ours(connection, key)
        if connection.scalar(select(exists().where(users.c.recipe != key))):
            raise _overtaken()
        index_record.record(connection, recipe, complete=True)


def _require_ours(connection: Connection, recipe: UUID) -> None:
    if connection.scalar(select(schema.index_record.c.key)) != recipe:
        raise _overtaken()


def _overtaken() -> ConfigurationError:
    return ConfigurationError("Another reindex was started on this database: let it finish, or run this one again")
