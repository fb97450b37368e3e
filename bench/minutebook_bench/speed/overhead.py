"""What a server costs beyond its embedder, over HTTP alone, so that another release can be measured beside it."""

import os
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import count, cycle, islice, product
from statistics import median
from typing import Any

from minutebook_bench.speed.subject import Subject, timed
from minutebook_bench.suites.history import History
from minutebook_common.contract import text_of
from minutebook_indexing.protocols import Embedder
from minutebook_server.terminal import table

ROUNDS = 3
"""The sides take turns, and each keeps its best."""
SIZES = (600, 6000)
STREAMED_SIZE = 20_000
STREAMED_ADDS = 15
SESSION_MESSAGES = 20
CLIENTS = 64
BUSY_SECONDS = 5
BURST_WRITERS, BURST_SEARCHERS = 64, 256
HEALTH_PAUSE = 0.02

Figure = tuple[float, float]
"""What was measured, and the bare embedder's own figure at that time, or 0 if it has no part."""


class Overhead:
    def __init__(self, embedder: Embedder, histories: Sequence[History], queries: Sequence[str]) -> None:
        self._embedder, self._histories, self._queries = embedder, histories, queries
        self._sent = [message.wire() for history in histories for message in history.messages()]
        self._run = uuid.uuid4().hex[:8]

    def compare(self, sides: Mapping[str, Subject], tasks: History | None = None) -> str:
        """`tasks` is a user whose sessions are trajectories."""
        rows = [self._row("Add, messages/s", sides, self._adds, is_rate=True)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda both: self._fill(*both), product(sides.values(), (*SIZES, STREAMED_SIZE))))
        rows += [self._row(f"Search at {n:,}, ms", sides, partial(self._searches, n)) for n in (*SIZES, STREAMED_SIZE)]
        rows += [self._row(f"Search after an Add at {STREAMED_SIZE:,}, ms", sides, self._streamed)]
        rows += [self._row(f"Searches/s, {CLIENTS} clients", sides, self._busy, is_rate=True)]
        if tasks:
            users = {side.address: side.tell(tasks) for side in sides.values()}
            asked = [text_of(it.wire()["query"]) for it in tasks.questions]
            rows += [self._row("Search of tasks, ms", sides, lambda side: self._ask(side, users[side.address], asked))]
        rows += [self._row("slowest /health in a burst, ms", sides, self._burst)]
        rows += [self._row(f"erasing the oldest of {n:,}, ms", sides, partial(self._erasure, n)) for n in SIZES]
        names = [f"{name}{part}" for name in sides for part in ("", ", bare", ", ratio", ", overhead")]
        return table(["measure", *names, *(["this / other"] * (len(sides) > 1))], rows)

    def _row(
        self, name: str, sides: Mapping[str, Subject], measure: Callable[[Subject], Figure], is_rate: bool = False
    ) -> list[str]:
        """Rates are compared as they are, and times less the embedding."""
        rounds = [[measure(side) for side in sides.values()] for _ in range(ROUNDS)]
        cells, compared = [name], []
        for figures in zip(*rounds, strict=True):
            served, bare = map(max if is_rate else min, zip(*figures, strict=True))
            compared.append(served if is_rate else served - bare)
            beside = [f"{bare:.1f}", f"{served / bare:.2f}", "" if is_rate else f"{served - bare:.1f}"] if bare else []
            cells += [f"{served:.1f}", *(beside or [""] * 3)]
        return cells + [f"{compared[0] / other:.2f}" for other in compared[1:]]

    def _adds(self, side: Subject) -> Figure:
        bare = self._bare_rate([text_of(message["content"]) for message in self._sent])
        return len(self._sent) / side.ingest(self._histories), bare

    def _fill(self, side: Subject, size: int) -> None:
        with side.client() as client:
            for start in range(0, size, SESSION_MESSAGES):
                client.add(f"{self._run}-{size}", str(start), self._session(start))

    def _session(self, start: int) -> list[Any]:
        """Once the text runs out it is used again, marked so that it is no repeat."""
        lap, offset = divmod(start, len(self._sent))
        chosen = islice(cycle(self._sent), offset, offset + SESSION_MESSAGES)
        return [it | {"content": text_of(it["content"]) + f" ({lap})" * bool(lap)} for it in chosen]

    def _searches(self, size: int, side: Subject) -> Figure:
        return self._ask(side, f"{self._run}-{size}", self._queries)

    def _ask(self, side: Subject, user: str, queries: Sequence[str]) -> Figure:
        with side.client() as client:
            return _medians([client.search_beside(self._embedder, user, it) for it in queries])

    def _erasure(self, size: int, side: Subject) -> Figure:
        with side.client() as client:
            return 1000 * client.erase_oldest(f"{self._run}-{size}"), 0

    def _burst(self, side: Subject) -> Figure:
        """Writers and searchers all connect at once, while /health is asked on new connections."""
        start, waits = threading.Barrier(clients := BURST_WRITERS + BURST_SEARCHERS), list[float]()

        def send(number: int) -> None:
            with side.client() as client:
                start.wait()
                if number < BURST_WRITERS:
                    client.add(uuid.uuid4().hex, "burst", self._session(number * SESSION_MESSAGES))
                else:
                    client.search(f"{self._run}-{SIZES[0]}", self._queries[number % len(self._queries)])

        with ThreadPoolExecutor(clients) as pool:
            sending = [pool.submit(send, number) for number in range(clients)]
            while not waits or wait(sending, HEALTH_PAUSE).not_done:
                with side.client() as client:
                    waits.append(client.health())
        for each in sending:
            each.result()
        return 1000 * max(waits), 0

    def _streamed(self, side: Subject) -> Figure:
        user, pairs = f"{self._run}-{STREAMED_SIZE}", []
        with side.client() as client:
            for number, query in enumerate(self._queries[:STREAMED_ADDS]):
                client.add(user, uuid.uuid4().hex, self._session(STREAMED_SIZE + number * SESSION_MESSAGES))
                pairs.append(client.search_beside(self._embedder, user, query))
        return _medians(pairs)

    def _busy(self, side: Subject) -> Figure:
        def ask(first: int) -> int:
            with side.client() as client:
                for done in count():
                    if time.perf_counter() - started > BUSY_SECONDS:
                        break
                    client.search(f"{self._run}-{SIZES[0]}", self._queries[(first + done) % len(self._queries)])
            return done

        bare, started = self._bare_rate(5 * list(self._queries)), time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            return sum(pool.map(ask, range(CLIENTS))) / (time.perf_counter() - started), bare

    def _bare_rate(self, texts: Sequence[str]) -> float:
        """On every core."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return len(texts) / timed(lambda: list(pool.map(self._embedder.embed, ([text] for text in texts))))


def _medians(seconds: Sequence[Figure]) -> Figure:
    served, bare = zip(*seconds, strict=True)
    return 1000 * median(served), 1000 * median(bare)
