"""A pool of threads in which users take turns, so that nobody waits for all of another's work."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")

OVERTAKES = 4
"""A job this many times smaller than every one at work starts at once, in a further thread. Each such job is smaller
than the last by as much, so together they add little to the memory in use."""
_FURTHER_THREADS = 16


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    size: int
    due: float
    """When it would be done, on a clock that counts the bytes which each waiting user is served."""
    future: Future[Any] = field(default_factory=Future)


class Turns:
    """Fair queueing by size. One user's jobs start in the order in which they came."""

    def __init__(self, threads: int, name: str) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads + _FURTHER_THREADS, name)
        self._waiting: dict[Hashable, deque[_Job]] = {}
        self._running: set[_Job] = set()
        self._clock = 0.0
        self._lock = threading.Lock()

    def submit(self, work: Callable[[], T], user: Hashable, size: int) -> Future[T]:
        with self._lock:
            line = self._waiting.setdefault(user, deque())
            line.append(job := _Job(work, size, max(self._clock, line[-1].due if line else 0) + size))
            self._start_what_may()
        return job.future

    def close(self) -> None:
        with self._lock:
            for line in self._waiting.values():
                for job in line:
                    job.future.cancel()
            self._waiting.clear()
        self._pool.shutdown(wait=False)

    def _start_what_may(self) -> None:
        while True:
            next_of = {user: line[0] for user, line in self._waiting.items()}
            if len(self._running) >= self._threads:
                least = min(job.size for job in self._running)
                next_of = {user: job for user, job in next_of.items() if job.size * OVERTAKES < least}
            if not next_of:
                return
            user, job = min(next_of.items(), key=lambda entry: entry[1].due)
            self._clock += job.size / len(self._waiting)
            self._waiting[user].popleft()
            if not self._waiting[user]:
                del self._waiting[user]
            if job.future.set_running_or_notify_cancel():
                self._running.add(job)
                self._pool.submit(self._run, job)

    def _run(self, job: _Job) -> None:
        try:
            job.future.set_result(job.work())
        except BaseException as error:
            job.future.set_exception(error)
        finally:
            with self._lock:
                self._running.remove(job)
                self._start_what_may()
            del job  # a traceback that held it would hold its request's body until the next collection
