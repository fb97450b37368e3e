"""Opens one question: where its labelled evidence ranked and why, and what came first instead."""

import textwrap
from collections.abc import Iterator

from minutebook_bench.errors import BenchError
from minutebook_bench.matching import Matcher, Reading
from minutebook_bench.replay import Player, replay
from minutebook_bench.subjects import Subject, label_of
from minutebook_bench.suites.history import Question, Suite, User
from minutebook_bench.words import flatten
from minutebook_common.contract import Json, text_of
from minutebook_server.terminal import printable

FIRST = 3
KEYS_A_GROUP = 3
_NAMED = 8
_WIDTH = 110


def chosen(suites: list[Suite], typed: str) -> Suite:
    """The one question that has this id (`3.17`, `locomo:3.17`) or else these words, with its user."""
    asked = [(suite, user, name) for suite in suites for user in suite.users for name in user.questions]
    wanted = " ".join(typed.casefold().split())
    found = [it for it in asked if wanted in (it[2], f"{it[0].name.casefold()}:{it[2]}")] or [
        (suite, user, name)
        for suite, user, name in asked
        if wanted.removesuffix("...") in " ".join(text_of(user.questions[name].wire()["query"]).casefold().split())
    ]
    if not found:
        mend = "Give the run's --data, --users and --questions."
        raise BenchError(printable(f"--show: no question has the id or the words {typed!r}. {mend}"))
    if len(found) > 1:
        names = ", ".join(f"{suite.name}:{name}" for suite, _, name in found[:_NAMED]) + ", ..." * (len(found) > _NAMED)
        raise BenchError(printable(f"--show: {typed!r} fits {len(found)} questions. Give one of {names}"))
    suite, user, name = found[0]
    return Suite(suite.name, [User(user.history, {name: user.questions[name]})])


def show(subject: Subject, suite: Suite) -> str:
    lines: list[str] = []

    def examine(player: Player, name: str, question: Question) -> None:
        lines.append(printable(f"{label_of(subject.name, subject.info)} on {suite.name}:{name}, {question.category}"))
        # Only a Minutebook is sent the additions, and a frozen one refuses `raw`.
        explains, ranks = "weights" in subject.info, "store" in subject.info and not subject.info.get("frozen")
        results = player.search(question, explain=True) if explains else player.search(question)
        passages = player.passages(question) if ranks else []
        lines.extend(_story(player.matcher, question, results.reply, results.reading(), passages))

    replay(subject, suite, examine, clients=1)
    return "\n".join(lines)


def _story(matcher: Matcher, question: Question, reply: Json, reading: Reading, passages: list[Json]) -> Iterator[str]:
    holds = [matcher.keys_in(flatten(passage["content"])) for passage in passages]

    def about(key: str) -> Iterator[str]:
        depth = matcher.depth_of(key, reading)
        where = f"result {reading.rank(depth)}, after {depth:,} tokens" if depth else "not in the results"
        if depth and question.needs and key in question.evidence_keys():
            where += "" if matcher.depth_of(key, reading, question.needs) else ", without what the question needs"
        yield printable(f"{key}: {where}")
        yield _quoted(matcher.text_of(key))
        if (place := next((place for place, keys in enumerate(holds) if key in keys), None)) is not None:
            yield f"    passage {place + 1} of the ranking, {_shares(passages[place])}"
        elif passages:
            yield f"    not among the best {len(passages):,} passages that may be shown"

    yield _quoted(text_of(question.wire()["query"]))
    for title, values in (("Options", question.options), ("Answer", [question.answer]), ("Needs", question.needs)):
        yield from (printable(f"{title}: {value}") for value in values or () if value)
    for number, group in enumerate(question.evidence, 1):
        yield f"\nEvidence {number} of {len(question.evidence)}" + f" (any of {len(group)})" * (len(group) > 1)
        for key in matcher.first_shown(group, reading)[:KEYS_A_GROUP]:
            yield from about(key)
    if question.stale:
        shown = [key for key in question.stale if matcher.depth_of(key, reading)]
        yield f"\nStale: {len(shown)} of {len(question.stale)} shown"
        for key in shown[:KEYS_A_GROUP]:
            yield from about(key)
    yield "\nWhat came first" if reply["data"] else "\nNothing came back."
    for number, item in enumerate(reply["data"][:FIRST], 1):
        yield f"result {number}" + (f", {_shares(item)}" if isinstance(item.get("explain"), dict) else "")
        yield _quoted(flatten(item["content"]))
    explained = reply.get("explain") or {}
    yield from (printable(f"{it['rewriter']} asked: {it['query']}") for it in explained.get("asked", ()))
    for it in explained.get("withheld", ())[:FIRST]:
        yield printable(f"{it['filter']} withheld from a passage with score {it['score']:.2f}: {it['reason']}")


def _shares(item: Json) -> str:
    shares = sorted(item["explain"].items(), key=lambda share: -abs(share[1]))
    listed = ", ".join(f"{name} {share:+.2f}" for name, share in shares if abs(share) >= 0.005)
    return printable(f"score {item['score']:.2f}: {listed}")


def _quoted(text: str) -> str:
    return "\n".join(f"    | {part}" for line in text.splitlines() for part in textwrap.wrap(printable(line), _WIDTH))
