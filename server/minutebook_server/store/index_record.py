"""The database's record of the recipe that built its index."""

import json
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Row, delete, select
from sqlalchemy.dialects.postgresql import insert

from minutebook_indexing.add.recipe import Recipe
from minutebook_server.errors import IndexChanged
from minutebook_server.store.database import Database, run
from minutebook_server.store.keys import key_of
from minutebook_server.store.schema import index_record, recipes


def recipe_key(recipe: Recipe) -> UUID:
    return key_of(json.dumps(recipe, sort_keys=True))


def read(database: Database) -> Row[Any] | None:
    with database.connect() as connection:
        return connection.execute(select(index_record)).first()


def known_recipes(database: Database) -> dict[UUID, Recipe]:
    return dict(database.fetch("SELECT key, recipe FROM recipes"))


def lock(connection: Connection) -> None:
    """Waits for every Add that has checked the record, and holds back the others until this transaction ends."""
    connection.exec_driver_sql("LOCK TABLE index_record IN ACCESS EXCLUSIVE MODE")


def record(connection: Connection, recipe: Recipe, complete: bool) -> None:
    """Replace the record, under `lock`."""
    connection.execute(delete(index_record))
    values = {"single": True, "key": recipe_key(recipe), "recipe": dict(recipe), "complete": complete}
    connection.execute(insert(index_record).values(values))
    remember(connection, recipe)


def remember(connection: Connection, recipe: Recipe) -> UUID:
    key = recipe_key(recipe)
    connection.execute(insert(recipes).values(key=key, recipe=dict(recipe)).on_conflict_do_nothing())
    return key


def require(connection: Connection, key: UUID) -> None:
    if run(connection, "SELECT key FROM index_record WHERE complete") != [(key,)]:
        raise IndexChanged
