"""Searches rank one at a time. Threads that rank at once hand the interpreter over at each NumPy call, and together
take twice as long.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, get_ident

TURN_SECONDS = 0.1
"""One that has had its turn for this long may be waiting for something, and holds up no other."""


class Turn:
    def __init__(self) -> None:
        self._lock, self._ends = Lock(), 0.0
        self._holder: int | None = None

    @contextmanager
    def taken(self) -> Iterator[None]:
        is_ours = self._lock.acquire(blocking=False)
        while not is_ours and (left := self._ends - time.monotonic()) > 0:
            is_ours = self._lock.acquire(timeout=left)
        if is_ours:
            self._holder, self._ends = get_ident(), time.monotonic() + TURN_SECONDS
        try:
            yield
        finally:
            self.give_up()

    def give_up(self) -> None:
        """For a thread that is about to wait for a model or a database, and goes on without its turn."""
        if self._holder == get_ident():
            self._holder = None
            self._lock.release()


RANKING = Turn()
