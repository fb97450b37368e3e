"""What gets measured: a server at a URL, a throwaway server from a profile, or the baseline."""

import argparse
import secrets
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from minutebook_bench.baseline import Baseline
from minutebook_bench.errors import BenchError
from minutebook_bench.flags import key_arguments, key_from, positive
from minutebook_bench.target import Target
from minutebook_common.contract import Json
from minutebook_server.config import overrides
from minutebook_server.process.throwaway import throwaway_server
from minutebook_server.terminal import note, printable


@dataclass(frozen=True)
class Subject:
    name: str
    memory: Target | Baseline
    info: Json  # its /info, with the weights that are tried; empty for other servers than Minutebook
    keeps: bool = False  # whether users stay on it, for a later run to find
    weights: Mapping[str, float] = field(default_factory=dict)  # sent with every Search


def subject_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="a running Add/Search server, or several")
    parser.add_argument(
        "--profile", action="append", help="a throwaway server with this profile (with nothing else named: default)"
    )
    parser.add_argument("--baseline", action="store_true", help="plain rank-bm25, with no server")
    key_arguments(parser)
    parser.add_argument("--keep", action="store_true", help="leave the users on the server at URL, or reuse those left")
    trial_arguments(parser)


def trial_arguments(parser: argparse.ArgumentParser) -> None:
    """How a profile's server is run."""
    parser.add_argument("--store", type=Path, metavar="DIR", help="keep what is added here, and reuse what is there")
    overrides.set_argument(parser)
    parser.add_argument(
        "--weight",
        type=overrides.weights,
        action="append",
        default=[],
        metavar="NAME=NUMBER",
        help="search with another weight, such as dense=2; repeatable",
    )
    parser.add_argument("--clients", type=positive, default=4, metavar="N", help="users at once (default: 4)")


def named_subjects(args: argparse.Namespace, or_default: bool = True) -> list[AbstractContextManager[Subject]]:
    """Each starts when it is entered. The baseline comes first, since later runs are compared with the first."""
    is_trial = args.set or args.weight or args.store
    is_named = args.baseline or args.urls
    profiles = args.profile or (["default"] if not is_named and (or_default or is_trial) else [])
    if not profiles and (args.set or args.store):
        raise BenchError("--set and --store need a --profile. For a server at a URL there are --weight and --keep.")
    if args.weight and not profiles and not args.urls:
        raise BenchError("The baseline has no weights. Name a URL or a --profile.")
    if args.keep and not args.urls:
        raise BenchError("--keep is for a server at a URL. To keep a profile's data, give --store DIR.")
    subjects: list[AbstractContextManager[Subject]] = []
    if args.baseline:
        subjects.append(nullcontext(Subject("rank-bm25", Baseline(), {})))
    return subjects + [_at_url(url, args) for url in args.urls] + [from_profile(profile, args) for profile in profiles]


@contextmanager
def _at_url(url: str, args: argparse.Namespace) -> Iterator[Subject]:
    with Target(url, key_from(args), args.auth) as target:
        target.require_reachable()
        yield _weighted(Subject(target.url, target, target.info(), args.keep), args)


@contextmanager
def from_profile(profile: str, args: argparse.Namespace) -> Iterator[Subject]:
    note(f"Starting a throwaway server with the profile {profile}")
    key = secrets.token_hex()  # some profiles refuse to start without one
    store = args.store.expanduser() if args.store and not getattr(args, "streaming", False) else None
    with throwaway_server(profile, key, overrides.as_flags(args.set), store) as url, Target(url, key) as target:
        name = ", ".join([Path(profile).stem, *(one.typed for one in args.set)])
        yield _weighted(Subject(name, target, target.info(), keeps=bool(store)), args)


def _weighted(subject: Subject, args: argparse.Namespace) -> Subject:
    if not (weights := overrides.merged(args.weight)):
        return subject
    own = weights_of(subject, "--weight")
    if unknown := sorted(weights.keys() - own.keys()):
        raise BenchError(printable(f"--weight: {subject.name} has no {unknown[0]!r}. It has {', '.join(own)}."))
    if subject.info.get("frozen"):
        raise BenchError(f"--weight: {subject.name} is frozen.")
    name = ", ".join([subject.name, *(f"{name}={weight:g}" for name, weight in weights.items())])
    return replace(subject, name=name, info=subject.info | {"weights": own | weights}, weights=weights)


def weights_of(subject: Subject, flag: str) -> dict[str, float]:
    weights = subject.info.get("weights")
    if not isinstance(weights, dict):
        raise BenchError(f"{flag} needs the weights in a server's /info. {subject.name} gave none: is the key right?")
    return weights


def label_of(name: str, info: Json) -> str:
    """A run's name, with what it takes to cite it."""
    return f"{name} (method {info['method']})" if "method" in info else name
