"""The flags that choose a profile and a database, and what they lead to."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.profile.files import built_in_profiles
from minutebook_server.config.overrides import merged, set_argument
from minutebook_server.config.settings import Settings, load_settings
from minutebook_server.process.database import own_database
from minutebook_server.store.database import Database
from minutebook_server.store.embedded import default_data_dir, holds_database, running_url
from minutebook_server.store.migrate import migrate


def add_profile_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--profile", help=f"a TOML file, or one of {', '.join(built_in_profiles())}")
    set_argument(parser)


def add_database_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--data-dir", type=Path, help=f"the embedded Postgres's folder (default: {default_data_dir()})")
    parser.add_argument("--database-url", help="a Postgres with pgvector to use instead")


def settings_from(args: Namespace) -> Settings:
    """Any flag that has a setting's name overrides it."""
    flags = {name: value for name, value in vars(args).items() if name in Settings.model_fields}
    if flags.get("data_dir") and flags.get("database_url"):
        raise ConfigurationError("--data-dir and --database-url name two databases: give one of them")
    settings = load_settings(merged(one.table for one in getattr(args, "set", ())), **flags)
    # A flag wins over a variable, even over one for the other kind of database.
    return settings.model_copy(update={"database_url": None}) if flags.get("data_dir") else settings


@contextmanager
def shared_database(settings: Settings, create: bool = False, connections: int = 1) -> Iterator[Database]:
    """The database for a command: a running server's if there is one. A mistyped name makes none, unless `create`."""
    data_dir = settings.data_dir or default_data_dir()
    if not (settings.database_url or create or holds_database(data_dir)):
        raise ConfigurationError(f"There is no database in {str(data_dir)!r}: see --data-dir and --database-url")
    with ExitStack() as stack:
        running = None if settings.database_url else running_url(data_dir)
        url = running or stack.enter_context(own_database(settings))
        migrate(url, create)
        yield stack.enter_context(closing(Database(url, connections)))
