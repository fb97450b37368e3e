"""Plays a suite against a memory: each user's history as Adds, its questions as Searches, then a delete."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import Any, Protocol

from tqdm import tqdm

from minutebook_bench.errors import BenchError
from minutebook_bench.plan import Add, Plan, plan_of
from minutebook_bench.subjects import Subject
from minutebook_bench.suites.history import Question, Suite, User
from minutebook_bench.words import Shown
from minutebook_common.contract import TOP_K, Json
from minutebook_server.terminal import note, printable


@dataclass(frozen=True)
class Results:
    reply: Json
    seconds: float

    @property
    def contents(self) -> list[Shown]:
        return [item["content"] for item in self.reply["data"]]


class Search(Protocol):
    """Searches for the question at hand. `extra` fields join the request."""

    def __call__(self, **extra: Any) -> Results: ...


# Given a question's id, the question and its search, does whatever the measurement is.
Examiner = Callable[[str, Question, Search], None]


def replay(
    subject: Subject,
    suite: Suite,
    examiner_for: Callable[[User], Examiner],
    *,
    clients: int,
    streaming: bool = False,
    again: bool = False,
    stored: bool = False,
) -> list[float]:
    """Return the seconds of each Add. The first failure, or Ctrl-C, stops every user.

    With `again`, Streaming ends by asking once more each question whose wrong answer it wrote back.
    With `stored`, an earlier replay has added the histories to this subject, which keeps them.
    """
    # Streaming asks of a history that is still growing, which one that was kept is not.
    keeps = subject.keeps and not streaming
    plans = [plan_of(user, str(subject.info.get("store")) if keeps else None, streaming) for user in suite.users]
    adds, questions = sum(len(plan.adds) for plan in plans), len(suite.questions())
    if not stored:
        note(f"{suite.name}: {len(plans)} users, {adds} Adds, {questions} questions")
    with (
        tqdm(total=adds + questions, desc=printable(suite.name), unit="step", leave=False, disable=None) as bar,
        ThreadPoolExecutor(clients) as pool,
    ):
        player = _Player(subject, examiner_for, bar.update, keeps, again, stored)
        try:
            for finished in as_completed([pool.submit(player.play, plan) for plan in plans]):
                finished.result()
        except BaseException:
            player.stopped.set()
            subject.memory.give_up()
            pool.shutdown(cancel_futures=True)
            raise
    if player.left_behind:
        note(f"The server has no working /delete, so {len(player.left_behind)} users named bench-... stay on it.")
    return player.add_seconds


@dataclass
class _Player:
    subject: Subject
    examiner_for: Callable[[User], Examiner]
    step: Callable[[], object]
    keeps: bool
    again: bool
    stored: bool
    stopped: threading.Event = field(default_factory=threading.Event)
    add_seconds: list[float] = field(default_factory=list)
    left_behind: list[str] = field(default_factory=list)

    def play(self, plan: Plan) -> None:
        examine, questions = self.examiner_for(plan.user), plan.user.questions

        def ask(name: str) -> None:
            examine(name, questions[name], self._search_for(plan.user_id, questions[name]))

        try:
            for add in plan.adds:
                if not self.stored:  # One that a kept user has already is a retry, and costs the server a look-up.
                    self._add(plan.user_id, add)
                self.step()
                for name in add.then_ask:
                    ask(name)
                    self.step()
                    if name in plan.feedback:
                        self._add(plan.user_id, plan.feedback[name])
            for name in plan.answered_wrongly if self.again else ():
                ask(name)
        finally:
            if not self.keeps and not self.subject.memory.delete(plan.user_id):
                self.left_behind.append(plan.user_id)

    def _add(self, user_id: str, add: Add) -> None:
        body = {"request_id": add.request_id, "user_id": user_id, "session_id": add.session_id}
        reply, seconds = self._timed(self.subject.memory.add, body | {"messages": add.messages})
        if reply.get("success") is False:
            raise BenchError('An Add answered 200 with "success": false. Try `minutebook check` on the server.')
        self.add_seconds.append(seconds)

    def _search_for(self, user_id: str, question: Question) -> Search:
        def search(**extra: Any) -> Results:
            body: Json = question.wire() | {"user_id": user_id, "top_k": TOP_K} | extra
            if self.subject.weights:
                body["weights"] = {**self.subject.weights, **extra.get("weights", {})}
            reply, seconds = self._timed(self.subject.memory.search, body)
            _check_items(reply.get("data"), body["top_k"])
            return Results(reply, seconds)

        return search

    def _timed(self, call: Callable[[Json], Json], body: Json) -> tuple[Json, float]:
        if self.stopped.is_set():
            raise CancelledError
        start = time.perf_counter()
        return call(body), time.perf_counter() - start


def _check_items(items: object, top_k: int) -> None:
    if not isinstance(items, list) or not all(isinstance(item, dict) and _is_content(item) for item in items):
        raise BenchError('A Search did not return {"data": [{"content": ...}]}. Try `minutebook check` on the server.')
    if len(items) > top_k:
        raise BenchError(f"A Search returned {len(items)} items for top_k {top_k}, which breaks the contract.")


def _is_content(item: Json) -> bool:
    content = item.get("content")
    return isinstance(content, str) or (isinstance(content, list) and all(isinstance(part, dict) for part in content))
