"""Spaces out the requests to a provider."""

import math
import threading
import time
from contextlib import nullcontext

from minutebook_indexing.errors import ModelBusy

# Requests do not arrive as evenly as they leave, so aim a little under the limit.
_HEADROOM = 1.05
# Each refusal for the rate doubles the time between turns, which then halves again over this long.
_EASING_SECONDS = 60
_MOST_STRAIN = 32
# What is doubled where no rate was set.
_LEAST_SECONDS = 0.02
_FIRST_PAUSE_SECONDS = 1
LONGEST_PAUSE_SECONDS = 60
"""The longest `Retry-After` that AML honours, and so the longest that one bad header can stop us."""


class Pacer:
    """Gives out evenly spaced turns, since providers enforce a minute's limit second by second."""

    def __init__(self, requests_per_minute: float = math.inf, tokens_per_minute: float = math.inf) -> None:
        self._request_seconds = _HEADROOM * 60 / requests_per_minute
        self._token_seconds = _HEADROOM * 60 / tokens_per_minute
        self._next_turn = 0.0
        self._paused_until = 0.0
        self._strain, self._strained_at = 1.0, -math.inf
        self._backoff: float = _FIRST_PAUSE_SECONDS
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

    def refused(self, asked: float, sent_at: float) -> float:
        """The provider found the rate too high. Slow down, and return the pause: as it `asked`, or a growing one."""
        with self._lock:
            now = time.monotonic()
            pause = asked
            if sent_at >= self._strained_at:  # the others that were in flight tell of the same excess
                self._strain, self._strained_at = min(2 * self._strain_now(), _MOST_STRAIN), now
                pause = asked or self._backoff
                self._backoff = min(2 * self._backoff, LONGEST_PAUSE_SECONDS)
            self._paused_until = max(self._paused_until, now + pause)
            return max(self._paused_until - now, _FIRST_PAUSE_SECONDS)

    def settle(self, estimated: int, charged: int) -> None:
        """A request was served. Make up for it if it cost more tokens than its estimate."""
        with self._lock:
            self._backoff = _FIRST_PAUSE_SECONDS
            self._next_turn += max(0, self._seconds(charged) - self._seconds(estimated))

    def _book(self, tokens: int, patience: float) -> float:
        with self._lock:
            now = time.monotonic()
            if (pause := self._paused_until - now) > patience:
                raise ModelBusy("the model's provider has asked for a pause", pause)
            turn = max(now, self._next_turn, self._paused_until)
            self._next_turn = turn + self._seconds(tokens)
            return turn - now

    def _seconds(self, tokens: int) -> float:
        planned = max(self._request_seconds, tokens * self._token_seconds)
        return planned + (self._strain_now() - 1) * max(planned, _LEAST_SECONDS)

    def _strain_now(self) -> float:
        return max(1, self._strain * math.exp2((self._strained_at - time.monotonic()) / _EASING_SECONDS))
