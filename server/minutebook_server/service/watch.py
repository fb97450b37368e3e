"""Watches the database from a thread of its own, so that `/health` never waits for anything.

The same thread sweeps the caches, so that what a deleted user left there goes in time even on an idle server.
"""

import ctypes
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from minutebook_indexing.models import retry_cache
from minutebook_server.background import background
from minutebook_server.errors import ApiError, DatabaseUnavailable
from minutebook_server.metrics import HEALTHY
from minutebook_server.service.state import Service
from minutebook_server.store import index_record
from minutebook_server.store.cache import UserCache
from minutebook_server.store.database import Database
from minutebook_server.store.deleting import count_deletions
from minutebook_server.store.roster import epochs_of

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 0.25
SILENCE_SECONDS = 10
"""A database that has not answered for this long counts as away."""
SWEEP_SECONDS = 3
TRIM_SECONDS = 15
"""glibc keeps what each thread has freed, which under load grows to hundreds of megabytes, until it is asked for it."""
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


class Watch:
    def __init__(self, service: Service, url: str) -> None:
        self._service = service
        self._database = Database(url, 1)
        self._problem: ApiError | None = None
        self._answered = 0.0

    @property
    def problem(self) -> ApiError | None:
        if time.monotonic() - self._answered > SILENCE_SECONDS:
            return DatabaseUnavailable("the database does not answer")
        return self._problem

    @contextmanager
    def running(self) -> Iterator[None]:
        self._probe()
        with closing(self._database), background("watch", self._run, INTERVAL_SECONDS):
            yield

    def _run(self, stopping: threading.Event) -> None:
        parent, sweeper = multiprocessing.parent_process(), Sweeper(self._database, self._service.cache)
        trimmed = swept = time.monotonic()
        while not stopping.wait(INTERVAL_SECONDS):
            if parent and not parent.is_alive():  # a worker whose supervisor was killed would keep the port
                os.kill(os.getpid(), signal.SIGTERM)
                return
            self._probe()
            self._service.cache.expire()
            retry_cache.expire_all()
            if self._problem is None and time.monotonic() > swept + SWEEP_SECONDS:
                with suppress(Exception):  # the next probe tells what is wrong
                    sweeper.sweep()
                swept = time.monotonic()
            if _malloc_trim and time.monotonic() > trimmed + TRIM_SECONDS:
                _malloc_trim(0)
                trimmed = time.monotonic()

    def _probe(self) -> None:
        problem = None
        try:
            with self._database.connect() as connection:
                index_record.require(connection, self._service.recipe)
        except Exception as error:
            problem = error if isinstance(error, ApiError) else DatabaseUnavailable("the database cannot be read")
        if problem is None and self._problem is not None:
            self._service.disconnect()  # connections from before the outage are dead
        if str(problem) != str(self._problem):
            logger.warning("unhealthy" if problem else "healthy again", extra={"reason": problem and problem.reason})
        self._problem, self._answered = problem, time.monotonic()
        HEALTHY.set(problem is None)


class Sweeper:
    """Rids this process of what was deleted or erased through any other, which no Search could show."""

    def __init__(self, database: Database, cache: UserCache) -> None:
        self._database, self._cache = database, cache
        self._deletions = 0

    def sweep(self) -> None:
        held = self._cache.epochs()
        stored = epochs_of(self._database, list(held))
        for user in held:
            if held[user] != stored.get(user):
                self._cache.drop(user)
        if (deletions := count_deletions(self._database)) != self._deletions:
            retry_cache.clear_all()  # It cannot tell whose each caption or vector is.
            self._deletions = deletions
