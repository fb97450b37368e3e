"""The database's record of the recipe that built its index."""

import json
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Row, delete, exists, insert, select

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.errors import IndexChanged
from minutebook_server.store.database import Database
from minutebook_server.store.keys import key_of
from minutebook_server.store.schema import index_record, users

_CHECK = "SELECT key FROM index_record WHERE complete"
_CHECKED_LATELY = """
    SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND query = %(check)s AND query_start > now() - interval '3 seconds'
"""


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
    if not (changed := difference(found.recipe, recipe)):
        raise ConfigurationError("A reindex of this database is unfinished: run `minutebook reindex` to complete it")
    raise ConfigurationError(f"{changed}: run `minutebook reindex` with the same flags, or use another --data-dir")


def difference(built: Mapping[str, str], wanted: Mapping[str, str]) -> str | None:
    for name in {**wanted, **built}:
        if built.get(name) != wanted.get(name):
            return f"The index was built with {name} {built.get(name)}, and this profile has {wanted.get(name)}"
    return None


def read(database: Database) -> Row[Any] | None:
    with database.connect() as connection:
        return connection.execute(select(index_record)).first()


def is_served(database: Database) -> bool:
    """Whether a server is seen checking the record, as each does several times a second. A pooler can hide one."""
    with database.connect() as connection:
        return connection.exec_driver_sql(_CHECKED_LATELY, {"check": _CHECK}).first() is not None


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
    return connection.exec_driver_sql(_CHECK).scalar() == key
