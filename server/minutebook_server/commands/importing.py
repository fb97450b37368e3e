"""Read a file that `minutebook export` wrote, and index it with the profile's embedder.

Safe beside a running server with the same embedder. Each user arrives whole or not at all, and Adds that are already
stored are skipped, so an import that stopped can be run again.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from itertools import chain, groupby, islice
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection

from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.add.spool import Spool
from minutebook_indexing.errors import ConfigurationError, ModelUnavailable
from minutebook_server.commands.export_format import Record, read_records
from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from, shared_database
from minutebook_server.errors import ApiError, EpochChanged
from minutebook_server.service.indexer import Indexer, Progress
from minutebook_server.service.upgrade import upgrade
from minutebook_server.store import heartbeat, index_record, writes
from minutebook_server.store.database import Database
from minutebook_server.store.deleting import Deletion, restore_deletion
from minutebook_server.store.keys import key_of
from minutebook_server.store.roster import moment_of
from minutebook_server.store.summaries import KeptSummaries, restore_summaries
from minutebook_server.store.writes import Write
from minutebook_server.terminal import counted, note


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
                    done += _restore(database, user_id, group, indexer, progress)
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
    database: Database, user_id: str | None, records: Iterable[Record], indexer: Indexer, progress: Progress
) -> Counter[str]:
    """The consecutive records of one user, or of none. They are indexed first, and then stored in one transaction."""
    counts: Counter[str] = Counter()
    others: list[Deletion | KeptSummaries] = []
    adds, batches = Spool[tuple[Write, int]](), Spool[Batch]()

    def is_new(connection: Connection, write: Write) -> bool:
        known = write.digest in writes.known_digests(connection, write)
        counts["known"] += known
        return not known

    def new_writes(connection: Connection) -> Iterator[Write]:
        for record in records:
            if not isinstance(record, Write):
                others.append(record)
            elif is_new(connection, record):
                yield record

    with database.connect() as connection:
        epoch, _ = moment_of(connection, key_of(user_id or ""))
        for write, own in indexer(new_writes(connection)):
            adds.extend([(write, len(own))])
            batches.extend(own)
            progress.count(write)

    with database.transaction() as connection:
        index_record.require(connection, indexer.key)
        locked = None if user_id is None else writes.lock_user(connection, user_id, indexer.key)
        if locked and locked.epoch != epoch and counts["known"]:
            raise EpochChanged  # a delete may have taken the Adds that were skipped
        waiting = iter(batches)
        for write, count in adds:
            its = islice(waiting, count)
            if is_new(connection, write):  # again, for a line that is in the file twice
                writes.store(connection, write, its, writes.lock_user(connection, write.user_id, indexer.key))
                counts["new"] += 1
            deque(its, maxlen=0)
        for record in others:
            if isinstance(record, Deletion):
                restore_deletion(connection, record)
            elif counts.total():
                restore_summaries(connection, record)
            else:
                raise ConfigurationError(
                    "A user's summaries do not follow that user's Adds: keep the lines in their order"
                )
    counts["users"] = int(counts["new"] > 0)
    return counts
