"""The `minutebook` command. Each subcommand is a module with a docstring, `arguments(parser)` and `run(args)`."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.metadata import version

from minutebook_server.terminal import CommandFailed

# A command is imported only when it is called, so its one-line help stands here.
COMMANDS = {
    "serve": ("minutebook_server.commands.serve", "run the server"),
    "demo": ("minutebook_server.commands.demo", "try the inspector on a sample history"),
    "freeze": ("minutebook_server.commands.freeze", "write the registration sheet for a fixed version"),
    "info": ("minutebook_server.commands.info", "print a profile's method version, fingerprint and weights"),
    "download": ("minutebook_server.commands.download", "fetch a profile's models ahead of time"),
    "users": ("minutebook_server.commands.users", "list the users"),
    "purge": ("minutebook_server.commands.purge", "delete users by id, id prefix or idle time"),
    "deletions": ("minutebook_server.commands.deletions", "print the record of deleted users"),
    "scrub": ("minutebook_server.commands.scrub", "rid the database's files of what was deleted or erased"),
    "export": ("minutebook_server.commands.exporting", "write the users' memories to a JSON Lines file"),
    "import": ("minutebook_server.commands.importing", "read such a file"),
    "reindex": ("minutebook_server.commands.reindex", "rebuild the index for another embedder, or run new enrichers"),
    "shard": ("minutebook_server.commands.shard", "distribute the tables by user on Citus"),
    "check": ("minutebook_bench.check.command", "test any Add/Search server against the contract"),
    "bench": ("", "measure any Add/Search server"),
}
BENCHES = {
    "recall": ("minutebook_bench.recall.command", "how much of the evidence a search returns"),
    "answers": ("minutebook_bench.answers.command", "how well a reader model answers from it"),
    "tune": ("minutebook_bench.tune.command", "fit a profile's weights, and see whether the gain carries over"),
    "load": ("minutebook_bench.load.command", "success and latency under a scored run's traffic"),
    "ocr": ("minutebook_bench.ocr.command", "how well text in images is found"),
    "speed": ("minutebook_bench.speed.command", "this server's speed and size, against their limits"),
}


def main(argv: Sequence[str] | None = None) -> int:
    # NumPy's work here is small, and its idle threads would spin on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At the default of 700, the collector walks the young heap hundreds of times while the libraries load.
    gc.set_threshold(50_000)
    # As an exception, so that whatever a command started is stopped on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser("minutebook", description="A memory server for the Add/Search API.")
    parser.add_argument("--version", action="version", version=f"minutebook {version('minutebook')}")
    _add_commands(parser, COMMANDS, words)
    args = parser.parse_args(words)

    from minutebook_indexing.errors import ConfigurationError, ModelUnavailable
    from minutebook_server.errors import ApiError

    try:
        return args.run(args) or 0
    except (ConfigurationError, ModelUnavailable, ApiError, CommandFailed) as error:
        print(f"minutebook: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2 if isinstance(error, CommandFailed) else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # as from `| head`. Python would flush once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE


def _add_commands(parser: argparse.ArgumentParser, table: Mapping[str, tuple[str, str]], words: list[str]) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module_name, summary) in table.items():
        command = commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if not module_name:
            _add_commands(command, BENCHES, words[1:] if words[:1] == [name] else [])
        elif words[:1] == [name]:
            module = import_module(module_name)
            command.description = module.__doc__
            module.arguments(command)
            command.set_defaults(run=module.run)
