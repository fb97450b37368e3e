"""Send a server the traffic of a scored run for a set time, then look for every Add that it acknowledged."""

import argparse
import json
import re
import uuid
from functools import partial
from pathlib import Path

import httpx

from minutebook_bench.errors import BenchError
from minutebook_bench.flags import duration, key_arguments, key_from, require_writable
from minutebook_bench.load.audit import audit, remove
from minutebook_bench.load.clients import Client
from minutebook_bench.load.drive import drive
from minutebook_bench.load.report import as_text, summarise
from minutebook_bench.load.traffic import KINDS, MIX, Traffic
from minutebook_bench.target import Target
from minutebook_common import retrying
from minutebook_common.contract import Json
from minutebook_server.terminal import note

# Each client is a thread and a socket, and a process often has 1,024 files. The leaderboard uses up to 64 and 256.
_MOST_CLIENTS = 400
_FIRST_CONTACT_SECONDS = 30.0


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", help="the server, such as http://127.0.0.1:8000")
    key_arguments(parser)
    add("--duration", type=duration, default="60s", metavar="TIME", help="such as 90s, 20m or 2h (default: 60s)")
    add("--writers", type=_clients, default=16, metavar="N", help="Adds at once (default: 16)")
    add("--searchers", type=_clients, default=16, metavar="N", help="Searches at once (default: 16)")
    default_mix = ",".join(f"{kind}={share}" for kind, share in MIX.items())
    add(
        "--mix",
        type=_mix,
        default=MIX,
        metavar="LIST",
        help=f"shares of the users; there is also `images` (default: {default_mix})",
    )
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same text (default: 0)")
    add(
        "--timeout",
        type=duration,
        default=retrying.REQUEST_SECONDS,
        metavar="TIME",
        help="for one attempt (default: 30m)",
    )
    add(
        "--wait",
        type=duration,
        default="5m",
        metavar="TIME",
        help="the limit of each step after the traffic: last requests, finding the Adds, deleting (default: 5m)",
    )
    add("--keep", action="store_true", help="leave the run's users on the server")
    add("--json", type=Path, metavar="FILE", help="also save the figures")


def run(args: argparse.Namespace) -> int:
    if not args.writers:
        raise BenchError("--writers must be 1 or more: the Searches need something to find.")
    require_writable(args.json)
    connect = partial(Client, args.url, key_from(args), args.auth, timeout=args.timeout)
    traffic = Traffic(uuid.uuid4().hex[:12], args.seed, args.mix)
    with connect(timeout=min(args.timeout, _FIRST_CONTACT_SECONDS)) as target:
        server = _first_contact(target, traffic)

    note(f"{args.writers} writers and {args.searchers} searchers for {args.duration:g} s, as load-{traffic.run}-...")
    played = drive(
        connect, traffic, writers=args.writers, searchers=args.searchers, seconds=args.duration, grace=args.wait
    )
    note(f"Looking for {len(played.acknowledged)} acknowledged Adds.")
    report = summarise(played, audit(connect, played.acknowledged, args.wait))
    print(as_text(report), flush=True)
    if args.json:
        settings = {name: getattr(args, name) for name in ("duration", "writers", "searchers", "mix", "seed")}
        saved = {"url": target.url, "server": server, "settings": settings} | report
        args.json.write_text(json.dumps(saved, indent=2) + "\n")

    if left := len(played.users) if args.keep else remove(connect, played.users, args.wait):
        note(f"{left} users whose ids start with load-{traffic.run}- stay on the server.")
    return 0 if report["passed"] else 1


def _first_contact(target: Target, traffic: Traffic) -> Json:
    """Stop at a wrong URL or key, which would otherwise fail for the whole duration. Return the server's /info."""
    target.require_reachable()
    try:
        response = target.send("/search", {"query": "Hello?", "user_id": traffic.user(0).id, "top_k": 1})
    except httpx.RequestError as error:
        raise BenchError(f"{target.url}/search gave no answer ({type(error).__name__}).") from error
    if response.status_code not in retrying.SEARCH_RETRIED:
        target.read(response)
    return target.info()


def _clients(typed: str) -> int:
    if not typed.strip().isdecimal() or int(typed) > _MOST_CLIENTS:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number up to {_MOST_CLIENTS}")
    return int(typed)


def _mix(typed: str) -> dict[str, int]:
    """`chat=3,coding=1`, or just `coding`. A kind that is not named gets no share."""
    parts = [re.fullmatch(r"\s*([a-z]+)\s*(?:=\s*(\d{1,6})\s*%?\s*)?", part) for part in typed.lower().split(",")]
    mix = {part[1]: int(part[2] or 1) for part in parts if part and part[1] in KINDS}
    if len(mix) != len(parts) or not any(mix.values()):
        raise argparse.ArgumentTypeError(f"{typed!r} is not a mix such as chat=3,coding=1. Kinds: {', '.join(KINDS)}")
    return mix
