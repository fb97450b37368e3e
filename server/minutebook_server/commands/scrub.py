"""Rid the database's files and its write-ahead log of all that was deleted or erased, by rewriting them.

A running server's requests wait while each table is rewritten. If it is stopped or killed, run it again.
"""

from argparse import ArgumentParser, Namespace

from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from, shared_database
from minutebook_server.process.database import own_folder
from minutebook_server.service.scrub import scrub


def arguments(parser: ArgumentParser) -> None:
    add_database_flags(parser)
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    settings = settings_from(args)
    with shared_database(settings) as database:
        scrub(database, own_folder(settings))
    print("What was deleted or erased is now gone from this Postgres's files. Backups and other copies still have it.")
