"""Clients that call a server as the leaderboard does, and keep a record of each request."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import httpx

from minutebook_bench.check.replies import add_fault, search_fault
from minutebook_bench.target import RequestFailed, Target
from minutebook_common.contract import Json

UNFINISHED = "No final answer when --wait ran out."


@dataclass(slots=True)
class Outcome:
    """One request with its retries. It is recorded when it starts, so one that hangs counts as failed."""

    route: str
    kind: str
    started: float
    seconds: float = 0.0
    statuses: list[int | None] = field(default_factory=list)
    failure: str | None = UNFINISHED


class Client(Target):
    """One thread's connection. A pool shared by hundreds of threads would cost more CPU than the requests do."""

    def __init__(self, url: str, key: str, auth: str, timeout: float) -> None:
        super().__init__(url, key, auth, timeout)
        self.outcomes: list[Outcome] = []

    def attempted(self, attempt: int, response: httpx.Response | None) -> None:
        self.outcomes[-1].statuses.append(None if response is None else response.status_code)

    def call(self, route: str, body: Json, kind: str) -> Json | None:
        """The reply to an Add or a Search, or None if the leaderboard would count the record as failed."""
        outcome = Outcome(route, kind, time.monotonic())
        self.outcomes.append(outcome)
        try:
            reply = self.post(route, body)
            failure = (add_fault if route == "add" else search_fault)(body, reply)
        except RequestFailed as error:
            reply, failure = None, _reason(error.status)
        outcome.seconds, outcome.failure = time.monotonic() - outcome.started, failure
        return None if failure else reply


def _reason(status: int | None) -> str:
    if status is None:
        return "A network error or a timeout, through every retry."
    if status == httpx.codes.OK:
        return "The reply is not a JSON object."
    return f"The last status was {status}."


Connect = Callable[..., Client]
Job = Callable[[Client, threading.Event], None]


class Crew:
    """Runs each job in a thread with a client of its own. A job returns soon after the event is set."""

    def __init__(self, connect: Connect, jobs: Sequence[Job]) -> None:
        self._stopping = threading.Event()
        self._clients = [connect() for _ in jobs]
        # Daemons, because a request that hangs must not hold up the report.
        self._threads = [
            threading.Thread(target=self._work, args=pair, daemon=True)
            for pair in zip(jobs, self._clients, strict=True)
        ]
        self.started = time.monotonic()
        for thread in self._threads:
            thread.start()

    def _work(self, job: Job, client: Client) -> None:
        with client:
            job(client, self._stopping)

    def outcomes(self) -> list[Outcome]:
        return [outcome for client in self._clients for outcome in client.outcomes]

    def wait(self, seconds: float) -> bool:
        """Whether every job ended within this time."""
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        return not any(thread.is_alive() for thread in self._threads)

    def stop(self, grace: float = 0.0) -> list[Outcome]:
        """Start no more requests, let those under way finish, and return the outcomes as they then stand."""
        self._stopping.set()
        try:
            self.wait(grace)
            return [replace(outcome) for outcome in self.outcomes()]
        finally:
            for client in self._clients:
                client.give_up()
