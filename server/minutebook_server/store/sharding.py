"""Spreads the users' tables over a Citus cluster, so that all of one user's rows lie on one node."""

from sqlalchemy import exc

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.store import index_record
from minutebook_server.store.database import Database
from minutebook_server.store.schema import USER_TABLES, users

_DISTRIBUTED = "SELECT logicalrelid::text FROM pg_dist_partition WHERE partmethod = 'h'"
_DISTRIBUTE = "SELECT create_distributed_table(%(table)s, 'user_key', colocate_with => %(beside)s)"
# Citus copies the rows and keeps the originals, out of sight and out of any delete's reach.
_DROP_ORIGINALS = "SELECT truncate_local_data_after_distributing_table(%(table)s)"
_PLACEMENT = """
    SELECT nodename || ':' || nodeport, count(*) FROM pg_dist_shard JOIN pg_dist_shard_placement USING (shardid)
    WHERE logicalrelid = 'users'::regclass GROUP BY 1 ORDER BY 1
"""


def require_citus(database: Database) -> None:
    if not database.fetch("SELECT 1 FROM pg_extension WHERE extname = 'citus'"):
        raise ConfigurationError("This database lacks Citus: run CREATE EXTENSION citus on each node first")
    if not database.fetch("SELECT 1 FROM citus_get_active_worker_nodes()"):
        raise ConfigurationError("This coordinator has no workers: add each with citus_add_node first")


def distribute(database: Database, shards: int) -> list[str]:
    """Distribute all the tables or none, and return the names of those that were not yet."""
    try:
        with database.transaction() as connection:
            # In the order in which an Add takes them, so that requests under way finish and the others wait.
            index_record.lock(connection)
            connection.exec_driver_sql("LOCK TABLE users IN ACCESS EXCLUSIVE MODE")
            connection.exec_driver_sql(f"SET LOCAL citus.shard_count = {shards:d}")
            # Otherwise Citus opens a connection for each shard, and runs a worker out of them.
            connection.exec_driver_sql("SET LOCAL citus.multi_shard_modify_mode = sequential")
            spread = set(connection.exec_driver_sql(_DISTRIBUTED).scalars())
            local = [table.name for table in USER_TABLES if table.name not in spread]
            for name in local:
                values = {"table": name, "beside": "none" if name == users.name else users.name}
                connection.exec_driver_sql(_DISTRIBUTE, values)
                connection.exec_driver_sql(_DROP_ORIGINALS, values)
            return local
    except exc.DBAPIError as error:
        reason = str(error.orig).strip().partition("\n")[0]
        raise ConfigurationError(f"Citus could not distribute the tables, and nothing changed: {reason}") from None


def shards_by_node(database: Database) -> list[tuple[str, int]]:
    return list(database.fetch(_PLACEMENT))
