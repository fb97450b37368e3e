"""Measures one subject on some suites."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from minutebook_bench.matching import Depths, Reading, Span, words_of
from minutebook_bench.plan import WRONG
from minutebook_bench.recall.runs import Again, Outcome, Run, SuiteRun
from minutebook_bench.replay import Player, replay
from minutebook_bench.subjects import Subject
from minutebook_bench.suites.history import Question, Suite
from minutebook_bench.words import flatten, tokens
from minutebook_common.contract import text_of

FIRST_KEPT = 3


def measure(subject: Subject, suites: list[Suite], signals: list[str], *, clients: int, streaming: bool) -> Run:
    """Each question is searched once as it is, and once more without each of `signals`."""
    measured = []
    can_tell = subject.info.get("name") == "minutebook" and "method" in subject.info and not subject.info.get("frozen")
    for suite in suites:
        outcomes: dict[str, Outcome] = {}
        examine = partial(_examine, signals, outcomes, can_tell)
        add_seconds = replay(subject, suite, examine, clients=clients, streaming=streaming, again=True)
        questions = [outcomes[name] for name in suite.questions()]
        measured.append(SuiteRun(name=suite.name, add_seconds=[round(s, 5) for s in add_seconds], questions=questions))
    kept = subject.keeps and not streaming
    return Run(name=subject.name, server=subject.info, streaming=streaming, kept=kept, clients=clients, suites=measured)


def ablations(
    player: Player, question: Question, signals: Sequence[str], weights: Mapping[str, float]
) -> dict[str, Depths]:
    """The depths without each signal. One that gave this question no score is not searched without."""
    if not signals:
        return {}
    results = player.search(question, explain=True, weights=weights)
    explained = next((item.get("explain") for item in results.reply["data"]), None)
    same = player.matcher.found_at(question, results.reading())
    acting = [name for name in signals if not isinstance(explained, dict) or name in explained]
    return {off: player.found_at(question, weights={**weights, off: 0}) if off in acting else same for off in signals}


def _examine(
    signals: list[str], outcomes: dict[str, Outcome], can_tell: bool, player: Player, name: str, question: Question
) -> None:
    matcher, results = player.matcher, player.search(question)
    reading = results.reading()
    found_at = matcher.found_at(question, reading)
    if name in outcomes:
        wrong_at = reading.depth_of_span(Span(words_of(WRONG + player.plan.wrong[name])))
        outcomes[name].again = Again(found_at=found_at, wrong_at=wrong_at)
        return
    stale = [key for key in question.stale if matcher.depth_of(key, reading)]
    alone = matcher.stale_alone(question, reading) if stale else []
    asked = text_of(question.wire()["query"])
    outcomes[name] = Outcome(
        id=name,
        category=question.category,
        query=question.label(),
        found_at=found_at,
        usable_at=matcher.found_at(question, reading, question.needs) if question.needs else None,
        stale=bool(stale) if question.stale else None,
        stale_alone=bool(alone) if question.stale else None,
        withheld=_withheld(player, question, found_at) if can_tell else None,
        found_without=ablations(player, question, signals, {}),
        results=len(reading.texts),
        dated=reading.dated(),
        whole=matcher.whole(question, reading),
        returned_tokens=sum(map(tokens, reading.texts)),
        search_seconds=round(results.seconds, 5),
        asked="" if asked == question.label() else _storable(asked),
        evidence=[_storable(matcher.text_of(matcher.first_shown(it, reading)[0])) for it in question.evidence],
        ranks=list(map(reading.rank, found_at)),
        stale_shown=[_storable(matcher.text_of(key)) for key in stale],
        unpaired=list(map(_storable, alone[:FIRST_KEPT])),
        first=list(map(_storable, reading.texts[:FIRST_KEPT])),
    )


def _withheld(player: Player, question: Question, found_at: Depths) -> float:
    """The share of the evidence that is missing, and that a filter took out of a passage.

    Results with and without the filters cannot tell that: filters also reorder, and what they took may have ranked low.
    """
    if None not in found_at:
        return 0
    explained = player.search(question, explain=True).reply.get("explain") or {}
    if not (touched := {omission["id"] for omission in explained.get("withheld", ())}):
        return 0

    def in_those_passages(**switch: Any) -> Depths:
        texts = [flatten(it["content"]) for it in player.passages(question, **switch) if it["id"] in touched]
        return player.matcher.found_at(question, Reading(texts))

    pieces = zip(in_those_passages(withhold=False), in_those_passages(), found_at, strict=True)
    return sum(bool(stored and not left and not found) for stored, left, found in pieces) / len(found_at)


def _storable(text: str) -> str:
    """It must survive as JSON and UTF-8, which a lone surrogate would not."""
    return text.encode(errors="replace").decode()
