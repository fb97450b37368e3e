"""Rebuild passages, postings and vectors for the profile's embedder and this version's rules. Notes are kept.

Stop the servers first. It goes user by user; if it is stopped or killed, run it again and it goes on.
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from minutebook_bench.terminal import note
from minutebook_indexing.errors import ConfigurationError
from minutebook_server.commands.choosing import counted
from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from, shared_database
from minutebook_server.service.indexer import Indexer, Progress
from minutebook_server.store import index_record, rebuilding
from minutebook_server.store.roster import Selection, chosen_users


def arguments(parser: ArgumentParser) -> None:
    add_profile_flag(parser)
    parser.add_argument("--all", action="store_true", help="also rebuild users whose index is up to date")
    parser.add_argument("--force", action="store_true", help="go ahead beside a server, which will then answer 503")
    add_database_flags(parser)


def run(args: Namespace) -> None:
    settings = settings_from(args)
    with shared_database(settings) as database:
        indexer, found = Indexer(settings), index_record.read(database)
        if found and found.complete:
            if found.key == indexer.key and not args.all:
                print("The index is up to date.")
                return
            if not args.force and index_record.is_served(database):
                raise ConfigurationError(
                    "A server is using this database, and would answer 503 from now on: stop it, or pass --force"
                )
        if difference := found and index_record.difference(found.recipe, indexer.recipe):
            note(f"{difference}.")

        rebuilding.begin(database, indexer.recipe, everyone=args.all)
        users = chosen_users(database, Selection())
        stale = [user for user in users if user.recipe != indexer.key]
        messages = sum(user.messages for user in stale)
        note(f"Reindexing {len(stale):,} of {counted(len(users), 'user')}, with {counted(messages, 'message')}.")
        with closing(Progress(messages)) as progress:
            for user in stale:
                rebuilding.rebuild(database, user, indexer.key, indexer, progress.count)
        rebuilding.finish(database, indexer.recipe)
    print(f"Reindexed {counted(len(stale), 'user')}. Start the server with the same profile.")
