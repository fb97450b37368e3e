"""Start a throwaway server with a small, fictional history, and print the link to its inspector.

It has a database of its own, which goes when it stops.
"""

import os
import secrets
import signal
from argparse import ArgumentParser, Namespace
from contextlib import suppress

import httpx

from minutebook_server.commands.flags import add_profile_flag, settings_from
from minutebook_server.config.overrides import as_flags
from minutebook_server.process.throwaway import throwaway_server
from minutebook_server.terminal import CommandFailed, note
from minutebook_server.web.inspector.sample import USERS, sample_adds


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", default=0, help="the port to listen on (default: a free one)")
    add_profile_flag(parser)


def run(args: Namespace) -> None:
    settings = settings_from(args)
    key = secrets.token_urlsafe() if settings.require_key or settings.keys else None
    os.environ["MINUTEBOOK_INSPECTOR"] = "true"
    note("Starting a throwaway server. The first start of a profile downloads its models.")
    with throwaway_server(settings.profile, key, [f"--port={settings.port}", *as_flags(args.set)]) as url:
        with httpx.Client(headers={"X-Api-Key": key} if key else {}, timeout=None, trust_env=False) as client:
            for add in sample_adds():
                if not (reply := client.post(f"{url}/add", json=add)).is_success:
                    raise CommandFailed(f"The sample history was not stored: {reply.text}")
        print("The sample history is fiction. Some questions to try:")
        for user in reversed(USERS):
            print(f"  {user['id']}", *user["questions"], sep="\n    ")
        with suppress(KeyboardInterrupt):
            print("Ctrl-C stops the server and removes its data.")
            print(f"Open {url}/ui" + (f" and give it the key {key}" if key else ""), flush=True)
            signal.pause()
