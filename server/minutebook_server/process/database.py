"""The database that a process runs on: an outside one, or its own."""

from collections.abc import Iterator
from contextlib import contextmanager

from minutebook_server.config.settings import Settings
from minutebook_server.store.embedded import default_data_dir, embedded_postgres


@contextmanager
def own_database(settings: Settings) -> Iterator[str]:
    """The URL of the outside database, or of an embedded one that runs until the block ends."""
    if settings.database_url:
        yield settings.database_url.get_secret_value()
    else:
        with embedded_postgres(settings.data_dir or default_data_dir()) as url:
            yield url
