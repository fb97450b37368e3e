"""Keep Claude Code's conversations as they go on, and bring in earlier ones.

MINUTEBOOK_URL and MINUTEBOOK_API_KEY say where. Each project has its own memory, unless MINUTEBOOK_USER names one.
"""

from __future__ import annotations

import argparse
import importlib.util
import sys
from pathlib import Path

from minutebook_client import MinutebookError
from minutebook_client.capture import spool, switch
from minutebook_hooks.projects import user_of
from minutebook_hooks.state import Trouble, printable


def main() -> None:
    arguments = _parser().parse_args()
    try:
        if not all(map(importlib.util.find_spec, ("detect_secrets", "filelock", "tqdm"))):
            raise Trouble("Its libraries are missing. In a clone of Minutebook: pip install './client[capture]'")
        arguments.run(arguments)
    except (MinutebookError, OSError, Trouble, ValueError) as error:
        sys.exit(f"minutebook-capture: {printable(error)}")
    except KeyboardInterrupt:
        print("minutebook-capture: Stopped. Run it again to go on: nothing is stored twice.", file=sys.stderr)
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="minutebook-capture", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    on = commands.add_parser("on", help="start capture and recall, in every project")
    on.add_argument("--no-work", action="store_true", help="keep only what is said, and no edits or commands")
    on.set_defaults(run=_switch)
    commands.add_parser("off", help="stop both; what is stored stays").set_defaults(run=_switch)
    commands.add_parser("status", help="show the switch, the memory and what waits").set_defaults(run=_switch)

    send = commands.add_parser("send", help="send what waits now, and not at the next hook")
    send.add_argument("--all", action="store_true", help="also what was said under another MINUTEBOOK_URL")
    send.set_defaults(run=_send)

    claude = commands.add_parser("import-claude-code", help="store earlier Claude Code sessions, each in its project")
    claude.add_argument("paths", nargs="*", type=_path, help="transcripts or folders (default: ~/.claude/projects)")
    claude.add_argument("--project", type=_path, metavar="FOLDER", help="only the sessions of this project")
    claude.add_argument("--work", action="store_true", help="also edits and commands, masked and shortened")
    chatgpt = commands.add_parser("import-chatgpt", help="store a ChatGPT export")
    chatgpt.add_argument("path", type=_path, help="the zip, its folder, or conversations.json")
    chatgpt.add_argument("--project", type=_path, metavar="FOLDER", help="whose memory gets it (default: this folder)")
    for importer in (claude, chatgpt):
        importer.add_argument("--user", help="store everything under this user id instead")
        importer.add_argument(
            "--include-kept-out", action="store_true", help="also what was said while capture or memory was off"
        )
        importer.add_argument("--dry-run", action="store_true", help="only say what would go where")
        importer.set_defaults(run=_import)
    return parser


def _path(typed: str) -> Path:
    if not (path := Path(typed).expanduser()).exists():
        raise argparse.ArgumentTypeError(f"there is no {printable(path)}")
    return path


def _switch(arguments: argparse.Namespace) -> None:
    if arguments.command == "on":
        switch.turn_on(work=not arguments.no_work)
    elif arguments.command == "off":
        switch.turn_off()
    print(*map(printable, switch.status(Path.cwd())), sep="\n")


def _send(arguments: argparse.Namespace) -> None:
    from minutebook_client.capture import courier

    if courier.carry(arguments.all):
        sys.exit(1)  # it has said why
    others = [f"{count:,} message(s) wait for {url}: --all sends them here." for url, count in spool.waiting().items()]
    print(*map(printable, others or ["Nothing waits."]), sep="\n")


def _import(arguments: argparse.Namespace) -> None:
    from minutebook_client.capture import importing

    if arguments.command == "import-chatgpt":
        history = importing.from_chatgpt(arguments.path, arguments.user or user_of(arguments.project or "."))
    else:
        history = importing.from_claude_code(arguments.paths, arguments.project, arguments.user, arguments.work)
    if arguments.include_kept_out:
        history = history._replace(kept_out=set())
    importing.bring_in(history, arguments.dry_run)
