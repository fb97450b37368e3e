"""A reindex, as the database sees it: mark the index unfinished, rebuild each user in a transaction, mark it whole.

Each user's row names the recipe that built their index, so those who are left to do can always be told.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from uuid import UUID, uuid4

from sqlalchemy import Connection, delete, exists, select, update

from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.errors import ConfigurationError
from minutebook_server.store import index_record, schema
from minutebook_server.store.archive import writes_of
from minutebook_server.store.database import Database
from minutebook_server.store.roster import User
from minutebook_server.store.schema import DERIVED_TABLES, summaries, users
from minutebook_server.store.writes import Tally, Write, extend_index

Indexer = Callable[[Iterable[Write]], Iterator[tuple[Write, Batch]]]

NO_RECIPE = UUID(int=0)


def begin(database: Database, recipe: Mapping[str, str], everyone: bool) -> None:
    """From here on no server starts, and those that run take no Add."""
    with database.transaction() as connection:
        index_record.lock(connection)
        index_record.record(connection, recipe, complete=False)
        if everyone:
            connection.execute(update(users).values(recipe=NO_RECIPE))


def rebuild(database: Database, user: User, recipe: UUID, index: Indexer, on_write: Callable[[Write], object]) -> None:
    """Replace one user's index, whole or not at all."""
    row = users.c.user_key == user.key
    with database.transaction() as connection:
        _require_ours(connection, recipe)
        if connection.scalar(select(users.c.recipe).where(row).with_for_update()) in (None, recipe):
            return  # deleted meanwhile, or done by another run of the same reindex
        for table in DERIVED_TABLES:
            # Summaries were paid for, and are kept under a hash of the very evidence that they condense.
            if table is not summaries:
                connection.execute(delete(table).where(table.c.user_key == user.key))
        tally = Tally(uuid4(), recipe, requests=0, passages=0, vector_sum=b"")
        for write, batch in index(writes_of(connection, user.id)):
            tally = extend_index(connection, user.key, batch, tally)
            on_write(write)
        connection.execute(update(users).where(row).values(tally._asdict()))


def finish(database: Database, recipe: Mapping[str, str]) -> None:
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
