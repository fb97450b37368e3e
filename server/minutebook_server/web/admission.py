"""Bounded queues. A request gets its place before its body is read, and is otherwise told to come back."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive

from minutebook_indexing.timing import stage_seconds
from minutebook_server.config.settings import MIB, Settings
from minutebook_server.errors import ApiError, Code, TooLarge
from minutebook_server.metrics import QUEUED, QUEUED_BYTES
from minutebook_server.web.turns import Turns

T = TypeVar("T")

SMALL_BYTES = 128 * 1024
"""Larger bodies, and those with images, wait in lanes of their own, where they hold up only each other."""
LARGE_SHARE = 0.75
"""Large bodies may fill this much of a queue. The rest is kept for small ones."""
THREADS_A_SLOW_ONE = 4
"""A slow lane has one thread for this many in the small lane, since its work is heavy on memory."""
STALL_SECONDS = 60
"""A client that sends nothing for this long loses its place."""
RETRY_SECONDS = 2


class Lane(Enum):
    SMALL = auto()
    LARGE = auto()
    IMAGES = auto()
    PARSING = auto()
    ATTACHING = auto()
    """Puts images into results. A query of text alone may need that, and must not wait behind OCR."""
    ERASING = auto()


def lane_of(body: bytes) -> Lane:
    if b'"image_url"' in body:
        return Lane.IMAGES
    return Lane.SMALL if len(body) <= SMALL_BYTES else Lane.LARGE


@dataclass
class Place:
    """A request's place in a queue."""

    held: int
    """The bytes that are counted for it."""
    body: bytes = b""


class Queue:
    """Its counts belong to the event loop, so they need no lock."""

    def __init__(self, name: str, threads: int, settings: Settings) -> None:
        self._name = name
        self._max_requests = settings.queue_requests
        self._max_bytes = settings.queue_mib * MIB
        self._max_body = settings.max_body_mib * MIB
        self._requests = self._bytes = self._large_bytes = 0
        self._depth, self._size = QUEUED.labels(name), QUEUED_BYTES.labels(name)
        slow = max(1, threads // THREADS_A_SLOW_ONE)
        sizes = {Lane.SMALL: threads, Lane.LARGE: slow, Lane.IMAGES: slow + 1, Lane.ATTACHING: 2}
        sizes |= {Lane.PARSING: 1, Lane.ERASING: 1}
        self._lanes = {lane: Turns(size, f"{name}-{lane.name.lower()}") for lane, size in sizes.items()}

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[Place]:
        """Hold a place for the request, and read its body."""
        place = Place(int(request.headers.get("content-length", 0)))
        self._check_size(place.held)
        self._reserve(1, 0, place.held)
        try:
            place.body = await self._read(request, place)
            yield place
        finally:
            self._count(-1, place.held, 0)

    def drop_body(self, place: Place) -> None:
        self._count(0, place.held, 0)
        place.held, place.body = 0, b""

    def run(self, lane: Lane, work: Callable[[], T], user: Hashable = None, size: int = 0) -> "asyncio.Future[T]":
        """Without a user and a size, work is done in the order in which it came."""
        queued = time.perf_counter()

        def started() -> T:
            stage_seconds(f"{self._name}_queue").observe(time.perf_counter() - queued)
            return work()

        return asyncio.wrap_future(self._lanes[lane].submit(started, user, size))

    async def parse(self, place: Place, read: Callable[[bytes], T]) -> T:
        """A large body is parsed apart from the event loop. Whose it is, is not yet known."""
        if len(place.body) <= SMALL_BYTES:
            return read(place.body)
        return await self.run(Lane.PARSING, lambda: read(place.body), object(), len(place.body))

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.close()

    async def _read(self, request: Request, place: Place) -> bytes:
        chunks, size = [], 0
        stream = request.stream()
        while chunk := await _next_chunk(stream):
            chunks.append(chunk)
            if (size := size + len(chunk)) > place.held:  # a chunked body, which declares no length
                self._check_size(size)
                self._reserve(0, place.held, size)
                place.held = size
        return b"".join(chunks)

    def _check_size(self, size: int) -> None:
        if size > self._max_body:
            raise TooLarge(f"the body must be at most {self._max_body // MIB} MiB")

    def _reserve(self, requests: int, old: int, new: int) -> None:
        large = new > SMALL_BYTES
        share = LARGE_SHARE if large else 1
        # A lone large body may overrun its share, but not at the cost of the small ones.
        overrun = 0 if large else max(0, self._large_bytes - LARGE_SHARE * self._max_bytes)
        has_room = self._bytes - overrun - old + new <= share * self._max_bytes and (
            not requests or self._requests < share * self._max_requests
        )
        # One large body at a time always fits, however small the queue is set.
        only_large = large and self._large_bytes in (0, old) and self._requests + requests <= self._max_requests
        if not (has_room or only_large):
            raise ApiError(429, Code.OVERLOADED, f"the {self._name} queue is full; try again", RETRY_SECONDS)
        self._count(requests, old, new)

    def _count(self, requests: int, old: int, new: int) -> None:
        self._requests += requests
        self._bytes += new - old
        self._large_bytes += new * (new > SMALL_BYTES) - old * (old > SMALL_BYTES)
        self._depth.set(self._requests)
        self._size.set(self._bytes)


def replaying(body: bytes, receive: Receive) -> Receive:
    """For an app that expects to read a body which has been admitted."""
    unread = [{"type": "http.request", "body": body}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again


async def _next_chunk(stream: AsyncIterator[bytes]) -> bytes:
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await anext(stream, b"")
    except (ClientDisconnect, TimeoutError):
        raise ApiError(408, Code.CUT_OFF_BODY, "the body stopped arriving: send it again") from None
