"""The database's record of the recipe that built its index."""

import json
from collections.abc import Mapping
from uuid import UUID

from sqlalchemy import Connection, delete, exists, insert, select

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.errors import IndexChanged
from minutebook_server.store.database import Database
from minutebook_server.store.keys import key_of
from minutebook_server.store.schema import index_record, users


def recipe_key(recipe: Mapping[str, str]) -> UUID:
    return key_of(json.dumps(recipe, sort_keys=True))


def adopt(database: Database, recipe: Mapping[str, str]) -> None:
    """Refuse a database that was indexed otherwise. An empty one takes any recipe."""
    with database.connect() as connection:
        if _is_current(connection, recipe_key(recipe)):
            return
    with database.transaction() as connection:
        lock(connection)
        if _is_current(connection, recipe_key(recipe)):
            return
        found = connection.execute(select(index_record)).first()
        if found is None or not connection.scalar(select(exists(users.select()))):
            record(connection, recipe, complete=True)
            return
    changed = [name for name in sorted(recipe | found.recipe) if recipe.get(name) != found.recipe.get(name)]
    if not changed:
        raise ConfigurationError("A reindex of this database is unfinished: run `minutebook reindex` to complete it")
    name = changed[0]
    raise ConfigurationError(
        f"The index was built with {name} {found.recipe.get(name)}, and this server has {recipe.get(name)}: "
        "run `minutebook reindex` with the same flags, or use another --data-dir"
    )


def lock(connection: Connection) -> None:
    """Waits for every Add that has checked the record, and holds back the others until this transaction ends."""
    connection.exec_driver_sql("LOCK TABLE index_record IN ACCESS EXCLUSIVE MODE")


def record(connection: Connection, recipe: Mapping[str, str], complete: bool) -> None:
    """Replace the record, under `lock`."""
    connection.execute(delete(index_record))
    values = {"single": True, "key": recipe_key(recipe), "recipe": dict(recipe), "complete": complete}
    connection.execute(insert(index_record).values(values))


def require(connection: Connection, key: UUID) -> None:
    if not _is_current(connection, key):
        raise IndexChanged


def _is_current(connection: Connection, key: UUID) -> bool:
    return connection.exec_driver_sql("SELECT key FROM index_record WHERE complete").scalar() == key
