"""An Add/Search server under measurement, called as the leaderboard calls it."""

import json
import ssl
import threading
from functools import cache
from itertools import count
from typing import Self

import httpx

from minutebook_bench.errors import BenchError
from minutebook_common import retrying
from minutebook_common.contract import Json
from minutebook_common.settings import base_url, is_proxied, key_header
from minutebook_server.terminal import note

RETRIED = {"add": retrying.ADD_RETRIED, "search": retrying.SEARCH_RETRIED}
_KEY_PLACE = "--key or MINUTEBOOK_API_KEY"
_CONNECT_SECONDS = 10.0


class RequestFailed(BenchError):
    """A request got a final refusal, an unreadable reply, or ran out of retries."""

    def __init__(self, reason: str, status: int | None) -> None:
        super().__init__(reason)
        self.status = status


class Target:
    """Safe to share between threads."""

    def __init__(
        self, url: str, key: str = "", auth: str = "bearer", timeout: float = retrying.REQUEST_SECONDS
    ) -> None:
        self.url, self.key = tidy_url(url), key.strip()
        try:
            self._headers = key_header(self.key, auth)
        except ValueError as error:
            raise BenchError(error) from None
        self._given_up = threading.Event()
        self._http = httpx.Client(
            base_url=self.url,
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            verify=_tls(),
            trust_env=is_proxied(self.url),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def send(self, path: str, body: Json | None = None, headers: dict[str, str] | None = None) -> httpx.Response:
        """One attempt, whatever its status; a network error is `httpx.RequestError`.

        Without a body it is a GET. `path` may be a whole URL. `headers` replaces the key's, so `{}` sends no key.
        """
        sent = self._headers if headers is None else headers
        if not body:
            return self._http.get(path, headers=sent)
        return self._http.post(path, content=json.dumps(body), headers=sent | {"Content-Type": "application/json"})

    def post(self, route: str, body: Json) -> Json:
        """Send an Add or a Search until its answer is final or the retries are spent."""
        for attempt in count():
            is_last, asked = attempt == retrying.RETRIES, ""
            try:
                response = self.send(f"/{route}", body)
            except httpx.RequestError as error:
                self.attempted(attempt, None)
                if is_last:
                    raise RequestFailed(f"{self.url}/{route} gave no answer ({type(error).__name__}).", None) from error
            else:
                self.attempted(attempt, response)
                if is_last or response.status_code not in RETRIED[route]:
                    return self.read(response)
                asked = response.headers.get("Retry-After", "")
            if self._given_up.wait(retrying.pause(asked, attempt, jitter=False)):
                break
        raise RequestFailed(f"{self.url}/{route} was given up.", None)

    def attempted(self, attempt: int, response: httpx.Response | None) -> None:
        """Retries can take minutes, so a failure that comes twice is shown now. A network error has no response."""
        if attempt == 1 and response is not None and response.is_server_error:
            note(f"{response.url} answered {response.status_code}, and is being tried again: {self.quote(response)}")

    def give_up(self) -> None:
        """End all retrying, in every thread, so that an interrupted command stops promptly."""
        self._given_up.set()

    def read(self, response: httpx.Response) -> Json:
        """The JSON object of a 200. Anything else is a `RequestFailed`."""
        status, where = response.status_code, response.url
        if status in (401, 403):
            raise RequestFailed(f"{where} answered {status}. Give its key with {_KEY_PLACE}.", status)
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
            self.send("/health")
        except httpx.RequestError as error:
            raise BenchError(f"Nothing answers at {self.url} ({type(error).__name__}). Is the server up?") from error

    def info(self) -> Json:
        """What a Minutebook server says of itself; empty for a server without /info."""
        try:
            return self.read(self.send("/info"))
        except (RequestFailed, httpx.RequestError):
            return {}

    def delete(self, user_id: str) -> bool:
        """Try once to remove a user. The contract does not require /delete, so a failure is not an error."""
        return self.succeeds("/delete", {"user_id": user_id})

    def succeeds(self, path: str, body: Json | None = None) -> bool:
        try:
            return self.send(path, body).is_success
        except httpx.RequestError:
            return False


@cache
def _tls() -> ssl.SSLContext:
    """Shared: loading the certificates takes tens of milliseconds, and a load test has hundreds of targets."""
    return httpx.create_ssl_context()


def tidy_url(typed: str) -> str:
    try:
        return base_url(typed, guess_scheme=True, key_place=_KEY_PLACE)
    except ValueError as error:
        raise BenchError(error) from None
