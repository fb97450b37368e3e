"""List the users, with how much each has stored and when they last wrote. Safe beside a running server."""

from argparse import ArgumentParser, Namespace

from minutebook_server.commands.choosing import add_user_flags, selection_from, user_table
from minutebook_server.commands.export_format import line_of
from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from, shared_database
from minutebook_server.process.database import own_folder
from minutebook_server.store.roster import chosen_users
from minutebook_server.terminal import counted, note


def arguments(parser: ArgumentParser) -> None:
    add_user_flags(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON object a line")
    add_database_flags(parser)
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    with shared_database(settings := settings_from(args)) as database:
        users = chosen_users(database, selection_from(args, database))
    if args.json:
        for user in users:
            counts = {"requests": user.requests, "messages": user.messages, "passages": user.passages}
            print(line_of({"user_id": user.id, "written_at": user.written_at, **counts}), end="")
    elif users:
        print(user_table(users), flush=True)
    folder = own_folder(settings)
    note(f"{counted(len(users), 'user')} in {repr(str(folder)) if folder else 'the outside database'}")
