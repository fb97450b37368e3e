"""Two runs' verdicts, question by question."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from minutebook_bench.errors import BenchError
from minutebook_bench.intervals import Shift, shift, shifts_table
from minutebook_common.contract import Json
from minutebook_server.terminal import printable, table

_WORSE_SHOWN = 20


class Answer(BaseModel):
    id: str
    category: str
    query: str
    reference: str | None
    answer: str
    verdict: str


class SuiteAnswers(BaseModel):
    name: str
    questions: list[Answer]


class Sitting(BaseModel):
    """A run, with the settings of the models that read and judged it."""

    name: str
    suites: list[SuiteAnswers]
    models: tuple[Json, Json] | None = None


class _Saved(BaseModel):
    format: Literal[1]
    reader: Json
    judge: Json
    runs: list[Sitting] = Field(min_length=1)


@dataclass(frozen=True)
class Comparison:
    before: str
    after: str
    suite: str
    paired: int
    overall: Shift
    categories: dict[str, Shift]
    worse: list[Json]
    same_models: bool


def sittings_in(document: Json, origin: str = "") -> list[Sitting]:
    saved = _Saved.model_validate(document)
    named = ({"name": f"{run.name} ({origin})" if origin else run.name} for run in saved.runs)
    return [
        run.model_copy(update=name | {"models": (saved.reader, saved.judge)})
        for run, name in zip(saved.runs, named, strict=True)
    ]


def read_sittings(path: Path) -> list[Sitting]:
    try:
        return sittings_in(json.loads(path.read_text(encoding="utf-8-sig")), path.stem)
    except OSError as error:
        raise BenchError(f"{path} cannot be read ({error.strerror}).") from error
    except ValueError as error:
        raise BenchError(f"{path} is not a file that `minutebook bench answers --json` wrote.") from error


def compare(before: Sitting, after: Sitting) -> Iterator[Comparison]:
    """On the questions that both asked: the same suite, id and query."""
    earlier = {(suite.name, it.id, it.query): it for suite in before.suites for it in suite.questions}
    for suite in after.suites:
        pairs = [(old, new) for new in suite.questions if (old := earlier.get((suite.name, new.id, new.query)))]
        if pairs:
            categories = {
                category: _accuracy([pair for pair in pairs if pair[1].category == category])
                for category in sorted({new.category for _, new in pairs})
            }
            worse = [new.model_dump() for old, new in pairs if old.verdict == "correct" != new.verdict]
            same = before.models == after.models
            yield Comparison(before.name, after.name, suite.name, len(pairs), _accuracy(pairs), categories, worse, same)


def comparison_text(comparison: Comparison) -> str:
    title = f"Accuracy from {comparison.before} to {comparison.after} on {comparison.suite}: {comparison.paired} pairs"
    lines = [printable(title), shifts_table("category", comparison.categories | {"all": comparison.overall})]
    if not comparison.same_models:
        lines.append("The reader, the judge or their settings differ, so the change is not the memory's alone.")
    rows = [
        [it["id"], *(printable(it[field], 40) for field in ("query", "reference", "answer")), it["verdict"]]
        for it in comparison.worse[:_WORSE_SHOWN]
    ]
    header = ["got worse", "query", "reference", "answer", "verdict"]
    lines += ["", table(header, rows, left=len(header)) if rows else "No question got worse."]
    if rest := len(comparison.worse) - len(rows):
        lines.append(f"...and {rest} more, which --json lists.")
    return "\n".join(lines)


def _accuracy(pairs: list[tuple[Answer, Answer]]) -> Shift:
    return shift([(old.verdict == "correct", new.verdict == "correct") for old, new in pairs])
