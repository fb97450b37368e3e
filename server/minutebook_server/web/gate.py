"""What every request passes through: access, one shape for errors, a line in the log, and a count."""

import logging
import math
import time
from collections.abc import Mapping
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from minutebook_indexing.errors import ModelBusy, ModelUnavailable, failure_of, line_in
from minutebook_server.errors import ApiError, Code
from minutebook_server.metrics import LATENCY, REQUESTS
from minutebook_server.web.access import Access
from minutebook_server.web.inspector.files import FILES
from minutebook_server.wire.results import encode

logger = logging.getLogger(__name__)

PREFIX = "/v1"
DOCS_FILES = "/docs/static"
_SWAGGER = (f"{DOCS_FILES}/{name}" for name in ("swagger-ui-bundle.js", "swagger-ui.css", "favicon.png"))
OPEN_PATHS = {"/health", "/docs", "/openapi.json", *_SWAGGER, *FILES}
"""Every other path needs the key, whether or not it exists."""
PROBED_PATHS = ("/add", "/search", "/health")
"""HEAD on these is a probe for the server's presence, and needs no key."""
_NAMED_PATHS = {*PROBED_PATHS, "/delete", "/erase", "/sessions", "/messages", "/mcp", "/info", "/metrics"}
"""Counted under their own names even when a request is refused before it is routed."""
LOGGED_ID_CHARS = 200
LONGEST_RETRY_SECONDS = 60


def json_response(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(body if isinstance(body, bytes) else encode(body), status, headers, "application/json")


def error_response(error: ApiError) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    if error.retry_after is not None:
        headers["Retry-After"] = str(min(max(math.ceil(error.retry_after), 1), LONGEST_RETRY_SECONDS))
    return json_response({"detail": {"code": error.code, "reason": error.reason}}, error.status, headers)


class Gate:
    def __init__(self, app: ASGIApp, access: Access, units: Mapping[str, object]) -> None:
        self._app = app
        self._access = access
        self._units = units

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # One spelling for each route, and no redirect for a client to mishandle.
        path = "/" + scope["path"].strip("/")
        scope["path"] = path = path.removeprefix(PREFIX) if path.startswith(f"{PREFIX}/") else path
        started, status, failure = time.perf_counter(), 0, None

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self._access.check_place(headers := Headers(scope=scope))
            if not (path in OPEN_PATHS or (scope["method"] == "HEAD" and path in PROBED_PATHS)):
                scope["reach"] = self._access.check_key(headers)
            await self._app(scope, receive, watched)
        except Exception as error:
            failure = _as_api_error(error, scope, self._units)
            if not status:
                await error_response(failure)(scope, receive, watched)
        return _record(scope, status, time.perf_counter() - started, failure)


def _as_api_error(error: Exception, scope: Scope, units: Mapping[str, object]) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, ModelUnavailable):
        status, reason = 429 if isinstance(error, ModelBusy) else 503, f"{error}; nothing was written, so try again"
        return ApiError(status, Code.MODEL_UNAVAILABLE, reason, error.retry_after)
    logger.error("request failed", exc_info=error, extra={"request_id": _request_id(scope)})
    # Wherever a unit is called from, an error that it raised has one of its methods on the stack.
    for place, unit in units.items():
        if line_in(unit, error):
            return _as_api_error(ModelUnavailable(failure_of(place, unit, error)), scope, units)
    return ApiError(500, Code.INTERNAL_ERROR, "the server failed; its log says where")


def _request_id(scope: Scope) -> str:
    """An Add's own, or the caller's header, or one made up. Each line about a request has the same."""
    if "request_id" not in scope:
        scope["request_id"] = Headers(scope=scope).get("x-request-id") or f"at-{time.time_ns():x}"
    return str(scope["request_id"][:LOGGED_ID_CHARS])


def _record(scope: Scope, status: int, seconds: float, failure: ApiError | None) -> None:
    # The route's own path, since an unknown one is the client's text and would make labels without end.
    route = getattr(scope.get("route"), "path", scope["path"] if scope["path"] in _NAMED_PATHS else "other")
    REQUESTS.labels(route, status).inc()
    LATENCY.labels(route).observe(seconds)
    if status == 200 and route in ("/health", "/metrics"):
        return
    facts = {"route": route, "status": status, "ms": round(1000 * seconds, 1), "request_id": _request_id(scope)}
    if failure:
        facts |= {"code": failure.code} | ({"reason": failure.reason} if status >= 500 else {})
    logger.log(logging.ERROR if status >= 500 else logging.INFO, "request", extra=facts)
