"""The migrations build exactly what store/schema.py describes, however many servers run them at once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.resources import files

from alembic.script import ScriptDirectory

from minutebook_server.store.database import make_engine
from minutebook_server.store.migrate import VERSION_TABLE, migrate
from minutebook_server.store.schema import USER_TABLES, metadata
from tests.servers import eventually

# Alembic's own comparison overlooks primary keys, checks and collations.
_CATALOGUE = f"""
    WITH ours AS (
        SELECT oid, relname FROM pg_class
        WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND relname <> '{VERSION_TABLE}'
    )
    SELECT relname, concat_ws(' ', attname, format_type(atttypid, atttypmod), attnotnull, attcollation, atthasdef)
    FROM ours JOIN pg_attribute ON attrelid = oid WHERE attnum > 0 AND NOT attisdropped
    UNION SELECT relname, conname || ' ' || pg_get_constraintdef(c.oid)
    FROM ours JOIN pg_constraint c ON conrelid = ours.oid
    UNION SELECT relname, pg_get_indexdef(indexrelid) FROM ours JOIN pg_index ON indrelid = oid
"""
_WAITING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


@contextmanager
def connected(url):
    engine = make_engine(url, 1)
    try:
        with engine.connect() as connection:
            yield connection
    finally:
        engine.dispose()


def rows(url, statement):
    with connected(url) as connection:
        return {tuple(row) for row in connection.exec_driver_sql(statement)}


def test_the_migrations_equal_the_schema(new_database):
    migrated, declared = new_database(), new_database()
    migrate(migrated)
    with connected(declared) as connection:
        connection.exec_driver_sql("CREATE EXTENSION vector")
        metadata.create_all(connection)
    assert {table for table, _ in rows(migrated, _CATALOGUE)} == set(metadata.tables)
    assert rows(migrated, _CATALOGUE) == rows(declared, _CATALOGUE)


def test_there_is_one_head_and_migrating_again_changes_nothing(new_database):
    migrate(url := new_database())
    before = rows(url, _CATALOGUE)
    migrate(url)
    assert rows(url, _CATALOGUE) == before
    (head,) = ScriptDirectory(str(files("minutebook_migrations"))).get_heads()
    assert rows(url, f"SELECT version_num FROM {VERSION_TABLE}") == {(head,)}


def test_every_index_starts_with_the_user_and_nothing_needs_a_sequence(new_database):
    """Which is what lets Citus shard the tables."""
    migrate(url := new_database())
    names = {table.name for table in USER_TABLES}
    indexes = rows(url, "SELECT tablename::text, indexdef FROM pg_indexes")
    assert all("(user_key" in definition for table, definition in indexes if table in names)
    assert rows(url, "SELECT sequencename FROM pg_sequences") == set()


def test_two_servers_that_start_at_once_on_an_empty_database_both_serve(new_database, start_server, user):
    url = new_database()
    with ThreadPoolExecutor(2) as pool, connected(url) as rival:
        # An uncommitted extension stops whichever is first in the middle of its migration, until both are there.
        rival.exec_driver_sql("BEGIN; CREATE EXTENSION vector")
        starting = [pool.submit(start_server, "--database-url", url) for _ in range(2)]
        try:
            eventually(lambda: rows(url, _WAITING) == {(2,)}, 120)
        finally:
            rival.exec_driver_sql("ROLLBACK")
    first, second = (server.result() for server in starting)
    first.add(user, ["The kettle is blue."])
    assert second.search(user, "kettle") == first.search(user, "kettle") != []
