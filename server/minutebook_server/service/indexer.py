"""Indexes Adds that were kept earlier, for `import` and `reindex`."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

from tqdm import tqdm

from minutebook_bench.terminal import note
from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.method import Method
from minutebook_indexing.profile.tables import MethodProfile
from minutebook_server.config.settings import Settings
from minutebook_server.store.index_record import recipe_key
from minutebook_server.store.writes import Write

ATTEMPTS = 8
"""No client retries for us, and a job of hours should outlast a model's bad minute."""


class Indexer:
    def __init__(self, settings: Settings) -> None:
        # The notes are already made, so no other unit is built, and none needs its key.
        self._method = Method(MethodProfile(embedder=settings.embedder))
        self._threads = settings.add_threads
        self.recipe = self._method.recipe
        self.key = recipe_key(self.recipe)

    def __call__(self, writes: Iterable[Write]) -> Iterator[tuple[Write, Batch]]:
        """In order, with a few being worked on ahead of the one that is being stored."""
        pool, stopping = ThreadPoolExecutor(self._threads, "index"), Event()
        ahead: deque[Future[tuple[Write, Batch]]] = deque()
        try:
            for write in writes:
                ahead.append(pool.submit(self._index, write, stopping))
                if len(ahead) > self._threads:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _index(self, write: Write, stopping: Event) -> tuple[Write, Batch]:
        attempts = 0
        while True:
            try:
                return write, self._method.index(write.id, write.session_id, write.messages, write.notes, note)
            except ModelUnavailable as error:
                attempts += 1
                note(f"{error} (attempt {attempts} of {ATTEMPTS})")
                if attempts == ATTEMPTS or stopping.wait(error.retry_after):
                    raise


class Progress:
    """A bar on a terminal; in a log, a line now and then."""

    LINE_SECONDS = 10

    def __init__(self, total: int | None) -> None:
        self._bar = tqdm(total=total, unit=" messages", leave=False, disable=None)
        self._of = f" of {total:,}" if total else ""
        self._done, self._told = 0, time.monotonic()

    def count(self, write: Write) -> None:
        self._done += len(write.messages)
        self._bar.update(len(write.messages))
        if self._bar.disable and time.monotonic() - self._told > self.LINE_SECONDS:
            self._told = time.monotonic()
            note(f"{self._done:,}{self._of} messages indexed")

    def close(self) -> None:
        self._bar.close()
