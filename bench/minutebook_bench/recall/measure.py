"""Measures one subject on some suites."""

from functools import partial

from minutebook_bench.errors import BenchError
from minutebook_bench.recall.matching import Matcher, Reading
from minutebook_bench.recall.runs import Outcome, Run, SuiteRun
from minutebook_bench.replay import Examiner, Results, Search, replay
from minutebook_bench.subjects import Subject
from minutebook_bench.suites.history import Question, Suite, User
from minutebook_bench.words import flatten, tokens


def measure(subject: Subject, suites: list[Suite], signals: list[str], *, clients: int, streaming: bool) -> Run:
    """Each question is searched once as it is, and once more without each of `signals`."""
    measured = []
    for suite in suites:
        outcomes: dict[str, Outcome] = {}
        examiner_for = partial(_examiner, signals, outcomes)
        add_seconds = replay(subject.memory, suite, examiner_for, clients=clients, streaming=streaming)
        questions = [outcomes[name] for name in suite.questions()]
        measured.append(SuiteRun(name=suite.name, add_seconds=[round(s, 5) for s in add_seconds], questions=questions))
    return Run(name=subject.name, server=subject.info, streaming=streaming, clients=clients, suites=measured)


def signals_of(subject: Subject) -> list[str]:
    """The signals that a server has on."""
    weights = subject.info.get("weights")
    if not isinstance(weights, dict):
        raise BenchError(f"--ablate needs the weights in a server's /info. {subject.name} gave none: is the key right?")
    return [signal for signal, weight in weights.items() if weight]


def _examiner(signals: list[str], outcomes: dict[str, Outcome], user: User) -> Examiner:
    matcher = Matcher(user)

    def examine(name: str, question: Question, search: Search) -> None:
        results = search()
        reading = _reading(results)
        outcomes[name] = Outcome(
            id=name,
            category=question.category,
            query=question.label(),
            found_at=matcher.found_at(question, reading),
            found_without={off: matcher.found_at(question, _reading(search(weights={off: 0}))) for off in signals},
            results=len(reading.texts),
            dated=reading.dated(),
            whole=matcher.whole(question, reading),
            returned_tokens=sum(map(tokens, reading.texts)),
            search_seconds=round(results.seconds, 5),
        )

    return examine


def _reading(results: Results) -> Reading:
    return Reading([flatten(content) for content in results.contents])
