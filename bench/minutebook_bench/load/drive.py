"""The traffic phase: writers and searchers, each sending its next request when the last is answered."""

import itertools
import threading
import time
from dataclasses import dataclass
from functools import partial

from minutebook_bench.check.prose import Fact, Prose
from minutebook_bench.load.clients import UNFINISHED, Client, Connect, Crew, Job, Outcome
from minutebook_bench.load.traffic import Traffic, User, search
from minutebook_server.terminal import note

_PROGRESS_SECONDS = 30.0
_IDLE_SECONDS = 0.05
_HEALTH_PAUSE, _HEALTH_SECONDS = 0.5, 10.0


@dataclass(frozen=True, slots=True)
class Acknowledged:
    user: User
    request_id: str
    fact: Fact


@dataclass(frozen=True)
class Played:
    started: float
    seconds: float
    cpu_seconds: float
    outcomes: list[Outcome]
    acknowledged: list[Acknowledged]
    users: list[User]
    health: list[tuple[bool, float]]
    """For each request to /health, whether it succeeded, and its seconds."""


def drive(connect: Connect, traffic: Traffic, *, writers: int, searchers: int, seconds: float, grace: float) -> Played:
    """Ctrl-C ends the traffic early, and what was sent is still reported."""
    numbers = itertools.count()
    users: list[User] = []
    acknowledged: list[Acknowledged] = []
    health: list[tuple[bool, float]] = []

    def write(client: Client, stopping: threading.Event) -> None:
        while not stopping.is_set():
            number = next(numbers)
            user = traffic.user(number)
            users.append(user)
            for body, fact in traffic.adds(number):
                if stopping.is_set():
                    return
                if client.call("add", body, user.kind):
                    acknowledged.append(Acknowledged(user, body["request_id"], fact))

    def ask(prose: Prose, client: Client, stopping: threading.Event) -> None:
        while not stopping.is_set():
            if acknowledged:  # drawn by Add, so a user with a long history is asked more often
                client.call("search", *search(prose, prose.chance.choice(acknowledged).user))
            else:
                stopping.wait(_IDLE_SECONDS)

    def balance(client: Client, stopping: threading.Event) -> None:
        """Ask for /health throughout, as a load balancer would."""
        while not (health and stopping.wait(_HEALTH_PAUSE)):
            started = time.monotonic()
            health.append((client.succeeds("/health"), time.monotonic() - started))

    jobs: list[Job] = [write] * writers
    jobs += [partial(ask, Prose(f"{traffic.seed} searcher {number}")) for number in range(searchers)]
    balancer = Crew(partial(connect, timeout=_HEALTH_SECONDS), [balance])
    crew, cpu = Crew(connect, jobs), time.process_time()
    try:
        _watch(crew, seconds)
    except KeyboardInterrupt:
        note("Ending the traffic early. Press Ctrl-C again to quit without a report.")
    elapsed, cpu = time.monotonic() - crew.started, time.process_time() - cpu
    note("Waiting for the requests under way.")
    outcomes, stored, named = crew.stop(grace), list(acknowledged), list(users)
    balancer.stop(2 * _HEALTH_SECONDS)
    return Played(crew.started, elapsed, cpu, outcomes, stored, named, list(health))


def _watch(crew: Crew, seconds: float) -> None:
    while (left := crew.started + seconds - time.monotonic()) > _PROGRESS_SECONDS:
        time.sleep(_PROGRESS_SECONDS)
        ended = [outcome for outcome in crew.outcomes() if outcome.failure != UNFINISHED]
        adds, failed = sum(each.route == "add" for each in ended), sum(bool(each.failure) for each in ended)
        note(f"{time.monotonic() - crew.started:.0f} s: {adds} Adds, {len(ended) - adds} Searches, {failed} failed")
    time.sleep(max(left, 0))
