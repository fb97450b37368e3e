"""The two clients. They only carry out what `Protocol` asks for."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import cast

import httpx

from minutebook_client.curation import erase_named, list_messages, list_sessions
from minutebook_client.messages import AnyMessage, Content, Json
from minutebook_client.protocol import Call, Outcome, Protocol, T, given
from minutebook_client.results import Erasure, Evidence, Page, Receipt, Session, StoredMessage
from minutebook_common.retrying import REQUEST_SECONDS, RETRIES


class Client:
    """Safe to share between threads. The first three arguments default to MINUTEBOOK_URL, and so on."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        auth_scheme: str | None = None,
        timeout: float = REQUEST_SECONDS,
        retries: int = RETRIES,
    ) -> None:
        self._protocol = Protocol(url, api_key, auth_scheme, timeout, retries)
        self._http = httpx.Client(**self._protocol.http_options)
        self.url = self._protocol.url

    def add(
        self,
        user_id: str,
        messages: AnyMessage | Iterable[AnyMessage],
        *,
        session_id: str | None = None,
        request_id: str | None = None,
        time_zone: str | None = None,
    ) -> Receipt:
        """Store messages, in as many Adds as they need. With your own `request_id`, a second call stores nothing."""
        return self._run(self._protocol.add(user_id, messages, session_id, request_id, time_zone))

    def search(
        self,
        user_id: str,
        query: Content,
        *,
        top_k: int = 10,
        options: Sequence[str] | None = None,
        max_tokens: int | None = None,
        explain: bool = False,
        weights: Mapping[str, float] | None = None,
        now: int | datetime | None = None,
        withhold: bool | None = None,
        session_id: str | None = None,
        speaker: str | None = None,
        since: int | date | None = None,
        before: int | date | None = None,
    ) -> list[Evidence]:
        """The user's evidence, best first. The arguments from `explain` on are Minutebook's own.

        `now` is what "yesterday" in the query counts from. With `withhold=False`, what a filter hides comes back too.
        The last four keep the results to a session, a speaker and a period.
        """
        only = given(session_id=session_id, speaker=speaker, since=since, before=before)
        optional = {"options": options, "explain": explain, "weights": weights, "only": only}
        return self._run(self._protocol.search(user_id, query, top_k, max_tokens, now, withhold, **optional))

    def sessions(
        self, user_id: str, *, cursor: str | None = None, limit: int | None = None, newest_first: bool = False
    ) -> Page[Session]:
        """A page of the user's sessions. Its `next` is the `cursor` of the one after."""
        return self._run(list_sessions(self._protocol, user_id, cursor, limit, newest_first))

    def messages(
        self,
        user_id: str,
        *,
        session_id: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
        newest_first: bool = False,
    ) -> Page[StoredMessage]:
        """A page of the user's messages, or of one session's, as they were kept."""
        return self._run(list_messages(self._protocol, user_id, session_id, cursor, limit, newest_first))

    def erase(
        self,
        user_id: str,
        *,
        id: str | None = None,
        request_id: str | None = None,
        session_id: str | None = None,
        dry_run: bool = False,
    ) -> Erasure:
        """Remove one message, all that one `add` stored, or one session, for good."""
        named = given(id=id, request_id=request_id, session_id=session_id)
        return self._run(erase_named(self._protocol, user_id, named, dry_run))

    def delete(self, user_id: str) -> Json:
        """Remove a user whole, and return the server's counts. The contract does not require this route."""
        return self._run(self._protocol.delete(user_id))

    def info(self) -> Json | None:
        """The server's version, models and fingerprint; None if it has no /info. One attempt."""
        return self._run(self._protocol.info())

    def health(self) -> None:
        """Raise unless the server is up. One attempt."""
        self._run(self._protocol.health())

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, call: Call[T]) -> T:
        outcome = None
        while True:
            try:
                step = call.send(outcome)
            except StopIteration as end:
                return cast(T, end.value)
            outcome = self._perform(step)

    def _perform(self, step: httpx.Request | float) -> Outcome | None:
        if not isinstance(step, httpx.Request):
            time.sleep(step)
            return None
        try:
            return self._http.send(step)
        except httpx.RequestError as error:
            return error


class AsyncClient:
    """`Client`, for asyncio."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        auth_scheme: str | None = None,
        timeout: float = REQUEST_SECONDS,
        retries: int = RETRIES,
    ) -> None:
        self._protocol = Protocol(url, api_key, auth_scheme, timeout, retries)
        self._http = httpx.AsyncClient(**self._protocol.http_options)
        self.url = self._protocol.url

    async def add(
        self,
        user_id: str,
        messages: AnyMessage | Iterable[AnyMessage],
        *,
        session_id: str | None = None,
        request_id: str | None = None,
        time_zone: str | None = None,
    ) -> Receipt:
        return await self._run(self._protocol.add(user_id, messages, session_id, request_id, time_zone))

    async def search(
        self,
        user_id: str,
        query: Content,
        *,
        top_k: int = 10,
        options: Sequence[str] | None = None,
        max_tokens: int | None = None,
        explain: bool = False,
        weights: Mapping[str, float] | None = None,
        now: int | datetime | None = None,
        withhold: bool | None = None,
        session_id: str | None = None,
        speaker: str | None = None,
        since: int | date | None = None,
        before: int | date | None = None,
    ) -> list[Evidence]:
        only = given(session_id=session_id, speaker=speaker, since=since, before=before)
        optional = {"options": options, "explain": explain, "weights": weights, "only": only}
        return await self._run(self._protocol.search(user_id, query, top_k, max_tokens, now, withhold, **optional))

    async def sessions(
        self, user_id: str, *, cursor: str | None = None, limit: int | None = None, newest_first: bool = False
    ) -> Page[Session]:
        return await self._run(list_sessions(self._protocol, user_id, cursor, limit, newest_first))

    async def messages(
        self,
        user_id: str,
        *,
        session_id: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
        newest_first: bool = False,
    ) -> Page[StoredMessage]:
        return await self._run(list_messages(self._protocol, user_id, session_id, cursor, limit, newest_first))

    async def erase(
        self,
        user_id: str,
        *,
        id: str | None = None,
        request_id: str | None = None,
        session_id: str | None = None,
        dry_run: bool = False,
    ) -> Erasure:
        named = given(id=id, request_id=request_id, session_id=session_id)
        return await self._run(erase_named(self._protocol, user_id, named, dry_run))

    async def delete(self, user_id: str) -> Json:
        return await self._run(self._protocol.delete(user_id))

    async def info(self) -> Json | None:
        return await self._run(self._protocol.info())

    async def health(self) -> None:
        await self._run(self._protocol.health())

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _run(self, call: Call[T]) -> T:
        outcome = None
        while True:
            try:
                step = call.send(outcome)
            except StopIteration as end:
                return cast(T, end.value)
            outcome = await self._perform(step)

    async def _perform(self, step: httpx.Request | float) -> Outcome | None:
        if not isinstance(step, httpx.Request):
            await asyncio.sleep(step)
            return None
        try:
            return await self._http.send(step)
        except httpx.RequestError as error:
            return error
