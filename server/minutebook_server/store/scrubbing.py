"""Rids Postgres's files of deleted rows, which it keeps in tables, in the planner's samples and in its log.

Each step is one that Postgres makes whole or not at all, so a scrub can be stopped anywhere and run again.
"""

import time
from collections.abc import Iterable

from sqlalchemy import Connection, Table

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.store.schema import USER_TABLES

WAIT_SECONDS = 30
_POLL_SECONDS = 0.05
_ROW_BYTES = 150
"""A generous allowance for a row's header and its index entries."""

_TABLES = f"'{{{','.join(table.name for table in USER_TABLES)}}}'::regclass[]"
# A plain vacuum has a snapshot too, but holds no row back.
_OLDER_TRANSACTIONS = """
    SELECT pg_snapshot_xmin(pg_current_snapshot()) <= %(xid)s::xid8 OR EXISTS (
        SELECT FROM pg_stat_activity WHERE coalesce(datname = current_database(), true)
        AND age(backend_xmin) >= age(%(xid)s::xid8::xid) AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
    ) OR EXISTS (SELECT FROM pg_replication_slots slot WHERE age(slot.xmin) >= age(%(xid)s::xid8::xid))
"""
_LOG_FILES = "SELECT min(name), max(name) FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'"
_SIZES = f"""
    SELECT (SELECT sum(pg_total_relation_size(it)) FROM unnest({_TABLES}) it), (SELECT sum(size) FROM pg_ls_waldir())
"""
_UNOWNED = "SELECT it FROM unnest(%(numbers)s::oid[]) it WHERE pg_filenode_relation(0, it) IS NULL"
# A comment, since it travels with a dump and needs no table of its own.
_SCRUBBED = "Scrubbed after {:d} of these records."


def is_due(connection: Connection, deletions: int) -> bool:
    comment = connection.exec_driver_sql("SELECT obj_description('deletions'::regclass, 'pg_class')").scalar()
    return deletions > 0 and comment != _SCRUBBED.format(deletions)


def mark_done(connection: Connection, deletions: int) -> None:
    connection.exec_driver_sql(f"COMMENT ON TABLE deletions IS '{_SCRUBBED.format(deletions)}'")


def sizes(connection: Connection) -> tuple[int, int]:
    """The bytes of the users' tables, and of the log."""
    tables, log = connection.exec_driver_sql(_SIZES).one()
    return int(tables), int(log)


def live_bytes(connection: Connection, table: Table) -> int:
    """About the size that the table will have once it is rewritten."""
    row = " + ".join(f'coalesce(pg_column_size("{column.name}"), 0)' for column in table.columns)
    return int(connection.exec_driver_sql(f"SELECT sum({row} + {_ROW_BYTES}) FROM {table.name}").scalar() or 0)


def folder_of_tables(connection: Connection) -> str:
    """From the cluster's folder."""
    return str(connection.exec_driver_sql("SELECT pg_relation_filepath('users')").scalar_one()).rpartition("/")[0]


def unowned(connection: Connection, numbers: Iterable[int]) -> set[int]:
    """Those numbers of files that belong to no table or index."""
    return set(connection.exec_driver_sql(_UNOWNED, {"numbers": list(numbers)}).scalars())


def outwait_transactions(connection: Connection) -> None:
    """A rewrite copies even a deleted row, for as long as an older transaction could still read it."""
    xid = connection.exec_driver_sql("SELECT pg_current_xact_id()::text").scalar()
    deadline = time.monotonic() + WAIT_SECONDS
    while connection.exec_driver_sql(_OLDER_TRANSACTIONS, {"xid": xid}).scalar():
        if time.monotonic() > deadline:
            raise ConfigurationError("An open transaction, such as an export's, still sees what was deleted: end it")
        time.sleep(_POLL_SECONDS)


def rewrite(connection: Connection, table: str) -> None:
    """With its indexes and its long values, into new files. Postgres empties the old ones."""
    file = f"SELECT pg_relation_filenode('{table}')"
    before = connection.exec_driver_sql(file).scalar()
    connection.exec_driver_sql(f"VACUUM FULL {table}")
    if connection.exec_driver_sql(file).scalar() == before:  # Postgres only warns.
        raise ConfigurationError(f"This role may not rewrite the table {table}: connect as a superuser")


def renew_statistics(connection: Connection) -> None:
    """They quote common values. ANALYZE alone would keep those of a table that is now empty."""
    if connection.exec_driver_sql("SHOW is_superuser").scalar() != "on":
        raise ConfigurationError(
            "The tables are rewritten, but only a superuser can clear Postgres's statistics and its log: connect as one"
        )
    connection.exec_driver_sql(f"DELETE FROM pg_statistic WHERE starelid = ANY({_TABLES})")
    connection.exec_driver_sql(f"ANALYZE {', '.join(table.name for table in USER_TABLES)}")
    outwait_transactions(connection)
    rewrite(connection, "pg_statistic")


def overwrite_log(connection: Connection) -> None:
    """A checkpoint only renames old log files for later use, so each is then used up, which fills it with zeros."""
    last_old = _end_log_file(connection)
    connection.exec_driver_sql("CHECKPOINT")
    first, last = connection.exec_driver_sql(_LOG_FILES).one()
    if first <= last_old:
        raise ConfigurationError(
            "The tables are rewritten, but Postgres keeps its old log for a replication slot, an archive or "
            "wal_keep_size: run this again once it has let go"
        )
    while _end_log_file(connection) < last:
        pass
    connection.exec_driver_sql("CHECKPOINT")


def _end_log_file(connection: Connection) -> str:
    """Returns its name. Postgres leaves a file only if something was written to it."""
    connection.exec_driver_sql("SELECT pg_logical_emit_message(false, 'minutebook', 'scrub')")
    return str(connection.exec_driver_sql("SELECT pg_walfile_name(pg_switch_wal() - 1)").scalar_one())
