"""The MCP tools for a host that starts them itself. They reach any Add/Search server through the client."""

import time
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from minutebook_client import AsyncClient, Image, Message, MinutebookError
from minutebook_client.capture.claude_code import read_transcript
from minutebook_common.contract import Json
from minutebook_common.mcp_tools import DEFAULT_MAX_TOKENS, Block, Found, image_block, text_block, tool_server
from minutebook_common.settings import variable
from minutebook_hooks.detectors import detectors
from minutebook_hooks.masking import Masker, is_all_private
from minutebook_hooks.state import transcripts

# Someone is waiting: better to report an outage than to sit it out.
_RETRIES = 3
_SECONDS = 60.0
_RECENT_SECONDS = 3600
"""A host may start the tools again in the midst of a session."""


def memory_server(user_id: str, usual_top_k: int | None, max_tokens: int | None) -> MCPServer:
    client = AsyncClient(timeout=_SECONDS, retries=_RETRIES)
    memory = _Remote(client, user_id, max_tokens or DEFAULT_MAX_TOKENS)

    @asynccontextmanager
    async def lifespan(server: MCPServer) -> AsyncIterator[None]:
        async with client:
            yield

    return tool_server(lambda: memory, usual_top_k, version=version("minutebook-client"), lifespan=lifespan)


class _Remote:
    def __init__(self, client: AsyncClient, user_id: str, max_tokens: int) -> None:
        self._client, self._user_id, self._max_tokens = client, user_id, max_tokens
        self._session_id = f"mcp-{uuid.uuid4().hex}"
        self._masker, self._since = Masker(detectors()), time.time() - _RECENT_SECONDS
        self._sizes: dict[Path, int] = {}
        self._turns_read: set[str] = set()

    def _mask(self, text: str) -> str:
        """The model may repeat what its conversation hid. A call names no session, so all the current ones are read."""
        for path in transcripts().glob("*/*.jsonl"):
            with suppress(OSError):
                status = path.stat()
                if status.st_mtime >= self._since and status.st_size != self._sizes.get(path):
                    for turn in read_transcript(path).turns:
                        if turn.id not in self._turns_read:
                            self._masker.mask(turn.text)
                            self._turns_read.add(turn.id)
                    self._sizes[path] = status.st_size
        return self._masker.mask(text)

    async def search(self, query: str, top_k: int, only: Json, relevant: bool) -> list[Found]:
        query, now = self._mask(query), int(time.time() * 1000)
        with _reported():
            evidence = await self._client.search(
                self._user_id, query, top_k=top_k, max_tokens=self._max_tokens, now=now, relevant=relevant, **only
            )
        return [Found(item.id, item.session_id, list(map(_block, item.parts))) for item in evidence]

    async def add(self, text: str, role: str) -> str | None:
        masked, now = self._mask(text), datetime.now(timezone.utc)
        if is_all_private(masked):
            raise ToolError("All of the text is private, so nothing was stored.")
        message = Message(masked, role, now)
        zone = variable("TIME_ZONE") or f"{now.astimezone():%z}"
        with _reported():
            await self._client.add(self._user_id, message, session_id=self._session_id, time_zone=zone)
        return None if masked == text else f"Stored, with secrets and private text masked:\n{masked}"

    async def post(self, path: str, fields: Json) -> Json:
        with _reported():
            return await self._client._run(self._client._calls.own_route(path, {"user_id": self._user_id, **fields}))


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except MinutebookError as error:
        raise ToolError(str(error)) from error


def _block(part: str | Image) -> Block:
    return image_block(part.base64, part.media_type) if isinstance(part, Image) else text_block(part)
