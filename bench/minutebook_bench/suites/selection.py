"""The flags that choose data, and the suites that they name."""

import argparse
import hashlib
import re
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from minutebook_bench.errors import BenchError
from minutebook_bench.flags import positive
from minutebook_bench.suites import beam, locomo, memorycode, swecontext, synthetic
from minutebook_bench.suites.files import read_histories
from minutebook_bench.suites.history import History, Question, Suite, User
from minutebook_server.terminal import note


def data_arguments(parser: argparse.ArgumentParser, streaming: bool = True) -> None:
    parser.add_argument(
        "--data",
        nargs="+",
        action="extend",
        help="synthetic (the default), locomo (downloaded), a JSONL file, or a published data set's file or folder",
    )
    parser.add_argument("--users", type=positive, metavar="N", help="only the first N users of each suite")
    parser.add_argument("--questions", type=positive, metavar="N", help="only a fixed sample of N from each suite")
    if streaming:
        parser.add_argument("--streaming", action="store_true", help="ask the questions between the Adds")


def load_suites(args: argparse.Namespace, usable: Callable[[Question], bool] = lambda question: True) -> list[Suite]:
    """Read everything before any request is made, so that a bad file costs no time."""
    suites: list[Suite] = []
    for typed in dict.fromkeys(args.data or ["synthetic"]):
        name, histories = _open(typed)
        if any(suite.name == name for suite in suites):
            name = typed
        users = [
            User(history, {f"{user}.{number}": question for number, question in enumerate(history.questions, 1)})
            for user, history in enumerate(islice(histories, args.users), 1)
        ]
        suites.append(_choose(Suite(name, users), usable, args.questions))
    return suites


def _open(typed: str) -> tuple[str, Iterable[History]]:
    if typed.lower() == "synthetic":
        return "synthetic", synthetic.histories()
    if typed.lower() == "locomo":
        return "locomo", read_histories(locomo.download())
    if "://" in typed:
        raise BenchError("--data takes files. Put the server's URL before it.")
    path = Path(typed).expanduser()
    if not path.exists():
        raise BenchError(f"--data: there is no file {typed!r}. The built-in names are synthetic and locomo.")
    if path.name == beam.CHAT_FILE:
        path = path.parent
    if path.is_dir():
        if memorycode.dialogues_in(path):
            return "memorycode", read_histories(path)
        if swecontext.cases_in(path):
            return "swe-contextbench", read_histories(path)
        name = path.resolve().name
        return name if "beam" in name.lower() else f"beam-{name}", read_histories(path)
    return re.sub(r"(?i)(\.jsonl?)?(\.gz)?$", "", path.name), read_histories(path)


def _choose(suite: Suite, usable: Callable[[Question], bool], limit: int | None) -> Suite:
    questions = suite.questions()
    ids = [name for name, question in questions.items() if usable(question)]
    if not ids:
        raise BenchError(f"{suite.name} has no question{' with evidence' if questions else ''}.")
    if len(ids) < len(questions):
        note(f"{suite.name}: {len(questions) - len(ids)} of {len(questions)} questions name no evidence: left out.")
    # Ordering by a hash gives the same sample everywhere, and a larger sample holds every smaller one.
    chosen = set(sorted(ids, key=lambda name: hashlib.sha256(name.encode()).digest())[:limit])
    users = [
        User(user.history, {name: question for name, question in user.questions.items() if name in chosen})
        for user in suite.users
    ]
    return Suite(suite.name, [user for user in users if user.questions])
