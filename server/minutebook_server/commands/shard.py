"""Distribute the tables by user over the workers of a Citus cluster. Give the coordinator's URL.

It makes the tables if there are none, and moves the rows if there are some. A running server's requests wait for it.
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.commands.flags import add_profile_flag, settings_from
from minutebook_server.store.database import Database
from minutebook_server.store.migrate import migrate
from minutebook_server.store.sharding import distribute, require_citus, shards_by_node
from minutebook_server.terminal import counted, table

MOST_SHARDS = 1024


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--database-url", help="the Citus coordinator")
    parser.add_argument("--shards", type=int, default=32, help="the most workers that can share the data (default: 32)")
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    settings = settings_from(args)
    if not settings.database_url:
        raise ConfigurationError("The embedded Postgres cannot be sharded: give a Citus coordinator's --database-url")
    if not 1 <= args.shards <= MOST_SHARDS:
        raise ConfigurationError(f"--shards: give a number from 1 to {MOST_SHARDS}")
    url = settings.database_url.get_secret_value()
    migrate(url)
    with closing(Database(url, 1)) as database:
        require_citus(database)
        moved = distribute(database, args.shards)
        print(table(("worker", "shards"), shards_by_node(database)))
    print(f"Distributed {counted(len(moved), 'table')} by user." if moved else "The tables were already distributed.")
