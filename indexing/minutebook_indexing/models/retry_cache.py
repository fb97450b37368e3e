"""What a model has already made, kept in memory so that a retried Add does not pay for it again."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import TTLCache

T = TypeVar("T")

KEPT_SECONDS = 3600
"""This outlasts AML's 32 retries a minute apart."""

_caches: "WeakValueDictionary[int, RetryCache[Any]]" = WeakValueDictionary()
_caches_lock = threading.Lock()


class RetryCache(TTLCache[bytes, T]):
    """Results under a hash of their input. Hold `lock` to use it."""

    def __init__(self, capacity: int, size_of: Callable[[T], int] | None = None) -> None:
        super().__init__(capacity, KEPT_SECONDS, getsizeof=size_of)
        self.lock = threading.Condition()
        with _caches_lock:
            _caches[id(self)] = self


def expire_all() -> None:
    """A cache drops old results only when it is written to, so an idle one would keep a deleted user's for ever."""
    for cache in _all():
        with cache.lock:
            cache.expire()


def clear_all() -> None:
    for cache in _all():
        with cache.lock:
            cache.clear()


def _all() -> list[RetryCache[Any]]:
    with _caches_lock:
        return list(_caches.values())
