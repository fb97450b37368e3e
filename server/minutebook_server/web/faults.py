"""For people testing a client: faults that a test scripts, and a log of each user's requests."""

import asyncio
import hashlib
import json
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from minutebook_indexing.errors import first_problem
from minutebook_server.config.settings import MIB, Settings
from minutebook_server.errors import ApiError, Code, Invalid
from minutebook_server.web.access import reach_of
from minutebook_server.web.admission import Queue, replaying
from minutebook_server.web.gate import error_response, json_response
from minutebook_server.wire.body import Fields, read_id, read_object
from minutebook_server.wire.erase import read_delete
from minutebook_server.wire.openapi import BODY_ERRORS, documented
from minutebook_server.wire.policy import Review
from minutebook_server.wire.scripting import Done, Fault, LoggedRequests, OfUser

# Over all users. Past these, the oldest are forgotten.
KEPT_FAULTS = 1000
KEPT_REQUESTS = 10_000
KEPT_BYTES = 32 * MIB
LARGEST_KEPT_BODY = 256 * 1024


def _stand_in(fault: Fault) -> Response | None:
    """What is sent in place of serving the request, if anything."""
    if fault.status is not None:
        detail = {"code": fault.code or Code.SCRIPTED_FAULT, "reason": "a test asked for this status"}
        headers = {} if fault.retry_after is None else {"Retry-After": str(fault.retry_after)}
        return json_response({"detail": detail}, fault.status, headers)
    return json_response(b'{"success": tr') if fault.fault == "malformed" else None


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
            if (fault.any_user or owner == user_id) and fault.route in (None, route):
                if fault.after:  # the faults behind it wait too
                    fault.after -= 1
                    return None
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

    async def read_user(request: Request) -> str:
        async with queue.admit(request) as place:
            user_id = read_delete(place.body, request.url.query, Review("strict"))
        reach_of(request.scope).require(user_id)
        return user_id

    @app.post("/testing/faults", **documented(Fault, Done, *BODY_ERRORS))
    async def script_fault(request: Request) -> Response:
        """Script a fault for a user's next Adds or Searches. Faults are played in the order in which they come."""
        (reach := reach_of(request.scope)).require_writing()
        async with queue.admit(request) as place:
            fields = read_object(place.body, Review("strict"))
        reach.require(user_id := read_id(fields, "user_id"))
        try:  # pydantic's strings refuse the lone surrogates that an id may hold
            fault = Fault.model_validate(fields | {"user_id": "-"})
        except ValidationError as error:
            raise Invalid(first_problem(error)) from None
        if fault.any_user:
            reach.require_everyone()
        script.faults.append((user_id, fault))
        return json_response({"success": True})

    @app.post("/testing/requests", **documented(OfUser, LoggedRequests, *BODY_ERRORS))
    async def list_requests(request: Request) -> Response:
        """A user's Adds and Searches, as they were sent, and the faults not yet played."""
        user_id = await read_user(request)
        shown = [logged.shown() for logged in script.log if logged.user_id == user_id]
        left = [fault.model_dump() | {"user_id": user_id} for owner, fault in script.faults if owner == user_id]
        return json_response(json.dumps({"data": shown, "unplayed": left}).encode())

    @app.post("/testing/reset", **documented(OfUser, Done, *BODY_ERRORS))
    async def reset(request: Request) -> Response:
        """Forget a user's logged requests, and the faults not yet played. Memories stay."""
        reach_of(request.scope).require_writing()
        script.forget(await read_user(request))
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
        async with self._queue.admit(Request(scope, receive)) as place:
            body = place.body
            user_id, request_id = _ids(body)
            reach = reach_of(scope)
            # What is going to be refused must not use up another's fault, nor show in their log.
            if user_id is None or not reach.covers(user_id) or (reach.read_only and route == "add"):
                return await self._serve(scope, body, receive, send)
            fault = self._script.next_fault(user_id, route)
            kept, digest = body if len(body) <= LARGEST_KEPT_BODY else b"", hashlib.sha256(body).hexdigest()
            logged = Logged(user_id, route, request_id, kept, digest, received_at, fault.fault if fault else None)
            self._script.record(logged)

            async def watched(message: Message) -> None:
                logged.status = message.get("status", logged.status)
                await send(message)

            if fault and (response := _stand_in(fault)):
                return await response(scope, receive, watched)
            if fault and fault.fault == "lose_response":
                await self._serve(scope, body, receive, _discard)
                return await _hang_up(receive)
            await asyncio.sleep(fault.seconds or 0 if fault else 0)
            return await self._serve(scope, body, receive, watched)

    async def _serve(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        again = replaying(body, receive)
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
