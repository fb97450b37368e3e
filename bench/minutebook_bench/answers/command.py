"""Measure how often a reader model answers correctly from a server's results. The models' tokens cost money."""

import argparse
import os
from contextlib import AbstractContextManager
from pathlib import Path

from minutebook_bench.answers import report
from minutebook_bench.answers.exam import Exam
from minutebook_bench.answers.journal import Journal
from minutebook_bench.answers.model import Model
from minutebook_bench.answers.report import Comparison, Sitting
from minutebook_bench.errors import BenchError
from minutebook_bench.flags import budget, require_writable
from minutebook_bench.saved import require_common_question, saved_arguments, write_document
from minutebook_bench.subjects import Subject, label_of, named_subjects, subject_arguments
from minutebook_bench.suites.history import Suite
from minutebook_bench.suites.selection import data_arguments, load_suites
from minutebook_server.terminal import note

_MODEL = "gpt-4o-mini"
_OPENAI = "https://api.openai.com/v1"
_JOURNAL = "answers-journal.jsonl"


def arguments(parser: argparse.ArgumentParser) -> None:
    subject_arguments(parser)
    data_arguments(parser)
    saved_arguments(parser)
    flag = parser.add_argument
    flag("--reader", default=_MODEL, metavar="MODEL", help=f"the model that answers (default: {_MODEL})")
    flag("--judge", metavar="MODEL", help="the model that grades (default: the reader's)")
    flag("--base-url", metavar="URL", help="their endpoint; its key is $OPENAI_API_KEY (default: $OPENAI_BASE_URL)")
    flag("--judge-base-url", metavar="URL", help="another endpoint for the judge; its key is $JUDGE_API_KEY")
    flag("--temperature", type=float, default=0.0, metavar="T", help="of both models (default: 0)")
    flag("--budget", type=budget, default="16k", metavar="N", help="tokens of results for the reader (default: 16k)")
    flag("--journal", type=Path, default=_JOURNAL, metavar="FILE", help=f"what a run resumes from ({_JOURNAL})")


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.temperature <= 2:
        raise BenchError("--temperature takes a number from 0 to 2.")
    require_writable(args.json, args.journal, inputs=args.data or ())
    saved = [sitting for path in args.compare or () for sitting in report.read_sittings(path)]
    if not (subjects := named_subjects(args, or_default=not saved)):
        if len(saved) < 2 or args.data or args.json:
            raise BenchError("With --compare alone nothing is measured. Give two runs, or name a URL or a --profile.")
        _compare(saved)
        return 0
    suites = load_suites(args)
    _require_references(suites)
    if saved:
        require_common_question(saved[0], suites)
    journal = Journal(args.journal)
    endpoint = (args.base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI, "OPENAI_API_KEY")
    # One provider's key never goes to another.
    judge_endpoint = (args.judge_base_url, "JUDGE_API_KEY") if args.judge_base_url else endpoint
    with (
        Model(args.reader, *endpoint, args.temperature) as reader,
        Model(args.judge or args.reader, *judge_endpoint, args.temperature) as judge,
    ):
        reader.require_working()
        judge.require_working()
        exam = Exam(reader, judge, journal, args.budget, args.streaming, args.clients)
        try:
            runs = [_measure(exam, subject, suites) for subject in subjects]
        except (BenchError, KeyboardInterrupt):
            if args.journal.exists():
                note(f"Stopped. The same command resumes from {args.journal}.")
            raise
        finally:
            note(f"Tokens spent by this command: {report.tokens_text(reader.spent + judge.spent)}")
    comparisons = _compare(saved + runs)
    if args.json:
        write_document(args.json, runs, report.summarise, comparisons, **runs[0].models)
    return int(any(it.verdict == "failed" for run in runs for suite in run.suites for it in suite.questions))


def _measure(exam: Exam, starting: AbstractContextManager[Subject], suites: list[Suite]) -> Sitting:
    measured = []
    with starting as subject:
        for suite in suites:
            measured.append(exam.sit(subject, suite))
            title = f"{label_of(subject.name, subject.info)} on {suite.name}{', Streaming' if exam.streaming else ''}"
            models = f"read by {exam.reader.name}, judged by {exam.judge.name}"
            print(report.suite_text(f"{title}, {models}", measured[-1]), end="\n\n", flush=True)
    settings = {"reader": exam.reader_settings(), "judge": exam.judge_settings()}
    return Sitting(name=subject.name, server=subject.info, suites=measured, models=settings)


def _compare(sittings: list[Sitting]) -> list[Comparison]:
    """Every run with the first."""
    comparisons = [found for other in sittings[1:] for found in report.compare(sittings[0], other)]
    if len(sittings) > 1 and not comparisons:
        raise BenchError("The runs have no question in common. Measure both on the same --data.")
    for comparison in comparisons:
        print(report.comparison_text(comparison), end="\n\n")
    return comparisons


def _require_references(suites: list[Suite]) -> None:
    """Leaving such a question out would shrink the denominator."""
    for suite in suites:
        if bare := [name for name, question in suite.questions().items() if not (question.answer or "").strip()]:
            raise BenchError(
                f'{suite.name} has no "answer" to grade against for {len(bare)} of its questions, first {bare[0]}.'
                " Add them, or use `minutebook bench recall`."
            )
