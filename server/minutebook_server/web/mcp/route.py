"""The route /mcp. It keeps no session, so any worker can answer any request."""

import asyncio
from importlib import import_module
from importlib.util import find_spec

from fastapi import FastAPI, Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from minutebook_server.config.settings import Settings
from minutebook_server.errors import ApiError, Code, Invalid
from minutebook_server.web.access import reach_of
from minutebook_server.web.admission import Queue, replaying
from minutebook_server.wire.body import read_id


def attach_mcp(app: FastAPI, settings: Settings) -> None:
    app.router.routes.append(Route("/mcp", _Endpoint(app, Queue("mcp", 1, settings)), methods=["POST"]))


class _Endpoint:
    def __init__(self, app: FastAPI, queue: Queue) -> None:
        self._app, self._queue = app, queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        user_id = _user_of(request)
        if find_spec("mcp") is None:
            raise ApiError(404, Code.NOT_FOUND, "this install lacks the MCP SDK. Add it with: pip install mcp")
        async with self._queue.admit(request) as place:
            # The SDK takes a second and 30 MB to import, which a server that nobody asks for MCP is spared.
            tools = await asyncio.to_thread(import_module, "minutebook_server.web.mcp.tools")
            await tools.serve(self._app, user_id, Request(scope, replaying(place.body, receive)), send)


def _user_of(request: Request) -> str:
    reach, query = reach_of(request.scope), request.query_params
    if query.keys() - {"user", "time_zone"} or len(query.multi_items()) > len(query):
        raise Invalid("the URL's query takes user and time_zone, once each")
    if not (user_id := query.get("user", reach.user)):
        raise Invalid("say whose memory it is: add ?user=NAME to the URL, or use a key that is bound to one user")
    reach.require(user_id)
    return read_id({"user": user_id}, "user")
