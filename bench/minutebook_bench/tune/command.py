"""Fit a profile's weights on the data given, and write a profile with them.

Each suite is also measured under weights that were fitted without it. That figure is the one to expect on other data.
"""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w

from minutebook_bench.errors import BenchError, require
from minutebook_bench.flags import budgets, require_writable
from minutebook_bench.subjects import from_profile, label_of, trial_arguments
from minutebook_bench.suites.history import Suite
from minutebook_bench.suites.selection import data_arguments, load_suites
from minutebook_bench.tune.report import trial_text, warning
from minutebook_bench.tune.trial import Trial, run_trial
from minutebook_bench.words import budget_label
from minutebook_server.config.overrides import Table, merged
from minutebook_server.terminal import counted, printable

HEADER = "# Written by `minutebook bench tune`, which replaces this file as long as it starts with this line.\n"


def arguments(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag("--profile", default="default", help="the profile to start from (default: default)")
    trial_arguments(parser)
    data_arguments(parser, streaming=False)
    flag(
        "--budgets", type=budgets, default="1k,4k", metavar="LIST", help="fit the mean recall at these (default: 1k,4k)"
    )
    flag("--ablate", action="store_true", help="also measure the left-out figure with each signal turned off")
    flag("--out", type=Path, default=Path("tuned.toml"), metavar="FILE", help="the new profile (default: tuned.toml)")


def run(args: argparse.Namespace) -> int:
    require("scipy", "Tuning")
    out = args.out.expanduser()
    require_writable(out, inputs=[*(args.data or ()), args.profile])
    if out.exists() and not out.read_bytes().startswith(HEADER.rstrip().encode()):
        raise BenchError(f"{out} is there already, and was not written by this command. Give another --out.")
    suites = load_suites(args, lambda question: bool(question.evidence))
    if sum(len(suite.questions()) for suite in suites) < 2:
        raise BenchError("It takes two questions or more to leave one out.")

    with ExitStack() as stack:
        args.store = args.store or Path(stack.enter_context(TemporaryDirectory(prefix="minutebook-")))
        subject = stack.enter_context(from_profile(args.profile, args))
        trial = run_trial(subject, suites, args.budgets, args.ablate, args.clients)

    declared, caution = _declaration(suites), warning(trial)
    profile = merged([{"extends": _as_seen_from(out, args.profile)}, *(one.table for one in args.set)])
    profile = merged([profile, *_tables(trial, args), {"entry": {"data": {out.stem: declared}}}])
    comments = f"# {printable(caution)}\n" if caution else ""
    out.write_text(f"{HEADER}{comments}\n{tomli_w.dumps(profile)}", "utf-8", errors="replace")

    print(printable(f"Weights for {label_of(subject.name, subject.info)}"))
    print(trial_text(trial, " and ".join(f"recall@{budget_label(budget)}" for budget in args.budgets)), end="\n\n")
    print(printable(f"Warning: {caution}") if caution else "The gain carries over to data that the fit did not see.")
    print("Left out means out of this fit. The starting weights may have been chosen on the same data.")
    print(printable(f"For the registration sheet, as entry.data: {declared}"))
    print(printable(f"Wrote {out}." + ("" if caution else f" Use it with --profile {out}")))
    return 0


def _declaration(suites: list[Suite]) -> str:
    listed = ", ".join(f"{suite.name} ({counted(len(suite.questions()), 'question')})" for suite in suites)
    return f"The weights were fitted by `minutebook bench tune` on {listed}."


def _tables(trial: Trial, args: argparse.Namespace) -> list[Table]:
    """A line for each weight that is not the extended profile's own."""
    tables: list[Table] = []
    for name, weight in (merged(args.weight) | trial.fitted).items():
        if weight != trial.start.get(name) or name in merged(args.weight):
            line = {"weight": int(weight) if weight == int(weight) else weight}
            if name.startswith("rewriters."):
                tables.append({"rewriters": {name.removeprefix("rewriters."): line}})
            else:
                tables.append({name: line} if name == "reranker" else {"signals": {name: line}})
    return tables


def _as_seen_from(out: Path, profile: str) -> str:
    """A path in `extends` starts from its own file's folder."""
    path = Path(profile).expanduser()
    return os.path.relpath(path.resolve(), out.resolve().parent) if path.is_file() else profile
