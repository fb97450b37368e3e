"""Generated chats between two friends, so that the bench runs offline. A smoke test, not a benchmark.

Facts are planted in a year of look-alike small talk. Only the `direct` questions can be settled by shared words.
"""

import random
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from importlib.resources import files

from minutebook_bench.suites.history import History, Message, Question, Session
from minutebook_common.contract import Json, milliseconds

_FRIENDS = (("Noor", "Tomas"), ("Imre", "Wanjiru"))
_FIRST_DAY = datetime(2024, 1, 6, 18, 30, tzinfo=UTC)
_SESSIONS = 40
_DAYS_APART = 9
_SMALL_TALK = 7  # exchanges a session
_DATED_QUESTIONS = 8

# Turns that stay together, each as (key, speaker, text).
_Exchange = list[tuple[str | None, str, str]]


def histories() -> Iterator[History]:
    phrases = tomllib.loads(files(__package__).joinpath("synthetic.toml").read_text(encoding="utf-8"))
    for seed, friends in enumerate(_FRIENDS):
        yield _history(phrases, friends, random.Random(seed))


def _history(phrases: Json, friends: tuple[str, str], chance: random.Random) -> History:
    days = [_FIRST_DAY + timedelta(days=_DAYS_APART * number) for number in range(_SESSIONS)]
    plan: list[list[_Exchange]] = [[] for _ in days]
    dated = _add_small_talk(plan, days, phrases, friends, chance)
    questions = chance.sample(dated, _DATED_QUESTIONS)
    for number, fact in enumerate(phrases["facts"]):
        questions.append(_plant(plan, f"fact{number}", fact, phrases, friends, chance))
    sessions = []
    for day, exchanges in zip(days, plan, strict=True):
        chance.shuffle(exchanges)
        messages = [
            Message(key=key, content=f"{speaker}: {text}", timestamp=milliseconds(day))
            for exchange in exchanges
            for key, speaker, text in exchange
        ]
        sessions.append(Session(messages=messages))
    return History(sessions=sessions, questions=questions)


def _add_small_talk(
    plan: list[list[_Exchange]], days: list[datetime], phrases: Json, friends: tuple[str, str], chance: random.Random
) -> list[Question]:
    """Fill every session with routines. Return the questions that only a speaker and a month can settle."""
    asked: dict[str, list[tuple[str, str]]] = {}
    for session, day in enumerate(days):
        for position in range(_SMALL_TALK):
            speaker, listener = chance.sample(friends, 2)
            routine = chance.choice(phrases["routines"])
            key, thing = f"{session}.{position}", chance.choice(routine["things"])
            told = routine["told"].format(thing=thing, when=chance.choice(phrases["whens"]))
            text = f"{chance.choice(phrases['openers'])} {told} {chance.choice(phrases['closers'])}"
            reply = f"{chance.choice(routine['replies'])} {chance.choice(phrases['asides'])}"
            plan[session].append([(key, speaker, text), (None, listener, reply)])
            asked.setdefault(routine["query"].format(who=speaker, month=f"{day:%B %Y}"), []).append((key, thing))
    return [
        Question(query=query, evidence=[[told[0][0]]], answer=told[0][1], category="dated")
        for query, told in asked.items()
        if len(told) == 1
    ]


def _plant(
    plan: list[list[_Exchange]], name: str, fact: Json, phrases: Json, friends: tuple[str, str], chance: random.Random
) -> Question:
    """Put a fact's statements into different sessions, in order."""
    speaker, listener = chance.sample(friends, 2)
    sessions = sorted(chance.sample(range(len(plan)), len(fact["told"])))
    for session, text in zip(sessions, fact["told"], strict=True):
        exchange: _Exchange = [(None, listener, fact["prompt"])] if "prompt" in fact else []
        exchange += [(f"{name}.{session}", speaker, text), (None, listener, chance.choice(phrases["asides"]))]
        plan[session].append(exchange)
    return Question(
        query=fact["query"].format(who=speaker),
        evidence=[[f"{name}.{session}"] for session in sessions],
        answer=fact["answer"],
        category=fact["category"],
    )
