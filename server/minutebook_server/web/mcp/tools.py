"""Serves the MCP tools from this process. Each call goes through the server's own routes, with the caller's key."""

import json
import logging
import time
import uuid
from contextvars import ContextVar
from datetime import UTC, datetime

import httpx
from fastapi import FastAPI, Request
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Send

from minutebook_common import mcp_tools
from minutebook_server.freeze.identity import VERSION
from minutebook_server.wire.body import Fields

_memory: ContextVar["_Own"] = ContextVar("memory")
_server = mcp_tools.tool_server(_memory.get, version=VERSION)
# The SDK's lines quote requests and errors, and so users' text.
logging.getLogger("mcp").setLevel(logging.CRITICAL + 1)


async def serve(app: FastAPI, user_id: str, request: Request, send: Send) -> None:
    _memory.set(_Own(app, user_id, request))
    # The gate has seen to Host and Origin, so the SDK's own check of them stays off.
    sessions = StreamableHTTPSessionManager(_server._lowlevel_server, json_response=True, stateless=True)
    async with sessions.run():
        await sessions.handle_request(request.scope, request.receive, send)


class _Own:
    def __init__(self, app: FastAPI, user_id: str, request: Request) -> None:
        self._transport, self._user_id = httpx.ASGITransport(app), user_id
        self._key = [(name, it) for name, it in request.headers.raw if name in (b"authorization", b"x-api-key")]
        self._zone = request.query_params.get("time_zone")

    async def search(self, query: str, top_k: int, only: Fields, relevant: bool) -> list[mcp_tools.Found]:
        hints = {"max_tokens": mcp_tools.DEFAULT_MAX_TOKENS, "now": int(time.time() * 1000)}
        hints |= {"relevant": True} if relevant else {}
        reply = await self.post("/search", {"query": query, "top_k": top_k, "only": only or None} | hints)
        return [mcp_tools.Found(item["id"], item["session_id"], _blocks(item["content"])) for item in reply["data"]]

    async def add(self, text: str, role: str) -> None:
        now = datetime.now(UTC)
        ids = {"request_id": uuid.uuid4().hex, "session_id": f"mcp-{now:%Y-%m-%d}"}
        message = {"role": role, "content": text, "timestamp": int(now.timestamp() * 1000)}
        await self.post("/add", ids | {"messages": [message], "time_zone": self._zone})

    async def post(self, path: str, fields: Fields) -> Fields:
        body = json.dumps({"user_id": self._user_id} | fields)
        request = httpx.Request("POST", f"http://localhost{path}", headers=self._key, content=body)
        response = await self._transport.handle_async_request(request)
        reply: Fields = json.loads(await response.aread())
        if response.status_code != 200:
            raise ToolError(f"The memory answered {response.status_code}: {reply['detail']['reason']}")
        return reply


def _blocks(content: str | list[Fields]) -> list[mcp_tools.Block]:
    return [mcp_tools.text_block(content)] if isinstance(content, str) else list(map(_block, content))


def _block(part: Fields) -> mcp_tools.Block:
    if part["type"] == "text":
        return mcp_tools.text_block(part["text"])
    media_type, _, base64 = part["image_url"]["url"].removeprefix("data:").partition(";base64,")
    return mcp_tools.image_block(base64, media_type)
