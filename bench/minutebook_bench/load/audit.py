"""After the traffic: look for the fact of every acknowledged Add, then remove the users."""

import random
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from minutebook_bench.load.clients import Client, Connect, Crew
from minutebook_bench.load.drive import Acknowledged
from minutebook_bench.load.traffic import User
from minutebook_common.contract import TOP_K, text_of

# One Search asks for this many facts of one user, which makes the audit that much shorter than the traffic.
_BATCH = 10
_CLIENTS = 8

Task = TypeVar("Task")


@dataclass(frozen=True)
class Audit:
    acknowledged: int
    found: int
    missing: list[str]
    unchecked: int
    seconds: float


def audit(connect: Connect, adds: Sequence[Acknowledged], seconds: float) -> Audit:
    """An Add is missing only if a Search for its fact alone does not return it. One never asked for is unchecked."""
    found: set[str] = set()
    missing: list[str] = []

    def look_for(client: Client, batch: Sequence[Acknowledged]) -> bool:
        query = " ".join(add.fact.sentence for add in batch)
        reply = client.call("search", {"query": query, "user_id": batch[0].user.id, "top_k": TOP_K}, "audit")
        if reply is not None:
            evidence = "\n".join(text_of(item["content"]) for item in reply["data"])
            found.update([add.request_id for add in batch if add.fact.is_in(evidence)])
            if len(batch) == 1 and batch[0].request_id not in found:
                missing.append(batch[0].request_id)
        if len(batch) > 1:
            batches.extendleft([add] for add in batch if add.request_id not in found)
        return True

    batches, started = _batches(adds), time.monotonic()
    _work_through(connect, batches, look_for, seconds)
    seen, lost = len(found), sorted(missing)
    return Audit(len(adds), seen, lost, len(adds) - seen - len(lost), time.monotonic() - started)


def remove(connect: Connect, users: Sequence[User], seconds: float) -> int:
    """Return how many users stay. /delete is not in the contract, so a client stops at its first refusal."""
    removed: list[User] = []

    def delete(client: Client, user: User) -> bool:
        if gone := client.delete(user.id):
            removed.append(user)
        return gone

    _work_through(connect, deque(users), delete, seconds)
    return len(users) - len(removed)


def _batches(adds: Iterable[Acknowledged]) -> deque[list[Acknowledged]]:
    by_user = defaultdict(list)
    for add in adds:
        by_user[add.user].append(add)
    batches = [own[at : at + _BATCH] for own in by_user.values() for at in range(0, len(own), _BATCH)]
    random.Random(0).shuffle(batches)  # if time runs out, what was checked is a sample of the whole run
    return deque(batches)


def _work_through(connect: Connect, tasks: deque[Task], do: Callable[[Client, Task], bool], seconds: float) -> None:
    """Until the tasks or the time run out. A client goes on while `do` returns true."""

    def work(client: Client, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                task = tasks.popleft()
            except IndexError:
                return
            if not do(client, task):
                return

    crew = Crew(connect, [work] * _CLIENTS)
    try:
        crew.wait(seconds)
    finally:
        crew.stop()
