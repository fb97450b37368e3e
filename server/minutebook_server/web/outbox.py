"""Bounds the memory of responses with images, which take up to 30 MiB each until the client has read them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from minutebook_server.web.admission import STALL_SECONDS

PLACES = 16
_CHUNK_BYTES = 2**20


class Outbox:
    def __init__(self) -> None:
        self._places = asyncio.Semaphore(PLACES)

    async def deliver(self, write: Callable[[], Awaitable[bytes]]) -> Response:
        """Wait for a place, and only then write the body. The place is free again once that has been sent."""
        await self._places.acquire()
        try:
            return _Delivery(await write(), self._places.release)
        except BaseException:
            self._places.release()
            raise


class _Delivery(Response):
    """Sent in chunks, since the HTTP server would take a whole body at once, however slow the client."""

    media_type = "application/json"

    def __init__(self, body: bytes, done: Callable[[], None]) -> None:
        super().__init__(body)
        self._done = done

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            with suppress(TimeoutError):  # A client that stops reading loses its place.
                for start in range(0, len(self.body), _CHUNK_BYTES):
                    end = start + _CHUNK_BYTES
                    chunk = {"body": self.body[start:end], "more_body": end < len(self.body)}
                    async with asyncio.timeout(STALL_SECONDS):
                        await send({"type": "http.response.body", **chunk})
        finally:
            self._done()
