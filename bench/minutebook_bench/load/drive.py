"""The traffic phase: writers and searchers, each sending its next request when the last is answered."""

import itertools
import threading
import time
from dataclasses import dataclass
from functools import partial

from minutebook_bench.check.prose import Fact, Prose
from minutebook_bench.load.clients import UNFINISHED, Address, Client, Crew, Job, Outcome
from minutebook_bench.load.traffic import Traffic, User, search
from minutebook_server.terminal import note

_PROGRESS_SECONDS = 30.0
_IDLE_SECONDS = 0.05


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


def drive(address: Address, traffic: Traffic, *, writers: int, searchers: int, seconds: float, grace: float) -> Played:
    """Ctrl-C ends the traffic early, and what was sent is still reported."""
    numbers = itertools.count()
    users: list[User] = []
    acknowledged: list[Acknowledged] = []

    def write(client: Client, stopping: threading.Event) -> None:
        while not stopping.is_set():
            number = next(numbers)
            user = traffic.user(number)
            users.append(user)
            for body, fact in traffic.adds(number):
                if stopping.is_set():
                    return
                if client.add(body, user.kind):
                    acknowledged.append(Acknowledged(user, body["request_id"], fact))

    def ask(prose: Prose, client: Client, stopping: threading.Event) -> None:
        while not stopping.is_set():
            if acknowledged:  # drawn by Add, so a user with a long history is asked more often
                client.search(*search(prose, prose.chance.choice(acknowledged).user))
            else:
                stopping.wait(_IDLE_SECONDS)

    jobs: list[Job] = [write] * writers
    jobs += [partial(ask, Prose(f"{traffic.seed} searcher {number}")) for number in range(searchers)]
    crew, cpu = Crew(address, jobs), time.process_time()
    try:
        _watch(crew, seconds)
    except KeyboardInterrupt:
        note("Ending the traffic early. Press Ctrl-C again to quit without a report.")
    elapsed, cpu = time.monotonic() - crew.started, time.process_time() - cpu
    note("Waiting for the requests under way.")
    return Played(crew.started, elapsed, cpu, crew.stop(grace), list(acknowledged), list(users))


def _watch(crew: Crew, seconds: float) -> None:
    while (left := crew.started + seconds - time.monotonic()) > _PROGRESS_SECONDS:
        time.sleep(_PROGRESS_SECONDS)
        ended = [outcome for outcome in crew.outcomes() if outcome.failure != UNFINISHED]
        adds, failed = sum(each.route == "add" for each in ended), sum(bool(each.failure) for each in ended)
        note(f"{time.monotonic() - crew.started:.0f} s: {adds} Adds, {len(ended) - adds} Searches, {failed} failed")
    time.sleep(max(left, 0))
