"""What gets measured: a server at a URL, a throwaway server from a profile, or the baseline."""

import argparse
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from minutebook_bench.baseline import Baseline
from minutebook_bench.target import Json, Target, key_arguments, key_from, positive
from minutebook_bench.terminal import note
from minutebook_bench.throwaway import throwaway_server


class Memory(Protocol):
    def add(self, body: Json) -> Json: ...
    def search(self, body: Json) -> Json: ...
    def delete(self, user_id: str) -> bool: ...
    def give_up(self) -> None: ...


@dataclass(frozen=True)
class Subject:
    name: str
    memory: Memory
    info: Json  # its /info; empty for other servers than Minutebook


def subject_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", nargs="?", metavar="URL", help="a running Add/Search server")
    parser.add_argument(
        "--profile", action="append", help="a throwaway server with this profile (with nothing else named: default)"
    )
    parser.add_argument("--baseline", action="store_true", help="plain rank-bm25, with no server")
    key_arguments(parser)
    parser.add_argument("--clients", type=positive, default=4, metavar="N", help="users at once (default: 4)")


def named_subjects(args: argparse.Namespace) -> list[AbstractContextManager[Subject]]:
    """Each starts when it is entered. The baseline comes first, since later runs are compared with the first."""
    subjects: list[AbstractContextManager[Subject]] = []
    if args.baseline:
        subjects.append(nullcontext(Subject("rank-bm25", Baseline(), {})))
    if args.url is not None:
        subjects.append(_at_url(args.url, key_from(args), args.auth))
    return subjects + [from_profile(profile) for profile in args.profile or ()]


@contextmanager
def _at_url(url: str, key: str | None, auth: str) -> Iterator[Subject]:
    with Target(url, key, auth) as target:
        target.require_reachable()
        yield Subject(target.url, target, target.info())


@contextmanager
def from_profile(profile: str) -> Iterator[Subject]:
    note(f"Starting a throwaway server with the profile {profile}")
    key = secrets.token_hex()  # some profiles refuse to start without one
    with throwaway_server(profile, key) as url, Target(url, key) as target:
        yield Subject(Path(profile).stem, target, target.info())
