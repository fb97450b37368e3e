"""Measure how much of each question's evidence a server returns within a budget of tokens."""

import argparse
from pathlib import Path

from minutebook_bench.baseline import Baseline
from minutebook_bench.errors import BenchError
from minutebook_bench.outputs import require_writable
from minutebook_bench.recall.figures import Comparison, compare
from minutebook_bench.recall.measure import measure, signals_of
from minutebook_bench.recall.report import comparison_text, run_text, write_json
from minutebook_bench.recall.runs import Run, read_runs
from minutebook_bench.subjects import from_profile, named_subjects, subject_arguments
from minutebook_bench.suites.history import Suite
from minutebook_bench.suites.selection import data_arguments, load_suites
from minutebook_bench.words import budget

_PLOT_FORMATS = (".png", ".svg", ".pdf")


def arguments(parser: argparse.ArgumentParser) -> None:
    subject_arguments(parser)
    data_arguments(parser)
    parser.add_argument(
        "--budgets", type=_budgets, default="1k,4k,16k", metavar="LIST", help="in tokens (default: 1k,4k,16k)"
    )
    parser.add_argument("--ablate", action="store_true", help="also search with each signal turned off")
    parser.add_argument(
        "--compare",
        nargs="+",
        action="extend",
        type=Path,
        metavar="FILE",
        help="saved runs to compare with; if no server is named, nothing new is measured",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the runs and their figures")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw recall against budget (.png, .svg or .pdf)")


def run(args: argparse.Namespace) -> int:
    saved: list[Run] = []
    for path in args.compare or ():
        for earlier in read_runs(path):
            saved.append(_named_apart(earlier, saved, path.stem))
    subjects = named_subjects(args) or ([] if saved else [from_profile("default")])
    _check_flags(args, measuring=bool(subjects))
    suites = load_suites(args, lambda question: bool(question.evidence)) if subjects else []
    if saved and suites:
        _require_common_question(saved[0], suites)

    for earlier in saved:
        print(run_text(earlier, args.budgets), end="\n\n")
    measured: list[Run] = []
    for starting in subjects:
        with starting as subject:
            signals = signals_of(subject) if args.ablate and not isinstance(subject.memory, Baseline) else []
            result = measure(subject, suites, signals, clients=args.clients, streaming=args.streaming)
        measured.append(_named_apart(result, saved + measured, "new"))
        if args.json:  # now, so that a later subject's failure does not lose this one
            write_json(args.json, measured, [], args.budgets)
        print(run_text(measured[-1], args.budgets), end="\n\n", flush=True)

    first, *others = saved + measured
    comparisons: list[Comparison] = [found for other in others for found in compare(first, other, args.budgets)]
    for comparison in comparisons:
        print(comparison_text(comparison), end="\n\n")
    if args.json:
        write_json(args.json, measured or saved, comparisons, args.budgets)
    if args.plot:
        from minutebook_bench.recall.plot import write_plot  # matplotlib takes a second to import

        write_plot(args.plot, saved + measured, args.budgets)
    print("Recall is the share of the evidence that a reader was shown. It is not answer accuracy.")
    return 0


def _check_flags(args: argparse.Namespace, measuring: bool) -> None:
    """Refuse now what would otherwise fail, or be ignored, after a long run."""
    if not measuring and (args.data or args.users or args.questions or args.streaming or args.ablate):
        raise BenchError("With --compare alone nothing is measured. Name a URL, a --profile or --baseline.")
    if args.ablate and args.baseline and not (args.url or args.profile):
        raise BenchError("The baseline has no signals to ablate. Name a URL or a --profile.")
    if args.plot and args.plot.suffix.lower() not in _PLOT_FORMATS:
        raise BenchError(f"--plot takes a file whose name ends in one of {', '.join(_PLOT_FORMATS)}.")
    require_writable(args.json, args.plot, inputs=args.data or ())


def _require_common_question(earlier: Run, suites: list[Suite]) -> None:
    asked = {(suite.name, outcome.id, outcome.query) for suite in earlier.suites for outcome in suite.questions}
    if asked.isdisjoint(
        (suite.name, name, question.label()) for suite in suites for name, question in suite.questions().items()
    ):
        names = ", ".join(repr(suite.name) for suite in earlier.suites)
        raise BenchError(f"The saved run asked none of these questions. Give the --data that it had: {names}.")


def _named_apart(run: Run, others: list[Run], origin: str) -> Run:
    """Two runs of one profile need different names in a comparison and a legend."""
    taken, name = {other.name for other in others}, run.name
    while name in taken:
        name = f"{name} ({origin})"
    return run.model_copy(update={"name": name})


def _budgets(typed: str) -> list[int]:
    return sorted({budget(part) for part in typed.replace(",", " ").split() or [typed]})
