"""Delete whole users for good, leaving a record of each deletion. Safe beside a running server."""

from argparse import ArgumentParser, Namespace

from tqdm import tqdm

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.commands.choosing import add_user_flags, require_known, selection_from, user_table
from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from, shared_database
from minutebook_server.store.deleting import forget
from minutebook_server.store.roster import chosen_users
from minutebook_server.terminal import counted


def arguments(parser: ArgumentParser) -> None:
    parser.allow_abbrev = False  # or `--id 30` would be read as `--idle-days 30`
    add_user_flags(parser)
    parser.add_argument("--all", action="store_true", help="every user")
    parser.add_argument("--dry-run", action="store_true", help="list who would be deleted, and delete nothing")
    add_database_flags(parser)
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    if args.all == bool(args.ids or args.prefix or args.idle_days is not None):
        raise ConfigurationError("Say whom to purge: either --all, or any of ids, --prefix and --idle-days")
    with shared_database(settings_from(args)) as database:
        selection = selection_from(args, database)
        require_known(database, selection)
        users = chosen_users(database, selection)
        if not args.dry_run:
            # Whoever has written since being listed is no longer idle, and stays.
            users = [
                user
                for user in tqdm(users, unit=" users", leave=False, disable=None)
                if forget(database, user.key, "purge", selection.idle_since)["requests"]
            ]
    if users:
        print(user_table(users))
    print(f"{'Would delete' if args.dry_run else 'Deleted'} {counted(len(users), 'user')}.")
