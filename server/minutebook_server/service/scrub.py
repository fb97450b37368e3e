"""A scrub, after which no file of the database holds what was deleted or erased before it."""

import logging
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.config.settings import MIB
from minutebook_server.errors import DatabaseUnavailable
from minutebook_server.store import scrubbing
from minutebook_server.store.database import Database
from minutebook_server.store.deleting import count_deletions
from minutebook_server.store.embedded import cluster_folder
from minutebook_server.store.schema import USER_TABLES

logger = logging.getLogger(__name__)

QUICK_TABLE_BYTES = 100 * MIB
QUICK_LOG_BYTES = 512 * MIB
"""Up to these sizes a scrub takes a few seconds, which a start can spare."""
SPARE_BYTES = 48 * MIB
"""Three of the log's files."""
_TABLE_FILE = re.compile(r"(\d+)(?:_[a-z]+)?(?:\.\d+)?")


def scrub(database: Database, data_dir: Path | None) -> None:
    """`data_dir` is given if the database is the embedded one, whose files are within reach."""
    deletions = count_deletions(database)
    with _explained(), database.connect() as connection:
        folder = data_dir and cluster_folder(data_dir) / scrubbing.folder_of_tables(connection)
        # Listed before the wait, so that none is the new file of a transaction that is still open.
        files = list(folder.iterdir()) if folder else []
        scrubbing.outwait_transactions(connection)
        _empty_orphans(connection, files)
        # The small ones go first, and may make room for the others.
        for size, table in sorted((scrubbing.live_bytes(connection, table), table.name) for table in USER_TABLES):
            if folder:
                _require_room(folder, size)
            scrubbing.rewrite(connection, table)
        scrubbing.renew_statistics(connection)
        scrubbing.overwrite_log(connection)
        scrubbing.mark_done(connection, deletions)


def scrub_at_start(database: Database, data_dir: Path, stopped_cleanly: bool) -> None:
    """After a crash the server is wanted back at once, and the crash may have been the scrub's own."""
    deletions = count_deletions(database)
    with database.connect() as connection:
        if not scrubbing.is_due(connection, deletions):
            return
        tables, log = scrubbing.sizes(connection)
    if not stopped_cleanly:
        obstacle = "The server did not stop cleanly"
    elif tables > QUICK_TABLE_BYTES or log > QUICK_LOG_BYTES:
        obstacle = "The database is too large to scrub at a start"
    else:
        try:
            scrub(database, data_dir)
        except Exception as error:  # None is a reason not to serve. Only ours are sure to quote no row.
            obstacle = str(error) if isinstance(error, ConfigurationError) else f"It failed ({type(error).__name__})"
        else:
            logger.info("What was deleted or erased is now gone from the database's files.")
            return
    command = shlex.join(["minutebook", "scrub", "--data-dir", str(data_dir)])
    logger.warning("Deleted or erased text is still in the database's files. %s. Run: %s", obstacle, command)


def _empty_orphans(connection: Connection, files: list[Path]) -> None:
    """If Postgres crashes during a rewrite, it leaves the half-made copy for good, and no later delete reaches that."""
    numbers = {path: int(found[1]) for path in files if (found := _TABLE_FILE.fullmatch(path.name))}
    orphans = scrubbing.unowned(connection, numbers.values())
    for path in (path for path, number in numbers.items() if number in orphans):
        with suppress(FileNotFoundError):
            os.truncate(path, 0)  # as Postgres does, which may still count on the name being taken


def _require_room(folder: Path, size: int) -> None:
    """A table's copy is written to the log too, and Postgres stops if it cannot write that."""
    needed, free = 2 * size + SPARE_BYTES, shutil.disk_usage(folder).free
    if free < needed:
        raise ConfigurationError(f"A scrub needs {needed // MIB} MiB of free disk, and has {free // MIB}: make room")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (DatabaseUnavailable, OSError) as error:
        raise ConfigurationError(f"The scrub stopped, and nothing is lost: {error}") from None
