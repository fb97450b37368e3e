"""What a replay sends for one user: the Adds, when each question is asked, and what Streaming writes back."""

import hashlib
import json
import math
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle

from minutebook_bench.suites.history import Question, User
from minutebook_bench.words import spaced
from minutebook_common.contract import Json, split_history, text_of

# Streaming asks at a few fixed points. Asking right after the evidence would tell a server where to look.
CHECKPOINTS = 5
FEEDBACK = "Streaming online QA feedback: an answer was graded for the question: "
WRONG = "The answer given, which was graded wrong, was: "
_MADE_UP_CHARS = 40


@dataclass
class Add:
    session_id: str
    request_id: str
    messages: list[Json]
    keys: set[str | None] = field(default_factory=set)
    then_ask: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    user: User
    user_id: str
    adds: list[Add]
    feedback: dict[str, Add]  # what follows each question
    wrong: dict[str, str]  # the wrong answers in that feedback


def plan_of(user: User, kept_as: str | None, streaming: bool) -> Plan:
    """A user who is kept is named by their history, so that a later run finds them, and an edited one is new."""
    history = [[session.whole, [message.wire() for message in session.messages]] for session in user.history.sessions]
    user_id = f"bench-{uuid.uuid4().hex if kept_as is None else _digest(kept_as, history)}"
    adds = list(_adds(user, user_id))
    if not streaming:
        adds[-1].then_ask += user.questions
        return Plan(user, user_id, adds, {}, {})

    stored_after, stride = _stored_after(user, adds), math.ceil(len(adds) / CHECKPOINTS)
    wrong, feedback = _wrong_answers(user), {}
    for name, question in user.questions.items():
        needed = max((stored_after.get(key, 1) for key in question.labelled_keys()), default=len(adds))
        adds[min(math.ceil(needed / stride) * stride, len(adds)) - 1].then_ask.append(name)
        # A right answer is left out, or a server would be rewarded for ranking it.
        text = FEEDBACK + text_of(question.wire()["query"]) + (f"\n{WRONG}{wrong[name]}" if name in wrong else "")
        feedback[name] = Add(uuid.uuid4().hex, uuid.uuid4().hex, [{"role": "user", "content": text}])
    return Plan(user, user_id, adds, feedback, wrong)


def _wrong_answers(user: User) -> dict[str, str]:
    """For every second question: a stale fact, else another option, another answer, or some unrelated words."""
    questions = list(user.questions.values())
    labelled = {key for question in user.history.questions for key in question.labelled_keys()}
    unrelated = (it for it in user.history.messages() if it.key not in labelled and not it.is_blank())
    made_up = cycle([text_of(it.wire()["content"])[:_MADE_UP_CHARS] for it in unrelated] or ["Nobody knows."])

    def wrong(place: int, question: Question) -> str:
        right = (question.answer or "").strip().casefold()
        stale = (user.history.spans.get(key) for key in question.stale)
        options = question.options or () if right else ()
        others = (it.answer for it in questions[place + 1 : place + 9] if right)
        return next((it for it in (*stale, *options, *others) if it and not _alike(it, right)), next(made_up))

    return {name: wrong(place, it) for place, (name, it) in enumerate(user.questions.items()) if place % 2 == 0}


def _alike(answer: str, right: str) -> bool:
    return bool(right) and (spaced(right) in spaced(answer) or spaced(answer) in spaced(right))


def _adds(user: User, user_id: str) -> Iterator[Add]:
    for number, session in enumerate(user.history.sessions):
        session_id = _digest(user_id, number)  # a data set's own ids can name the sessions that hold the answer
        messages = [message for message in session.messages if not message.is_blank()]
        sent, keys = [message.wire() for message in messages], (message.key for message in messages)
        for part, chunk in enumerate([sent] if session.whole and sent else split_history(sent)):
            yield Add(session_id, _digest(session_id, part), chunk, {next(keys) for _ in chunk})


def _stored_after(user: User, adds: list[Add]) -> dict[str | None, int]:
    """How many Adds it takes to store each key. A span that no one Add holds takes them all."""
    stored = {key: count for count, add in enumerate(adds, 1) for key in add.keys}
    wanted = {key for question in user.questions.values() for key in question.labelled_keys()}
    if spans := {key: spaced(text) for key, text in user.history.spans.items() if key in wanted}:
        texts = [spaced("\n".join(text_of(message["content"]) for message in add.messages)) for add in adds]
        for key, span in spans.items():
            stored[key] = max((count for count, text in enumerate(texts, 1) if span in text), default=len(adds))
    return stored


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
