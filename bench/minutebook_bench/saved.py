"""Runs of `recall` and `answers`: how they are saved, read again, and paired question by question."""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from minutebook_bench.errors import BenchError
from minutebook_bench.suites.history import Suite
from minutebook_common.contract import Json
from minutebook_server.terminal import table

_WORSE_SHOWN = 20


class Asked(BaseModel):
    id: str
    category: str
    query: str


T = TypeVar("T")
Q = TypeVar("Q", bound=Asked)
D = TypeVar("D", bound=BaseModel)


class SuiteOf(BaseModel, Generic[Q]):
    name: str
    questions: list[Q] = Field(min_length=1)


class RunOf(BaseModel, Generic[T]):
    name: str
    server: Json
    suites: list[T] = Field(min_length=1)


class Document(BaseModel, Generic[T]):
    format: Literal[1]
    runs: list[T] = Field(min_length=1)


def saved_arguments(parser: argparse.ArgumentParser) -> None:
    compare = "saved runs to compare with; if no server is named, nothing new is measured"
    parser.add_argument("--compare", nargs="+", action="extend", type=Path, metavar="FILE", help=compare)
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the figures, and every question's outcome")


def read_document(path: Path, kind: type[D], bench: str) -> D:
    try:
        return kind.model_validate(json.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise BenchError(f"{path} cannot be read ({error.strerror}).") from error
    except ValueError as error:
        raise BenchError(f"{path} is not a file that `minutebook bench {bench} --json` wrote.") from error


def write_document(
    path: Path,
    runs: Sequence[RunOf[Any]],
    summarise: Callable[[Any], Any],
    comparisons: Sequence[Any],
    **settings: Json,
) -> None:
    """Each suite gets its summary. That and the comparisons are dataclasses."""
    saved = [
        run.model_dump(exclude={"suites"})
        | {"suites": [{"summary": asdict(summarise(suite))} | suite.model_dump() for suite in run.suites]}
        for run in runs
    ]
    document = {"format": 1, **settings, "runs": saved, "comparisons": list(map(asdict, comparisons))}
    path.write_text(json.dumps(document) + "\n", encoding="utf-8")


def require_common_question(earlier: RunOf[Any], suites: list[Suite]) -> None:
    """Before anything is measured, or paid for."""
    asked = {(suite.name, it.id, it.query) for suite in earlier.suites for it in suite.questions}
    if asked.isdisjoint((suite.name, name, it.label()) for suite in suites for name, it in suite.questions().items()):
        names = ", ".join(repr(suite.name) for suite in earlier.suites)
        raise BenchError(f"The saved run asked none of these questions. Give the --data that it had: {names}.")


def paired(before: Sequence[SuiteOf[Q]], after: Sequence[SuiteOf[Q]]) -> dict[str, list[tuple[Q, Q]]]:
    """By suite, the questions that both runs asked: the same suite, id and query."""
    earlier = {(suite.name, it.id, it.query): it for suite in before for it in suite.questions}
    pairs = {
        suite.name: [(old, new) for new in suite.questions if (old := earlier.get((suite.name, new.id, new.query)))]
        for suite in after
    }
    return {name: found for name, found in pairs.items() if found}


def by_category(items: Iterable[T], category_of: Callable[[T], str]) -> dict[str, list[T]]:
    return {name: list(group) for name, group in groupby(sorted(items, key=category_of), category_of)}


def worse_text(header: list[str], rows: list[list[str]], left: int, where: str) -> str:
    """The first of the questions that got worse. `where` says what lists the rest."""
    if not rows:
        return "No question got worse."
    more = f"\n...and {len(rows) - _WORSE_SHOWN} more, which {where}." * (len(rows) > _WORSE_SHOWN)
    return table(["got worse", *header], rows[:_WORSE_SHOWN], left=left) + more
