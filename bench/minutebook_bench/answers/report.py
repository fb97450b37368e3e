"""A run's accuracy by category, and two runs' verdicts question by question."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from pydantic import Field

from minutebook_bench.answers.exam import Graded, Verdict
from minutebook_bench.answers.model import Tokens
from minutebook_bench.intervals import Estimate, Shift, share, shift, shifts_table
from minutebook_bench.saved import Document, RunOf, SuiteOf, by_category, paired, read_document, worse_text
from minutebook_common.contract import Json
from minutebook_server.terminal import printable, table


class Sitting(RunOf[SuiteOf[Graded]]):
    """A run, with the settings of the models that read and judged it. A file has those once for all its runs."""

    models: Json = Field(default={}, exclude=True)


class _Saved(Document[Sitting]):
    reader: Json
    judge: Json


@dataclass(frozen=True)
class Accuracy:
    questions: int
    accuracy: Estimate
    verdicts: dict[str, int]
    reader_tokens: Tokens
    judge_tokens: Tokens


@dataclass(frozen=True)
class Summary:
    overall: Accuracy
    categories: dict[str, Accuracy]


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


def read_sittings(path: Path) -> list[Sitting]:
    saved = read_document(path, _Saved, "answers")
    models = {"reader": saved.reader, "judge": saved.judge}
    return [run.model_copy(update={"name": f"{run.name} ({path.stem})", "models": models}) for run in saved.runs]


def summarise(suite: SuiteOf[Graded]) -> Summary:
    categories = by_category(suite.questions, lambda it: it.category)
    return Summary(_accuracy(suite.questions), {name: _accuracy(own) for name, own in categories.items()})


def compare(before: Sitting, after: Sitting) -> Iterator[Comparison]:
    for suite, pairs in paired(before.suites, after.suites).items():
        categories = {name: _shift(own) for name, own in by_category(pairs, lambda pair: pair[1].category).items()}
        worse = [new.model_dump() for old, new in pairs if old.verdict == "correct" != new.verdict]
        same = before.models == after.models
        yield Comparison(before.name, after.name, suite, len(pairs), _shift(pairs), categories, worse, same)


def suite_text(title: str, suite: SuiteOf[Graded]) -> str:
    overall = (summary := summarise(suite)).overall
    rows = [
        [name, row.questions, row.accuracy, *row.verdicts.values()]
        for name, row in [*summary.categories.items(), ("all", overall)]
    ]
    lines = [
        printable(f"{title} (95% intervals)"),
        table(["category", "questions", "accuracy", *overall.verdicts], rows),
        f"Tokens: the reader {tokens_text(overall.reader_tokens)}; the judge {tokens_text(overall.judge_tokens)}",
    ]
    if failed := [question for question in suite.questions if question.failure]:
        lines.append(f"{len(failed)} failed and count as wrong. The same command tries them again.")
        lines.append(printable(f"The first is {failed[0].id}: {failed[0].failure}"))
    return "\n".join(lines)


def comparison_text(comparison: Comparison) -> str:
    title = f"Accuracy from {comparison.before} to {comparison.after} on {comparison.suite}: {comparison.paired} pairs"
    lines = [printable(title), shifts_table("category", comparison.categories | {"all": comparison.overall})]
    if not comparison.same_models:
        lines.append("The reader, the judge or their settings differ, so the change is not the memory's alone.")
    texts = ["query", "reference", "answer"]
    rows = [[it["id"], *(printable(it[field], 40) for field in texts), it["verdict"]] for it in comparison.worse]
    return "\n".join([*lines, "", worse_text([*texts, "verdict"], rows, 5, "--json lists")])


def tokens_text(tokens: Tokens) -> str:
    return f"{tokens.input:,} in, {tokens.output:,} out"


def _accuracy(graded: list[Graded]) -> Accuracy:
    counts = Counter(question.verdict for question in graded)
    return Accuracy(
        questions=len(graded),
        accuracy=share([question.verdict == "correct" for question in graded]),
        verdicts={verdict: counts[verdict] for verdict in get_args(Verdict)},
        reader_tokens=sum((question.reader_tokens for question in graded), Tokens()),
        judge_tokens=sum((question.judge_tokens for question in graded), Tokens()),
    )


def _shift(pairs: list[tuple[Graded, Graded]]) -> Shift:
    return shift([(old.verdict == "correct", new.verdict == "correct") for old, new in pairs])
