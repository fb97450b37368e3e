"""Plays a suite against a memory: each user's history as Adds, its questions as Searches, then a delete."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tqdm import tqdm

from minutebook_bench.errors import BenchError
from minutebook_bench.matching import Depths, Matcher, Reading
from minutebook_bench.plan import Add, Plan, plan_of
from minutebook_bench.subjects import Subject
from minutebook_bench.suites.history import Question, Suite
from minutebook_bench.words import Shown, flatten
from minutebook_common.contract import TOP_K, Json
from minutebook_server.terminal import note, printable

DEEPEST = 1000


@dataclass(frozen=True)
class Results:
    reply: Json
    seconds: float

    @property
    def contents(self) -> list[Shown]:
        return [item["content"] for item in self.reply["data"]]

    def reading(self) -> Reading:
        return Reading([flatten(content) for content in self.contents])


@dataclass
class Player:
    """Sends one user's requests."""

    subject: Subject
    plan: Plan
    stopped: threading.Event

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.plan.user)

    def add(self, add: Add) -> float:
        """Return its seconds."""
        ids = {"request_id": add.request_id, "user_id": self.plan.user_id, "session_id": add.session_id}
        reply, seconds = self._timed("add", ids | {"messages": add.messages})
        if reply.get("success") is False:
            raise BenchError('An Add answered 200 with "success": false. Try `minutebook check` on the server.')
        return seconds

    def search(self, question: Question, **extra: Any) -> Results:
        """`extra` fields join the request."""
        body: Json = question.wire() | {"user_id": self.plan.user_id, "top_k": TOP_K} | extra
        if self.subject.weights:
            body["weights"] = {**self.subject.weights, **extra.get("weights", {})}
        reply, seconds = self._timed("search", body)
        _check_items(reply.get("data"), body["top_k"])
        return Results(reply, seconds)

    def passages(self, question: Question, top_k: int = DEEPEST, **extra: Any) -> list[Json]:
        """A Minutebook's own ranking, with each signal's share."""
        return list(self.search(question, top_k=top_k, raw=True, explain=True, max_tokens=10**8, **extra).reply["data"])

    def found_at(self, question: Question, **extra: Any) -> Depths:
        return self.matcher.found_at(question, self.search(question, **extra).reading())

    def _timed(self, route: str, body: Json) -> tuple[Json, float]:
        if self.stopped.is_set():
            raise CancelledError
        start = time.perf_counter()
        return self.subject.memory.post(route, body), time.perf_counter() - start


def replay(
    subject: Subject,
    suite: Suite,
    examine: Callable[[Player, str, Question], None],
    *,
    clients: int,
    streaming: bool = False,
    again: bool = False,
    stored: bool = False,
) -> list[float]:
    """Call `examine` when a question is due, and return the seconds of each Add. A failure or Ctrl-C stops every user.

    With `again`, Streaming ends by asking once more each question whose wrong answer it wrote back.
    With `stored`, an earlier replay has added the histories to this subject, which keeps them.
    """
    # Streaming asks of a history that is still growing, which one that was kept is not.
    keeps = subject.keeps and not streaming
    plans = [plan_of(user, str(subject.info.get("store")) if keeps else None, streaming) for user in suite.users]
    adds, questions = sum(len(plan.adds) for plan in plans), len(suite.questions())
    stopped, add_seconds, left_behind = threading.Event(), list[float](), list[str]()

    def play(plan: Plan) -> None:
        player = Player(subject, plan, stopped)
        try:
            for add in plan.adds:
                if not stored:  # One that a kept user has already is a retry, and costs the server a look-up.
                    add_seconds.append(player.add(add))
                bar.update()
                for name in add.then_ask:
                    examine(player, name, plan.user.questions[name])
                    bar.update()
                    if name in plan.feedback:
                        add_seconds.append(player.add(plan.feedback[name]))
            for name in plan.wrong if again else ():
                examine(player, name, plan.user.questions[name])
        finally:
            if not keeps and not subject.memory.delete(plan.user_id):
                left_behind.append(plan.user_id)

    if not stored:
        note(f"{suite.name}: {len(plans)} users, {adds} Adds, {questions} questions")
    with (
        tqdm(total=adds + questions, desc=printable(suite.name), unit="step", leave=False, disable=None) as bar,
        ThreadPoolExecutor(clients) as pool,
    ):
        try:
            for finished in as_completed([pool.submit(play, plan) for plan in plans]):
                finished.result()
        except BaseException:
            stopped.set()
            subject.memory.give_up()
            pool.shutdown(cancel_futures=True)
            raise
    if left_behind:
        note(f"The server has no working /delete, so {len(left_behind)} users named bench-... stay on it.")
    return add_seconds


def _check_items(items: object, top_k: int) -> None:
    if not isinstance(items, list) or not all(isinstance(item, dict) and _is_content(item) for item in items):
        raise BenchError('A Search did not return {"data": [{"content": ...}]}. Try `minutebook check` on the server.')
    if len(items) > top_k:
        raise BenchError(f"A Search returned {len(items)} items for top_k {top_k}, which breaks the contract.")


def _is_content(item: Json) -> bool:
    content = item.get("content")
    return isinstance(content, str) or (isinstance(content, list) and all(isinstance(part, dict) for part in content))
