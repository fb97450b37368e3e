"""Run the server, on an embedded Postgres unless it is given a database URL."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.commands.flags import add_database_flags, add_profile_flag, settings_from
from minutebook_server.process.serving import serve


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", help="the port to listen on; 0 picks a free one (default: 8000)")
    add_database_flags(parser)
    add_profile_flag(parser)
    parser.add_argument("--workers", help="server processes (default: 1)")
    parser.add_argument("--retention-days", metavar="DAYS", help="delete users idle this long (default: never)")
    parser.add_argument("--no-auth", action="store_const", const=True, help="serve anyone, on any address, with no key")
    parser.add_argument(
        "--frozen", type=Path, metavar="FILE", help="start only as the version that `freeze` wrote there"
    )
    parser.add_argument("--temporary", action="store_true", help="use a new data folder, and remove it on stopping")


def run(args: Namespace) -> None:
    with ExitStack() as stack:
        if args.temporary:
            if args.data_dir or args.database_url:
                raise ConfigurationError("--temporary makes its own database: drop --data-dir and --database-url")
            args.data_dir = Path(stack.enter_context(TemporaryDirectory(prefix="minutebook-")))
        serve(settings_from(args), lambda url: print(f"Minutebook is listening on {url}", flush=True))
