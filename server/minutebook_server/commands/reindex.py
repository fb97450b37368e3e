"""Rebuild passages, postings and vectors for the profile's embedder, cutter and this version's rules.

`serve` does this by itself where it needs neither a paid embedder nor another one. Notes and summaries are kept, and so
is each vector whose text and embedder are unchanged.

Stop the servers first. It goes user by user; if it is stopped or killed, run it again and it goes on.
"""

from argparse import ArgumentParser, Namespace

from minutebook_indexing.add.recipe import difference
from minutebook_indexing.errors import ConfigurationError
from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from, shared_database
from minutebook_server.service.indexer import Indexer
from minutebook_server.service.reenrich import reenrich
from minutebook_server.service.reindex import Reindex
from minutebook_server.store import heartbeat, index_record, rebuilding
from minutebook_server.store.database import Database
from minutebook_server.terminal import counted, note

CONNECTIONS = 6


def arguments(parser: ArgumentParser) -> None:
    add_profile_flag(parser)
    parser.add_argument("--enrich", action="store_true", help="also run new and changed enrichers over stored messages")
    parser.add_argument("--all", action="store_true", help="rebuild every user, and embed every passage again")
    parser.add_argument("--force", action="store_true", help="go ahead beside a server, which will then answer 503")
    add_database_flags(parser)


def run(args: Namespace) -> None:
    settings = settings_from(args)
    with shared_database(settings, connections=CONNECTIONS) as database:
        indexer, found = Indexer.of(settings, args.enrich), index_record.read(database)
        rebuilding.adopt_versions(database, indexer.method.enricher_versions)
        unread = rebuilding.count_unenriched(database, indexer.method.enricher_versions)
        if found and found.complete:
            if found.key == indexer.key and not (args.all or unread):
                print("The index is up to date.")
                return
            if not args.force and heartbeat.listen(database).is_alive:
                raise ConfigurationError(
                    "A server is using this database, and would answer 503 from now on: stop it, or pass --force"
                )
        if changed := found and difference(found.recipe, indexer.recipe):
            note(f"{changed}.")

        rebuilding.begin(database, indexer.recipe, everyone=args.all)
        with heartbeat.beating(database, indexer.key):
            rebuilt = _rebuild(database, indexer)
            if unread:
                note(f"Enriching {counted(unread, 'Add')}.")
                reenrich(database, indexer, note)
                rebuilt |= _rebuild(database, indexer)
            rebuilding.finish(database, indexer.recipe)
    print(f"Reindexed {counted(len(rebuilt), 'user')}. Start the server with the same profile.")


def _rebuild(database: Database, indexer: Indexer) -> set[str]:
    work = Reindex(database, indexer)
    work.settle_doubts()
    work.run(note)
    return {user.id for user in work.stale}
