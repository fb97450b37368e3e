"""Plays a suite against a memory: each user's history as Adds, its questions as Searches, then a delete."""

import math
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import Protocol

from tqdm import tqdm

from minutebook_bench.errors import BenchError
from minutebook_bench.subjects import Memory
from minutebook_bench.suites.history import Question, Suite, User
from minutebook_bench.target import TOP_K, Json, chunk_session, text_of
from minutebook_bench.terminal import note, printable
from minutebook_bench.words import Shown

# Streaming asks at a few fixed points. Asking right after the evidence would tell a server where to look.
CHECKPOINTS = 5
FEEDBACK = "Streaming online QA feedback: an answer was graded for the question: "


@dataclass(frozen=True)
class Results:
    contents: list[Shown]
    seconds: float


class Search(Protocol):
    """Searches for the question at hand. `extra` fields join the request."""

    def __call__(self, **extra: object) -> Results: ...


# Given a question's id, the question and its search, does whatever the measurement is.
Examiner = Callable[[str, Question, Search], None]


@dataclass
class _Add:
    session_id: str
    messages: list[Json]
    keys: set[str | None] = field(default_factory=set)
    then_ask: list[str] = field(default_factory=list)


def replay(
    memory: Memory, suite: Suite, examiner_for: Callable[[User], Examiner], *, clients: int, streaming: bool = False
) -> list[float]:
    """Return the seconds of each Add. The first failure, or Ctrl-C, stops every user."""
    plans = [(user, _plan(user, streaming)) for user in suite.users]
    adds, questions = sum(len(plan) for _, plan in plans), len(suite.questions())
    note(f"{suite.name}: {len(plans)} users, {adds} Adds, {questions} questions")
    with (
        tqdm(total=adds + questions, desc=printable(suite.name), unit="step", leave=False, disable=None) as bar,
        ThreadPoolExecutor(clients) as pool,
    ):
        player = _Player(memory, examiner_for, bar.update, streaming)
        try:
            for finished in as_completed([pool.submit(player.play, user, plan) for user, plan in plans]):
                finished.result()
        except BaseException:
            player.stopped.set()
            memory.give_up()
            pool.shutdown(cancel_futures=True)
            raise
    if player.left_behind:
        note(f"The server has no working /delete, so {len(player.left_behind)} users named bench-... stay on it.")
    return player.add_seconds


def _plan(user: User, streaming: bool) -> list[_Add]:
    """The user's Adds, each with the questions to ask once it is stored."""
    adds = list(_adds(user))
    stored_after = {key: count for count, add in enumerate(adds, 1) for key in add.keys}
    stride = math.ceil(len(adds) / CHECKPOINTS) if streaming else len(adds)
    for name, question in user.questions.items():
        needed = max((stored_after.get(key, 1) for key in question.evidence_keys()), default=len(adds))
        adds[min(math.ceil(needed / stride) * stride, len(adds)) - 1].then_ask.append(name)
    return adds


def _adds(user: User) -> Iterator[_Add]:
    for session in user.history.sessions:
        session_id = uuid.uuid4().hex  # a data set's own ids can name the sessions that hold the answer
        messages = [message for message in session.messages if not message.is_blank()]
        sent, keys = [message.wire() for message in messages], (message.key for message in messages)
        for chunk in [sent] if session.whole and sent else chunk_session(sent):
            yield _Add(session_id, chunk, {next(keys) for _ in chunk})


@dataclass
class _Player:
    memory: Memory
    examiner_for: Callable[[User], Examiner]
    step: Callable[[], object]
    streaming: bool
    stopped: threading.Event = field(default_factory=threading.Event)
    add_seconds: list[float] = field(default_factory=list)
    left_behind: list[str] = field(default_factory=list)

    def play(self, user: User, plan: list[_Add]) -> None:
        user_id = f"bench-{uuid.uuid4().hex}"
        examine = self.examiner_for(user)
        try:
            for add in plan:
                self._add(user_id, add)
                self.step()
                for name in add.then_ask:
                    examine(name, user.questions[name], self._search_for(user_id, user.questions[name]))
                    self.step()
                    if self.streaming:
                        self._add(user_id, _feedback(user.questions[name]))
        finally:
            if not self.memory.delete(user_id):
                self.left_behind.append(user_id)

    def _add(self, user_id: str, add: _Add) -> None:
        body = {"request_id": uuid.uuid4().hex, "user_id": user_id, "session_id": add.session_id}
        reply, seconds = self._timed(self.memory.add, body | {"messages": add.messages})
        if reply.get("success") is False:
            raise BenchError('An Add answered 200 with "success": false. Try `minutebook check` on the server.')
        self.add_seconds.append(seconds)

    def _search_for(self, user_id: str, question: Question) -> Search:
        def search(**extra: object) -> Results:
            body = question.wire() | {"user_id": user_id, "top_k": TOP_K} | extra
            reply, seconds = self._timed(self.memory.search, body)
            return Results(_contents(reply), seconds)

        return search

    def _timed(self, call: Callable[[Json], Json], body: Json) -> tuple[Json, float]:
        if self.stopped.is_set():
            raise CancelledError
        start = time.perf_counter()
        return call(body), time.perf_counter() - start


def _feedback(question: Question) -> _Add:
    """The leaderboard writes each graded answer back. This is the same clutter, without the answer."""
    return _Add(uuid.uuid4().hex, [{"role": "user", "content": FEEDBACK + text_of(question.wire()["query"])}])


def _contents(reply: Json) -> list[Shown]:
    items = reply.get("data")
    if not isinstance(items, list) or not all(isinstance(item, dict) and _is_content(item) for item in items):
        raise BenchError('A Search did not return {"data": [{"content": ...}]}. Try `minutebook check` on the server.')
    if len(items) > TOP_K:
        raise BenchError(f"A Search returned {len(items)} items for top_k {TOP_K}, which breaks the contract.")
    return [item["content"] for item in items]


def _is_content(item: Json) -> bool:
    content = item.get("content")
    return isinstance(content, str) or (isinstance(content, list) and all(isinstance(part, dict) for part in content))
