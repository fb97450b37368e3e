"""For people testing a client: faults that a test scripts for its own user, and a log of that user's requests."""

import asyncio
import hashlib
import json
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from minutebook_indexing.errors import first_problem
from minutebook_server.admission import Queue
from minutebook_server.errors import ApiError, Invalid
from minutebook_server.gate import error_response, json_response
from minutebook_server.settings import MIB, Settings
from minutebook_server.wire.body import Fields, read_id, read_object
from minutebook_server.wire.policy import Review

# Over all users. Past these, the oldest are forgotten.
KEPT_FAULTS = 1000
KEPT_REQUESTS = 10_000
KEPT_BYTES = 32 * MIB
LARGEST_KEPT_BODY = 256 * 1024


class Fault(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    fault: Literal["status", "malformed", "delay", "lose_response"]
    route: Literal["add", "search"] | None = None
    times: int = Field(1, ge=1)
    status: int | None = Field(None, ge=200, le=599)
    code: str | None = Field(None, max_length=100)
    retry_after: int | None = Field(None, ge=0, le=86_400)
    seconds: float | None = Field(None, ge=0, le=120)

    @model_validator(mode="after")
    def _check_details(self) -> Self:
        if (self.fault == "status") != (self.status is not None):
            raise ValueError('status: give it with the fault "status", and with no other')
        if (self.fault == "delay") != (self.seconds is not None):
            raise ValueError('seconds: give it with the fault "delay", and with no other')
        if self.fault != "status" and (self.code, self.retry_after) != (None, None):
            raise ValueError('code and retry_after go only with the fault "status"')
        if self.status in (204, 205, 304):
            raise ValueError("status: choose one that may have a body")
        return self

    def stand_in(self) -> Response | None:
        """What is sent in place of serving the request, if anything."""
        if self.status is not None:
            detail = {"code": self.code or "scripted_fault", "reason": "a test asked for this status"}
            headers = {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
            return json_response({"detail": detail}, self.status, headers)
        return json_response(b'{"success": tr') if self.fault == "malformed" else None


@dataclass(slots=True)
class Logged:
    user_id: str
    route: str
    request_id: str | None
    body: bytes
    """Empty if it was too large to keep."""
    body_sha256: str
    received_at: float
    fault: str | None
    status: int | None = None

    @property
    def size(self) -> int:
        return len(self.body) + 4 * (len(self.user_id) + len(self.request_id or ""))

    def shown(self) -> Fields:
        names = ("route", "request_id", "body_sha256", "received_at", "fault", "status")
        return {name: getattr(self, name) for name in names} | {"body": json.loads(self.body or b"null")}


class Script:
    """The faults still to be played and the requests seen. It belongs to the event loop, so it needs no lock."""

    def __init__(self) -> None:
        self.faults: deque[tuple[str, Fault]] = deque(maxlen=KEPT_FAULTS)
        self.log: deque[Logged] = deque()
        self._bytes = 0

    def next_fault(self, user_id: str, route: str) -> Fault | None:
        for index, (owner, fault) in enumerate(self.faults):
            if owner == user_id and fault.route in (None, route):
                fault.times -= 1
                if not fault.times:
                    del self.faults[index]
                return fault
        return None

    def record(self, request: Logged) -> None:
        self.log.append(request)
        self._bytes += request.size
        while len(self.log) > KEPT_REQUESTS or self._bytes > KEPT_BYTES:
            self._bytes -= self.log.popleft().size

    def forget(self, user_id: str) -> None:
        self.faults = deque((entry for entry in self.faults if entry[0] != user_id), KEPT_FAULTS)
        self.log = deque(request for request in self.log if request.user_id != user_id)
        self._bytes = sum(request.size for request in self.log)


def attach_test_routes(app: FastAPI, settings: Settings) -> None:
    """Call this before the gate is added, so that a request without the key meets no fault and leaves no trace."""
    script, queue = Script(), Queue("testing", 1, settings)
    app.add_middleware(Player, script, queue)

    async def read(request: Request) -> tuple[str, Fields]:
        async with queue.admit(request) as body:
            fields = read_object(body, Review("strict"))
        return read_id(fields, "user_id"), {name: value for name, value in fields.items() if name != "user_id"}

    @app.post("/testing/faults", include_in_schema=False)
    async def faults(request: Request) -> Response:
        user_id, fields = await read(request)
        try:
            script.faults.append((user_id, Fault.model_validate(fields)))
        except ValidationError as error:
            raise Invalid(first_problem(error)) from None
        return json_response({"success": True})

    @app.post("/testing/requests", include_in_schema=False)
    async def requests(request: Request) -> Response:
        user_id, _ = await read(request)
        shown = [logged.shown() for logged in script.log if logged.user_id == user_id]
        return json_response(json.dumps({"data": shown}).encode())

    @app.post("/testing/reset", include_in_schema=False)
    async def reset(request: Request) -> Response:
        user_id, _ = await read(request)
        script.forget(user_id)
        return json_response({"success": True})


class Player:
    """Logs each Add and Search, and plays its user's next fault."""

    def __init__(self, app: ASGIApp, script: Script, queue: Queue) -> None:
        self._app = app
        self._script = script
        self._queue = queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST" or scope["path"] not in ("/add", "/search"):
            return await self._app(scope, receive, send)
        received_at, route = time.time(), scope["path"][1:]
        async with self._queue.admit(Request(scope, receive)) as body:
            user_id, request_id = _ids(body)
            if user_id is None:
                return await self._serve(scope, body, send)
            fault = self._script.next_fault(user_id, route)
            kept, digest = body if len(body) <= LARGEST_KEPT_BODY else b"", hashlib.sha256(body).hexdigest()
            logged = Logged(user_id, route, request_id, kept, digest, received_at, fault.fault if fault else None)
            self._script.record(logged)

            async def watched(message: Message) -> None:
                logged.status = message.get("status", logged.status)
                await send(message)

            if fault and (response := fault.stand_in()):
                return await response(scope, receive, watched)
            if fault and fault.fault == "lose_response":
                await self._serve(scope, body, _discard)
                return await _hang_up(receive)
            await asyncio.sleep(fault.seconds or 0 if fault else 0)
            return await self._serve(scope, body, watched)

    async def _serve(self, scope: Scope, body: bytes, send: Send) -> None:
        async def again() -> Message:
            return {"type": "http.request", "body": body}

        try:
            await self._app(scope, again, send)
        except ApiError as error:  # the gate would answer it, but out of the log's sight
            await error_response(error)(scope, again, send)


def _ids(body: bytes) -> tuple[str | None, str | None]:
    user_id = request_id = None
    with suppress(ApiError):
        fields = read_object(body, Review("strict"))
        user_id = read_id(fields, "user_id")
        request_id = read_id(fields, "request_id")
    return user_id, request_id


async def _discard(_: Message) -> None:
    pass


async def _hang_up(receive: Any) -> None:
    # ASGI cannot close a connection before the status line, and a client that had seen a 200 would not retry.
    # uvicorn's `receive` is a method of the object that holds the socket.
    receive.__self__.transport.close()
    while (await receive())["type"] != "http.disconnect":
        pass
