"""Caps on the tokens that a unit spends on a chat model."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from minutebook_indexing.errors import ModelUnavailable

DAY_SECONDS = 86_400

_of_add: ContextVar[Counter["Budget"]] = ContextVar("tokens of this Add")


class OverBudget(ModelUnavailable):
    """An enricher that meets this leaves its Add without notes."""


@contextmanager
def one_add() -> Iterator[None]:
    token = _of_add.set(Counter())
    try:
        yield
    finally:
        _of_add.reset(token)


class Budget:
    """Of one unit in one process. A day is a calendar day in UTC."""

    def __init__(self, an_add: int | None, a_day: int | None) -> None:
        self._an_add, self._a_day = an_add, a_day
        self._by_day, self._lock = Counter[int](), threading.Lock()

    def take(self, tokens: int, *, is_spent: bool = False) -> None:
        """Before a call, the most that it may cost. After it, with `is_spent`, the difference from what it did."""
        of_add, day = _of_add.get(None), int(time.time() // DAY_SECONDS)
        with self._lock:
            if not is_spent and self._an_add and of_add is not None and of_add[self] + tokens > self._an_add:
                raise OverBudget(f"this Add would cost more than tokens_an_add ({self._an_add:,})")
            if not is_spent and self._a_day and self._by_day[day] + tokens > self._a_day:
                raise OverBudget(f"today's tokens_a_day ({self._a_day:,}) are spent")
            self._by_day[day] += tokens
            if of_add is not None:
                of_add[self] += tokens
