"""Read a file that `minutebook export` wrote, and index it with the profile's embedder.

Safe beside a running server with the same embedder. Each user arrives whole or not at all, and Adds that are already
stored are skipped, so an import that stopped can be run again.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from itertools import chain, groupby, islice
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection

from minutebook_bench.terminal import counted, note
from minutebook_indexing.errors import ConfigurationError, ModelUnavailable
from minutebook_server.commands.export_format import Record, read_records
from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from, shared_database
from minutebook_server.errors import ApiError
from minutebook_server.service.indexer import Indexer, Progress
from minutebook_server.service.upgrade import upgrade
from minutebook_server.store import heartbeat, index_record, writes
from minutebook_server.store.archive import Deletion, KeptSummaries, restore_deletion, restore_summaries
from minutebook_server.store.writes import Write


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an export, or - for standard input")
    add_database_flags(parser)
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    settings = settings_from(args)
    with _opened(args.file) as file:
        records = read_records(file, settings.max_image_pixels, note)
        records = chain(list(islice(records, 1)), records)  # so that the wrong file makes no database
        indexer = Indexer.of(settings)
        with ExitStack() as stack:
            database = stack.enter_context(shared_database(settings, create=True, connections=2))
            upgrade(database, indexer, frozen=False, tell=note)
            stack.enter_context(heartbeat.beating(database, indexer.key))
            progress = stack.enter_context(closing(Progress(None)))
            done: Counter[str] = Counter()
            try:
                for user_id, group in groupby(records, lambda record: getattr(record, "user_id", None)):
                    with database.transaction() as connection:
                        counts = _restore(connection, user_id, group, indexer, progress)
                    done += counts
            except (ConfigurationError, ModelUnavailable, ApiError) as error:
                kept = f"Before that, {counted(done['users'], 'user')} came in whole; a second run skips what is stored"
                raise ConfigurationError(f"{error}. {kept}") from None
    known = f" {counted(done['known'], 'Add')} already stored." if done["known"] else ""
    print(f"Imported {counted(done['new'], 'Add')} of {counted(done['users'], 'user')}.{known}")


def _opened(name: str) -> AbstractContextManager[BinaryIO]:
    try:
        return nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb")
    except OSError as error:
        raise ConfigurationError(f"Cannot read {name!r}: {error.strerror}") from None


def _restore(
    connection: Connection, user_id: str | None, records: Iterable[Record], indexer: Indexer, progress: Progress
) -> Counter[str]:
    """The consecutive records of one user, or of none."""
    counts: Counter[str] = Counter()
    summaries: list[KeptSummaries] = []

    def is_new(write: Write) -> bool:
        known = write.digest in writes.known_digests(connection, write)
        counts["known"] += known
        return not known

    def new_writes() -> Iterator[Write]:
        for record in records:
            if isinstance(record, Deletion):
                restore_deletion(connection, record)
            elif isinstance(record, KeptSummaries):
                summaries.append(record)
            elif is_new(record):
                yield record

    index_record.require(connection, indexer.key)
    if user_id is not None:  # before any Add is taken as known, lest a delete remove it
        writes.lock_user(connection, user_id, indexer.key)
    for write, batches in indexer(new_writes()):
        if is_new(write):  # again, for a line that is in the file twice
            writes.store(connection, write, batches, writes.lock_user(connection, write.user_id, indexer.key))
            counts["new"] += 1
            progress.count(write)
    if summaries and not counts.total():
        raise ConfigurationError("A user's summaries do not follow that user's Adds: keep the lines in their order")
    for kept in summaries:
        restore_summaries(connection, kept)
    counts["users"] = int(counts["new"] > 0)
    return counts
