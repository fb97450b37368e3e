"""Asks for /health throughout a run, as a load balancer would."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from minutebook_bench.load.clients import Address
from minutebook_bench.target import Target
from minutebook_common.contract import Json

PAUSE_SECONDS = 0.5
TIMEOUT_SECONDS = 10


@contextmanager
def watched_health(address: Address) -> Iterator[Json]:
    """The figures so far."""
    figures: Json = {"requests": 0, "failed": 0, "max_ms": 0.0}
    stopping = threading.Event()

    def ask(target: Target) -> None:
        started = time.perf_counter()
        try:
            figures["failed"] += not target.send("GET", "/health").is_success
        except httpx.RequestError:
            figures["failed"] += 1
        figures["requests"] += 1
        figures["max_ms"] = max(figures["max_ms"], round(1000 * (time.perf_counter() - started), 1))

    def watch() -> None:
        with Target(address.url, address.key, address.auth, timeout=TIMEOUT_SECONDS) as target:
            ask(target)
            while not stopping.wait(PAUSE_SECONDS):
                ask(target)

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield figures
    finally:
        stopping.set()
        watcher.join()
