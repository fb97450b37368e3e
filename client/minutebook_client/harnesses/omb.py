"""The arm for the Agent Memory Benchmark (vectorize-io/agent-memory-benchmark)."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from memory_bench.memory import REGISTRY
from memory_bench.memory.base import MemoryProvider
from memory_bench.models import Document

from minutebook_client.harnesses.feeds import from_document, read_time
from minutebook_client.harnesses.run import current_run

_USERS_AT_ONCE = 4
_SHARED_USER = "everyone"
"""For data sets that have no users."""


class MinutebookProvider(MemoryProvider):
    name = "minutebook"
    description = "An Add/Search memory server: Minutebook, or whichever is at MINUTEBOOK_URL."
    kind = "local"

    def __init__(self) -> None:
        self.run = current_run()

    def ingest(self, documents: list[Document], **later: Any) -> None:
        by_user = defaultdict(list)
        for document in documents:
            by_user[document.user_id or _SHARED_USER].append(document)
        with ThreadPoolExecutor(_USERS_AT_ONCE) as pool:
            list(pool.map(self._ingest_user, by_user, by_user.values()))

    def _ingest_user(self, user: str, documents: list[Document]) -> None:
        dated = [(read_time(document.timestamp), document) for document in documents]
        # Sessions come in alphabetical order (1, 10, 2). Where some are undated, that order is all there is.
        if all(time for time, _ in dated):
            dated.sort(key=lambda pair: pair[0] or 0)
        for time, document in dated:  # `context` is left out: it can give away the label
            self.run.add(user, document.id, from_document(document.content, document.messages, time))

    def retrieve(
        self, query: str, k: int | None = None, user_id: str | None = None, *unused: Any, **later: Any
    ) -> tuple[list[Document], None]:
        """The second value must be None, or the harness shows its JSON to the reader in place of the documents."""
        evidence = self.run.search(user_id or _SHARED_USER, query, k)
        return [Document(item.id, item.text, user_id, timestamp=item.created_at) for item in evidence], None

    async def async_retrieve(self, *arguments: Any, **named: Any) -> tuple[list[Document], None]:
        """The base class would fill in a `k` of 10 that nobody asked for."""
        return await asyncio.to_thread(self.retrieve, *arguments, **named)


def register() -> None:
    REGISTRY[MinutebookProvider.name] = MinutebookProvider
