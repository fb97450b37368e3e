"""The server under measurement, and a client that adds as little time as it can."""

import json
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import psutil

from minutebook_bench.errors import BenchError
from minutebook_bench.suites.history import History
from minutebook_common import launching
from minutebook_common.contract import TOP_K, split_history
from minutebook_indexing.models.embedding import embed
from minutebook_indexing.protocols import Embedder
from minutebook_indexing.search.read import pieces_of
from minutebook_server.process.throwaway import PROGRAM

SAMPLE_SECONDS = 0.2


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Client(HTTPConnection):
    def add(self, user: str, session: str, messages: Sequence[Any]) -> float:
        ids = {"request_id": uuid.uuid4().hex, "user_id": user, "session_id": session}
        return self._post("/add", ids | {"messages": messages})

    def search(self, user: str, query: str) -> float:
        return self._post("/search", {"user_id": user, "query": query, "top_k": TOP_K})

    def search_beside(self, embedder: Embedder, user: str, query: str) -> tuple[float, float]:
        """A Search, then its bare embedding: in turns, so that a change in the machine's pace falls on both."""
        windows = [window for piece in pieces_of(query)[1] for window in piece.windows]
        return self.search(user, query), timed(lambda: embed(embedder, "", windows, is_query=True))

    def erase_oldest(self, user: str) -> float:
        _, listed = self._send("POST", "/messages", {"user_id": user, "limit": 1})
        return self._post("/erase", {"user_id": user, "id": json.loads(listed)["data"][0]["id"]})

    def health(self) -> float:
        return self._send("GET", "/health")[0]

    def _post(self, path: str, fields: dict[str, Any]) -> float:
        return self._send("POST", path, fields)[0]

    def _send(self, method: str, path: str, fields: dict[str, Any] | None = None) -> tuple[float, bytes]:
        """The seconds from sending to the last byte of the answer, and the answer."""
        body = None if fields is None else json.dumps(fields).encode()
        started = time.perf_counter()
        self.request(method, path, body, {"Content-Type": "application/json"})
        response = self.getresponse()
        answer = response.read()
        if response.status != 200:
            raise BenchError(f"{path} answered {response.status}: {answer[:200]!r}")
        return time.perf_counter() - started, answer


@dataclass
class Subject:
    address: str
    start_seconds: float
    peak_bytes: int = 0

    def ingest(self, histories: Sequence[History]) -> float:
        """The seconds that it takes to add them all at once, each as a new user."""
        with ThreadPoolExecutor(len(histories)) as pool:
            return timed(lambda: list(pool.map(self.tell, histories)))

    def tell(self, history: History) -> str:
        """To a new user, whose id it returns."""
        user = uuid.uuid4().hex
        with self.client() as client:
            for number, session in enumerate(history.sessions):
                for chunk in split_history([message.wire() for message in session.messages]):
                    client.add(user, str(number), chunk)
        return user

    def require_reachable(self) -> None:
        try:
            with self.client() as client:
                client.search("nobody", "anything")
        except (OSError, HTTPException) as error:
            raise BenchError(f"No server answers at http://{self.address} ({type(error).__name__}).") from None

    def client(self) -> closing[Client]:
        return closing(Client(self.address))


@contextmanager
def serving(folder: Path, profile: str) -> Iterator[Subject]:
    """The server prints its address once /health is 200."""
    started, stopping = time.perf_counter(), threading.Event()
    try:
        with launching.launched(PROGRAM, [f"--data-dir={folder}", f"--profile={profile}"], os.environ) as server:
            subject = Subject(server.url.rpartition("/")[2], time.perf_counter() - started)
            threading.Thread(target=_sample, args=(psutil.Process(server.pid), subject, stopping)).start()
            try:
                yield subject
            finally:
                stopping.set()
    except launching.NotStarted as error:
        raise BenchError(f"The server did not start: {error}") from None


def _sample(process: psutil.Process, subject: Subject, stopping: threading.Event) -> None:
    while not stopping.wait(SAMPLE_SECONDS):
        subject.peak_bytes = max(subject.peak_bytes, process.memory_info().rss)
