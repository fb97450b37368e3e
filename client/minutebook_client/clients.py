"""The two clients. They only send and wait, as `Calls` asks them to."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import httpx

from minutebook_client.calls import Calls
from minutebook_client.protocol import Call, Outcome, T
from minutebook_common.retrying import REQUEST_SECONDS, RETRIES
from minutebook_common.settings import is_proxied

if TYPE_CHECKING:  # Python 3.9 lacks these
    from typing import Concatenate, ParamSpec

    P = ParamSpec("P")

Http = TypeVar("Http")


class _Connected(Generic[Http]):
    _http_class: Callable[..., Http]

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        auth_scheme: str | None = None,
        timeout: float = REQUEST_SECONDS,
        retries: int = RETRIES,
    ) -> None:
        self._calls = Calls(url, api_key, auth_scheme, timeout, retries)
        self.url = self._calls.url
        self._http = self._http_class(
            limits=httpx.Limits(max_connections=None),
            trust_env=is_proxied(self.url),
            verify=self.url.startswith("https:"),  # certificates are slow to load, and plain HTTP meets none
        )


def _blocking(call: Callable[Concatenate[Calls, P], Call[T]]) -> Callable[Concatenate[Client, P], T]:
    @wraps(call)
    def method(self: Client, /, *arguments: P.args, **named: P.kwargs) -> T:
        return self._run(call(self._calls, *arguments, **named))

    return method


def _awaited(
    call: Callable[Concatenate[Calls, P], Call[T]],
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    @wraps(call)
    async def method(self: AsyncClient, /, *arguments: P.args, **named: P.kwargs) -> T:
        return await self._run(call(self._calls, *arguments, **named))

    return method


class Client(_Connected[httpx.Client]):
    """Safe to share between threads. The first three arguments default to MINUTEBOOK_URL, and so on."""

    _http_class = httpx.Client

    add = _blocking(Calls.add)
    search = _blocking(Calls.search)
    sessions = _blocking(Calls.sessions)
    messages = _blocking(Calls.messages)
    erase = _blocking(Calls.erase)
    delete = _blocking(Calls.delete)
    info = _blocking(Calls.info)
    health = _blocking(Calls.health)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, call: Call[T]) -> T:
        outcome: Outcome | None = None
        while True:
            try:
                step = call.send(outcome)
                if isinstance(step, httpx.Request):
                    outcome = self._http.send(step)
                else:
                    time.sleep(step)
            except httpx.RequestError as error:
                outcome = error
            except StopIteration as end:
                return cast(T, end.value)


class AsyncClient(_Connected[httpx.AsyncClient]):
    """`Client`, for asyncio."""

    _http_class = httpx.AsyncClient

    add = _awaited(Calls.add)
    search = _awaited(Calls.search)
    sessions = _awaited(Calls.sessions)
    messages = _awaited(Calls.messages)
    erase = _awaited(Calls.erase)
    delete = _awaited(Calls.delete)
    info = _awaited(Calls.info)
    health = _awaited(Calls.health)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _run(self, call: Call[T]) -> T:
        outcome: Outcome | None = None
        while True:
            try:
                step = call.send(outcome)
                if isinstance(step, httpx.Request):
                    outcome = await self._http.send(step)
                else:
                    await asyncio.sleep(step)
            except httpx.RequestError as error:
                outcome = error
            except StopIteration as end:
                return cast(T, end.value)
