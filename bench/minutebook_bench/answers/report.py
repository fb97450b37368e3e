"""Accuracy by category, as a table and as JSON."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import get_args

from minutebook_bench.answers.exam import Graded, Verdict
from minutebook_bench.answers.model import Tokens
from minutebook_bench.intervals import Estimate, share
from minutebook_common.contract import Json
from minutebook_server.terminal import printable, table


@dataclass(frozen=True)
class Accuracy:
    questions: int
    accuracy: Estimate
    verdicts: dict[str, int]
    reader_tokens: Tokens
    judge_tokens: Tokens


def suite_text(title: str, graded: list[Graded]) -> str:
    overall = _accuracy(graded)
    rows = [
        [name, row.questions, row.accuracy, *row.verdicts.values()]
        for name, row in [*_by_category(graded).items(), ("all", overall)]
    ]
    lines = [
        printable(f"{title} (95% intervals)"),
        table(["category", "questions", "accuracy", *overall.verdicts], rows),
        f"Tokens: the reader {tokens_text(overall.reader_tokens)}; the judge {tokens_text(overall.judge_tokens)}",
    ]
    if failed := [question for question in graded if question.failure]:
        lines.append(f"{len(failed)} failed and count as wrong. The same command tries them again.")
        lines.append(printable(f"The first is {failed[0].id}: {failed[0].failure}"))
    return "\n".join(lines)


def suite_json(name: str, graded: list[Graded]) -> Json:
    categories = {category: asdict(row) for category, row in _by_category(graded).items()}
    summary = {"overall": asdict(_accuracy(graded)), "categories": categories}
    return {"name": name, "summary": summary, "questions": [asdict(question) for question in graded]}


def tokens_text(tokens: Tokens) -> str:
    return f"{tokens.input:,} in, {tokens.output:,} out"


def _by_category(graded: list[Graded]) -> dict[str, Accuracy]:
    categories = sorted({question.category for question in graded})
    return {name: _accuracy([question for question in graded if question.category == name]) for name in categories}


def _accuracy(graded: list[Graded]) -> Accuracy:
    counts = Counter(question.verdict for question in graded)
    return Accuracy(
        questions=len(graded),
        accuracy=share([question.verdict == "correct" for question in graded]),
        verdicts={verdict: counts[verdict] for verdict in get_args(Verdict)},
        reader_tokens=sum((question.reader_tokens for question in graded), Tokens()),
        judge_tokens=sum((question.judge_tokens for question in graded), Tokens()),
    )
