"""Runs the method over Adds that were kept earlier, for `import`, `reindex` and an upgrade."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import repeat
from threading import Event
from typing import Self, TypeVar

from tqdm import tqdm

from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.add.pieces import MOST_ADDS_BETWEEN, unfinished
from minutebook_indexing.add.spool import Spool
from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.messages import Message
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.method import Method
from minutebook_indexing.profile.tables import MethodProfile
from minutebook_indexing.protocols import HOSTED
from minutebook_server.config.settings import Settings
from minutebook_server.store.index_record import recipe_key
from minutebook_server.store.writes import Write
from minutebook_server.terminal import note

T = TypeVar("T")

ATTEMPTS = 8
"""No client retries for us, and a job of hours should outlast a model's bad minute."""


class Indexer:
    def __init__(self, method: Method, threads: int) -> None:
        self.method, self._threads = method, threads
        self.recipe = method.recipe
        self.key = recipe_key(self.recipe)
        self.is_paid = method.embedder is not None and method.embedder.card.revision == HOSTED
        self._warned: set[str] = set()

    @classmethod
    def of(cls, settings: Settings, enrich: bool = False) -> Self:
        """No unit that it will not run is built, so none needs its key."""
        tables = ["embedder", "cutter", "time_zone", "chat_model", "generative_models"]
        tables += ["enrichers", "filters"] * enrich  # What is withheld must not reach an enricher.
        return cls(Method(MethodProfile(**{name: getattr(settings, name) for name in tables})), settings.add_threads)

    def __call__(
        self, writes: Iterable[Write], known: Iterable[Mapping[str, Vectors]] = repeat({})
    ) -> Iterator[tuple[Write, Spool[Batch]]]:
        """`known` has, for each Add, the vectors that need not be made again."""

        def index(write: Write, before: list[Message], vectors: Mapping[str, Vectors]) -> tuple[Write, Spool[Batch]]:
            return write, self.method.index(write.as_add(before), self.warn, vectors)

        return self.in_order(
            partial(index, *it, vectors) for it, vectors in zip(with_unfinished(writes), known, strict=False)
        )

    def in_order(self, jobs: Iterable[Callable[[], T]]) -> Iterator[T]:
        """Their results, with a few being worked on ahead of the one that is being stored."""
        if self._threads == 1:
            yield from (_patiently(job, Event()) for job in jobs)
            return
        pool, stopping = ThreadPoolExecutor(self._threads, "index"), Event()
        ahead: deque[Future[T]] = deque()
        try:
            for job in jobs:
                ahead.append(pool.submit(_patiently, job, stopping))
                if len(ahead) > self._threads:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            note(warning)


def with_unfinished(writes: Iterable[Write]) -> Iterator[tuple[Write, list[Message]]]:
    """Each of one user's Adds, with what its session had left unfinished when it arrived."""
    waiting: dict[str, tuple[int, list[Message]]] = {}
    for number, write in enumerate(writes):
        last, before = waiting.get(write.session_id, (number, []))
        before = before if write.kept and number - last <= MOST_ADDS_BETWEEN else []
        if write.kept:
            waiting[write.session_id] = number, unfinished([*before, *write.kept.values()])
        yield write, before


def _patiently(job: Callable[[], T], stopping: Event) -> T:
    attempts = 0
    while True:
        try:
            return job()
        except ModelUnavailable as error:
            attempts += 1
            note(f"{error} (attempt {attempts} of {ATTEMPTS})")
            if attempts == ATTEMPTS or stopping.wait(error.retry_after):
                raise


class Progress:
    """A bar on a terminal; in a log, a line now and then."""

    LINE_SECONDS = 10

    def __init__(self, total: int | None, verb: str = "indexed", tell: Callable[[str], object] = note) -> None:
        self._verb, self._tell = verb, tell
        self._bar = tqdm(total=total, unit=" messages", leave=False, disable=None)
        self._of = f" of {total:,}" if total else ""
        self._done, self._told = 0, time.monotonic()

    def count(self, write: Write) -> None:
        self._done += len(write.kept)
        self._bar.update(len(write.kept))
        if self._bar.disable and time.monotonic() - self._told > self.LINE_SECONDS:
            self._told = time.monotonic()
            self._tell(f"{self._done:,}{self._of} messages {self._verb}")

    def close(self) -> None:
        self._bar.close()
