"""Write users to a JSON Lines file: Adds with their request ids, images and notes, and the deletion records.

Safe beside a running server: each user is written as they stood at one moment.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.commands.choosing import add_user_flags, require_known, selection_from
from minutebook_server.commands.export_format import END, HEADER, fields_of, line_of
from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from, shared_database
from minutebook_server.store.archive import writes_of
from minutebook_server.store.deleting import deletion_records
from minutebook_server.store.roster import chosen_users
from minutebook_server.store.summaries import summaries_of
from minutebook_server.terminal import counted, note


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a new file, or - for standard output")
    add_user_flags(parser, "--user")
    add_database_flags(parser)
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    with shared_database(settings_from(args)) as database:
        selection = selection_from(args, database)
        require_known(database, selection)
        adds = users = 0
        with _created(args.file) as file:
            file.write(line_of(HEADER))
            for user in tqdm(chosen_users(database, selection), unit=" users", leave=False, disable=None):
                before = adds
                with database.transaction(snapshot=True) as connection:
                    for write in writes_of(connection, user.id):
                        file.write(line_of(fields_of(write)))
                        adds += 1
                    file.writelines(line_of(fields_of(kept)) for kept in summaries_of(connection, user.id))
                users += adds > before
            # They are the whole database's, and no business of a file that holds some of its users.
            if not (selection.ids or selection.prefix or selection.idle_since):
                file.writelines(line_of(fields_of(record)) for record in deletion_records(database))
            file.write(line_of(END))
    note(f"Exported {counted(adds, 'Add')} of {counted(users, 'user')}.")


@contextmanager
def _created(name: str) -> Iterator[TextIO]:
    """A file for its owner's eyes, which is on the disk when the block ends, or removed if it fails."""
    path, made = Path(name), False
    try:
        if name == "-":
            yield sys.stdout
            sys.stdout.flush()
            return
        with open(path, "x", encoding="ascii", opener=lambda at, flags: os.open(at, flags, 0o600)) as file:
            made = True
            yield file
            file.flush()
            os.fsync(file.fileno())
    except BaseException as error:
        if made:
            path.unlink()
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise ConfigurationError(f"Cannot write {name!r} ({error.strerror}): give a new file, with room") from None
        raise
