"""Test any Add/Search server against the leaderboard's contract."""

import argparse
from pathlib import Path
from urllib.parse import urljoin

import httpx

from minutebook_bench.check import restart
from minutebook_bench.check.catalogue import TRACKS, run_checks
from minutebook_bench.check.findings import Check
from minutebook_bench.check.probe import Probe
from minutebook_bench.check.report import as_json, as_junit, as_text, summary
from minutebook_bench.errors import BenchError
from minutebook_bench.flags import duration, key_arguments, key_from, require_writable
from minutebook_bench.target import tidy_url
from minutebook_server.terminal import note


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", nargs="?", help="the server, such as http://127.0.0.1:8000")
    key_arguments(parser)
    for route in ("add", "search", "health"):
        add(f"--{route}-url", metavar="URL", help=f"the whole URL of {route.title()} (default: URL/{route})")
    add(
        "--track", type=str.lower, choices=TRACKS, default="textual", help="adds that track's checks (default: textual)"
    )
    add("--timeout", type=duration, default="5m", metavar="TIME", help="for one request (default: 5m)")
    add("--list", action="store_true", help="print the track's checks with their rules, and test nothing")
    add("--json", action="store_true", help="print a list of name, status and detail instead of text")
    add("--junit", type=Path, metavar="FILE", help="also save JUnit XML")
    add("--keep", action="store_true", help="leave the check's users on the server")
    step = parser.add_mutually_exclusive_group().add_argument
    step("--before-restart", type=Path, metavar="FILE", help="only store an Add, and note it in FILE")
    step("--after-restart", type=Path, metavar="FILE", help="only test that it, and its request_id, survived")


def run(args: argparse.Namespace) -> int:
    if args.list:
        for check in TRACKS[args.track]:
            print(f"{check.name} ({'fails' if check.required else 'warns'}): {check.rule}")
        return 0
    require_writable(args.junit, args.before_restart)
    checks, findings = _chosen(args), []
    with Probe(_urls(args), key_from(args), args.auth, args.timeout) as probe:
        for finding in run_checks(probe, checks):
            findings.append(finding)
            if not args.json:
                print(as_text(finding), flush=True)
        print(as_json(findings) if args.json else f"\n{summary(findings, len(checks))}", flush=True)
        if args.junit:
            args.junit.write_bytes(as_junit(findings))
        failed = any(finding.status == "fail" for finding in findings)

        if args.before_restart and not failed:
            note(f"Now restart the server, with kill -9 if you can. Then run --after-restart {args.before_restart}")
        # The restart's one user always stays, so that its second step can be run after each of several restarts.
        elif not (args.keep or args.after_restart) and (left := probe.remove_users()):
            note(f"The server has no working /delete, so {left} users with {probe.prefix} in their ids stay on it.")
    return int(failed)


def _chosen(args: argparse.Namespace) -> list[Check]:
    if args.before_restart:
        return restart.first_step(args.before_restart)
    return restart.second_step(args.after_restart) if args.after_restart else TRACKS[args.track]


def _urls(args: argparse.Namespace) -> dict[str, str]:
    """An entrant may register any URL for each route."""
    if not (args.url or (args.add_url and args.search_url)):
        raise BenchError("Give the server's URL, or both --add-url and --search-url.")
    root = args.url and tidy_url(args.url)
    add = _as_typed(args.add_url or f"{root}/add")
    return {
        "add": add,
        "search": _as_typed(args.search_url or f"{root}/search"),
        "health": _as_typed(args.health_url or (f"{root}/health" if root else urljoin(add, "/health"))),
        "delete": urljoin(add.rstrip("/"), "delete"),
    }


def _as_typed(typed: str) -> str:
    """Its path is not mended, since the leaderboard will not mend it either."""
    server, text = httpx.URL(tidy_url(typed)), typed.strip()
    return str(server.copy_with(raw_path=httpx.URL(text if "://" in text else f"//{text}").raw_path))
