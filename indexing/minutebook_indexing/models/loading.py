"""What a model needs to run on this machine: its libraries, a count of cores, and to be loaded once."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Generic, TypeVar

from minutebook_indexing.errors import ConfigurationError


def require(purpose: str, modules: Sequence[str], packages: str) -> None:
    """The light install has no local models."""
    if not all(map(find_spec, modules)):
        raise ConfigurationError(
            f"{purpose} is not installed: add it with `pip install {packages}`, or use --profile testing or lexical"
        )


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
