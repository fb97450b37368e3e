"""Measure how much of each question's evidence a server returns within a budget of tokens."""

import argparse
from functools import partial
from pathlib import Path

from minutebook_bench.baseline import Baseline
from minutebook_bench.errors import BenchError, require
from minutebook_bench.flags import budgets, require_writable
from minutebook_bench.recall.figures import compare, summarise
from minutebook_bench.recall.measure import measure
from minutebook_bench.recall.page import write_page
from minutebook_bench.recall.report import comparison_text, run_text
from minutebook_bench.recall.runs import Run
from minutebook_bench.recall.show import chosen, show
from minutebook_bench.saved import Document, read_document, require_common_question, saved_arguments, write_document
from minutebook_bench.subjects import named_subjects, subject_arguments, weights_of
from minutebook_bench.suites.selection import data_arguments, load_suites
from minutebook_server.terminal import note

_PLOT_FORMATS = (".png", ".svg", ".pdf")


def arguments(parser: argparse.ArgumentParser) -> None:
    subject_arguments(parser)
    data_arguments(parser)
    saved_arguments(parser)
    parser.add_argument(
        "--budgets", type=budgets, default="1k,4k,16k", metavar="LIST", help="in tokens (default: 1k,4k,16k)"
    )
    parser.add_argument("--ablate", action="store_true", help="also search with each signal turned off")
    parser.add_argument("--show", metavar="QUESTION", help="open one question, by its id or some of its words")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write one HTML page with every win and loss")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw recall against budget (.png, .svg or .pdf)")


def run(args: argparse.Namespace) -> int:
    saved: list[Run] = []
    for path in args.compare or ():
        for earlier in read_document(path, Document[Run], "recall").runs:
            saved.append(_named_apart(earlier, saved, path.stem))
    subjects = named_subjects(args, or_default=not saved)
    _check_flags(args, measuring=bool(subjects))
    suites = load_suites(args, lambda question: bool(question.evidence)) if subjects else []
    if args.show is not None:
        one = chosen(suites, args.show)
        for starting in subjects:
            with starting as subject:
                print(show(subject, one), end="\n\n", flush=True)
        return 0
    if saved and suites:
        require_common_question(saved[0], suites)

    for earlier in saved:
        print(run_text(earlier, args.budgets), end="\n\n")
    measured: list[Run] = []
    summary_of = partial(summarise, budgets=args.budgets)
    for starting in subjects:
        with starting as subject:
            ablates = args.ablate and not isinstance(subject.memory, Baseline)
            signals = [name for name, weight in weights_of(subject, "--ablate").items() if weight] if ablates else []
            result = measure(subject, suites, signals, clients=args.clients, streaming=args.streaming)
        measured.append(_named_apart(result, saved + measured, "new"))
        if args.json:  # now, so that a later subject's failure does not lose this one
            write_document(args.json, measured, summary_of, [])
        print(run_text(measured[-1], args.budgets), end="\n\n", flush=True)

    first, *others = saved + measured
    comparisons = [found for other in others for found in compare(first, other, args.budgets)]
    for comparison in comparisons:
        print(comparison_text(comparison), end="\n\n")
    if args.json:
        write_document(args.json, measured or saved, summary_of, comparisons)
    if args.report:
        write_page(args.report, saved + measured, comparisons, args.budgets)
    if args.plot:
        from minutebook_bench.recall.plot import write_plot  # matplotlib takes a second to import

        write_plot(args.plot, saved + measured, args.budgets)
    print("Recall is the share of the evidence that a reader was shown. It is not answer accuracy.")
    return 0


def _check_flags(args: argparse.Namespace, measuring: bool) -> None:
    """Refuse now what would otherwise fail, or be ignored, after a long run."""
    if not measuring and (args.data or args.users or args.questions or args.streaming or args.ablate):
        raise BenchError("With --compare alone nothing is measured. Name a URL, a --profile or --baseline.")
    if args.ablate and args.baseline and not (args.urls or args.profile):
        raise BenchError("The baseline has no signals to ablate. Name a URL or a --profile.")
    if args.plot and args.plot.suffix.lower() not in _PLOT_FORMATS:
        raise BenchError(f"--plot takes a file whose name ends in one of {', '.join(_PLOT_FORMATS)}.")
    if args.plot:
        require("matplotlib", "--plot")
    if args.show is not None and any((args.compare, args.json, args.report, args.plot, args.ablate, args.streaming)):
        raise BenchError("--show opens one question and measures nothing: give it only a subject and --data.")
    if args.streaming and (args.store or args.keep):
        note("Streaming needs a history that is still growing, so it adds everything again and keeps nothing.")
    require_writable(args.json, args.plot, args.report, inputs=args.data or ())
    require_writable(args.plot, args.report, inputs=map(str, args.compare or ()))


def _named_apart(run: Run, others: list[Run], origin: str) -> Run:
    """Two runs of one profile need different names in a comparison and a legend."""
    taken, name = {other.name for other in others}, run.name
    while name in taken:
        name = f"{name} ({origin})"
    return run.model_copy(update={"name": name})
