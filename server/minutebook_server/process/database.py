"""The database that a process runs on: an outside one, or its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from minutebook_server.config.settings import Settings
from minutebook_server.store.embedded import default_data_dir, embedded_postgres


def own_folder(settings: Settings) -> Path | None:
    """The embedded database's data folder, or None for an outside database."""
    return None if settings.database_url else settings.data_dir or default_data_dir()


@contextmanager
def own_database(settings: Settings) -> Iterator[str]:
    """The URL of the outside database, or of an embedded one that runs until the block ends."""
    if settings.database_url:
        yield settings.database_url.get_secret_value()
    else:
        with embedded_postgres(settings.data_dir or default_data_dir()) as url:
            yield url
