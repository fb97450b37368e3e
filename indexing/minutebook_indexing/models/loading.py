"""What a model needs to run on this machine: a count of cores, and to be loaded once."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Generic, TypeVar


@cache
def cores() -> int:
    """Unlike `os.cpu_count`, this heeds a container's quota as well as the process's affinity."""
    from loky import cpu_count

    return int(cpu_count())


T = TypeVar("T")


class Lazy(Generic[T]):
    """Unlike `functools.cache`, this makes the value once even when many threads ask together."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._value: T | None = None
        self._lock = threading.Lock()

    def get(self) -> T:
        with self._lock:
            if self._value is None:
                self._value = self._make()
            return self._value
