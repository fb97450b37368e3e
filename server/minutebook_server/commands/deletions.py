"""Print the record of every deletion and erasure: when, why and how much, but not who. Safe beside a running server."""

from argparse import ArgumentParser, Namespace

from minutebook_server.commands.choosing import shown_time
from minutebook_server.commands.export_format import line_of
from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from, shared_database
from minutebook_server.store.deleting import COUNTED, deletion_records
from minutebook_server.store.roster import Selection, chosen_users
from minutebook_server.terminal import counted, table


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON object a line")
    add_database_flags(parser)
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    with shared_database(settings_from(args)) as database:
        records = deletion_records(database)
        remaining = len(chosen_users(database, Selection()))
    if args.json:
        for record in records:
            print(line_of(vars(record)), end="")
        return
    if records:
        rows = [(shown_time(it.deleted_at), it.cause, *(it.counts.get(n, 0) for n in COUNTED)) for it in records]
        total = ("total", "", *(sum(it.counts.get(name, 0) for it in records) for name in COUNTED))
        print(table(("deleted at", "cause", *COUNTED), [*rows, total], left=2))
    print(f"{counted(len(records), 'deletion')}; {counted(remaining, 'user')} still stored.")
