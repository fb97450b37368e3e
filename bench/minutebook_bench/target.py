"""An Add/Search server under measurement, called as the leaderboard calls it."""

import argparse
import json
import os
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Self

import httpx

from minutebook_bench.errors import BenchError
from minutebook_common import retrying
from minutebook_common.contract import Json
from minutebook_common.settings import AUTH_SCHEMES, base_url, is_proxied, key_header

KEY_VARIABLE = "MINUTEBOOK_API_KEY"

_CONNECT_SECONDS = 10.0


@dataclass(frozen=True)
class Attempt:
    """One try of a request. `status` is None after a network error."""

    path: str
    status: int | None
    seconds: float


class RequestFailed(BenchError):
    """A request got a final refusal, an unreadable reply, or ran out of retries."""

    def __init__(self, reason: str, status: int | None) -> None:
        super().__init__(reason)
        self.status = status


class Target:
    """Safe to share between threads. `on_attempt` is called in the thread that made the attempt."""

    def __init__(
        self,
        url: str,
        key: str | None = None,
        auth: str = "bearer",
        *,
        timeout: float = retrying.REQUEST_SECONDS,
        retries: int = retrying.RETRIES,
        on_attempt: Callable[[Attempt], None] = lambda attempt: None,
    ) -> None:
        self.url = tidy_url(url)
        self.key = (key or "").strip() or None
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise BenchError("The key holds a character that cannot go in an HTTP header. Copy it again.")
        self.auth = auth
        self._retries = retries
        self._on_attempt = on_attempt
        self._given_up = threading.Event()
        self._http = httpx.Client(
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            verify=_tls(),
            trust_env=is_proxied(self.url),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def send(
        self, method: str, path: str, body: object = None, *, headers: Mapping[str, str] | None = None
    ) -> httpx.Response:
        """One attempt, whatever its status; a network error is `httpx.RequestError`.

        A body of bytes goes as it is, any other as JSON. `headers` replaces the key's header, so `{}` sends no key.
        """
        sent = dict(key_header(self.key or "", self.auth) if headers is None else headers)
        if body is not None:
            sent.setdefault("Content-Type", "application/json")
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        status, start = None, time.perf_counter()
        try:
            response = self._http.request(method, self.url + path, content=content, headers=sent)
            status = response.status_code
            return response
        finally:
            self._on_attempt(Attempt(path, status, time.perf_counter() - start))

    def post(self, path: str, body: object, retried: frozenset[int]) -> httpx.Response:
        """Send the same body until its status is not in `retried` or the retries are spent."""
        for attempt in range(self._retries):
            try:
                response = self.send("POST", path, body)
            except httpx.RequestError:
                asked = ""
            else:
                if response.status_code not in retried:
                    return response
                asked = response.headers.get("Retry-After", "")
            if self._given_up.wait(retrying.pause(asked, attempt, jitter=False)):
                raise RequestFailed(f"{self.url}{path} was given up.", None)
        try:
            return self.send("POST", path, body)
        except httpx.RequestError as error:
            raise RequestFailed(f"{self.url}{path} gave no answer ({type(error).__name__}).", None) from error

    def give_up(self) -> None:
        """End all retrying, in every thread, so that an interrupted command stops promptly."""
        self._given_up.set()

    def add(self, body: Json) -> Json:
        return self.read(self.post("/add", body, retrying.ADD_RETRIED))

    def search(self, body: Json) -> Json:
        return self.read(self.post("/search", body, retrying.SEARCH_RETRIED))

    def read(self, response: httpx.Response) -> Json:
        """The JSON object of a 200. Anything else is a `RequestFailed`."""
        status, where = response.status_code, response.url
        if status in (401, 403):
            raise RequestFailed(f"{where} answered {status}. Give its key with --key or {KEY_VARIABLE}.", status)
        if status != 200:
            raise RequestFailed(f"{where} answered {status}: {self.quote(response)}", status)
        try:
            reply = response.json()
        except ValueError:
            reply = None
        if not isinstance(reply, dict):
            raise RequestFailed(f"{where} answered 200 without a JSON object: {self.quote(response)}", status)
        return reply

    def quote(self, response: httpx.Response) -> str:
        """The start of a reply, fit to print. Some servers echo the key that they were sent."""
        return ascii((response.text.replace(self.key, "[key]") if self.key else response.text)[:200])

    def require_reachable(self) -> None:
        """Fail at once on a mistyped URL, which the retry rules would try for minutes."""
        try:
            self.send("GET", "/health")
        except httpx.RequestError as error:
            raise BenchError(f"Nothing answers at {self.url} ({type(error).__name__}). Is the server up?") from error

    def info(self) -> Json:
        """What a Minutebook server says of itself; empty for a server without /info."""
        try:
            return self.read(self.send("GET", "/info"))
        except (RequestFailed, httpx.RequestError):
            return {}

    def delete(self, user_id: str) -> bool:
        """Try once to remove a user. The contract does not require /delete, so a failure is not an error."""
        try:
            return self.send("POST", "/delete", {"user_id": user_id}).is_success
        except httpx.RequestError:
            return False


@cache
def _tls() -> ssl.SSLContext:
    """Shared: loading the certificates takes tens of milliseconds, and a load test has hundreds of targets."""
    return httpx.create_ssl_context()


def tidy_url(typed: str) -> str:
    try:
        return base_url(typed, guess_scheme=True)
    except ValueError as error:
        raise BenchError(error) from None


def key_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that every command takes. Each adds its own `url`, since some can do without one."""
    parser.add_argument("--key", help=f"the server's key (default: ${KEY_VARIABLE})")
    parser.add_argument(
        "--auth", type=str.lower, choices=AUTH_SCHEMES, default="bearer", help="how to send it (default: bearer)"
    )


def key_from(args: argparse.Namespace) -> str | None:
    return args.key or os.environ.get(KEY_VARIABLE)


def positive(typed: str) -> int:
    """An argparse type for counts."""
    if not typed.strip().isdecimal() or int(typed) < 1:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number of 1 or more")
    return int(typed)
