"""Spaces out the requests to a provider."""

import math
import threading
import time
from contextlib import nullcontext

from minutebook_indexing.errors import ModelUnavailable

# Requests do not arrive as evenly as they leave, so aim a little under the limit.
_HEADROOM = 1.05


class Pacer:
    """Gives out evenly spaced turns, since providers enforce a minute's limit second by second."""

    def __init__(self, requests_per_minute: float = math.inf, tokens_per_minute: float = math.inf) -> None:
        self._request_seconds = _HEADROOM * 60 / requests_per_minute
        self._token_seconds = _HEADROOM * 60 / tokens_per_minute
        self._next_turn = 0.0
        self._paused_until = 0.0
        self._lock = threading.Lock()
        self._bulk_line = threading.Lock()

    def wait(self, tokens: int, *, patience: float, bulk: bool) -> None:
        """Sleep until a request may go. A pause of over `patience` seconds is an outage instead."""
        # Bulk work books one turn at a time, so a query is never behind more than one of its requests.
        with self._bulk_line if bulk else nullcontext():
            while True:
                time.sleep(self._book(tokens, patience))
                if self._paused_until <= time.monotonic():
                    return

    def pause(self, seconds: float) -> None:
        """Hold back every request, as the provider asked."""
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def settle(self, estimated: int, charged: int) -> None:
        """Make up for a request that cost more tokens than its estimate."""
        with self._lock:
            self._next_turn += max(0, self._seconds(charged) - self._seconds(estimated))

    def _book(self, tokens: int, patience: float) -> float:
        with self._lock:
            now = time.monotonic()
            if (pause := self._paused_until - now) > patience:
                raise ModelUnavailable("the model's provider has asked for a pause", pause)
            turn = max(now, self._next_turn, self._paused_until)
            self._next_turn = turn + self._seconds(tokens)
            return turn - now

    def _seconds(self, tokens: int) -> float:
        return max(self._request_seconds, tokens * self._token_seconds)
