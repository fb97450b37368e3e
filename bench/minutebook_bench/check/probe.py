"""What a check uses to talk to the server: fresh users and facts, and calls that are retried and recorded."""

import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

import httpx

from minutebook_bench.check.exchange import Breach, Exchange
from minutebook_bench.check.prose import Fact, Prose
from minutebook_bench.target import RETRIED, Target
from minutebook_common import retrying
from minutebook_common.contract import TOP_K, Json
from minutebook_common.settings import key_header

TIMESTAMP = 1_683_554_160_000  # 2023-05-08T13:56:00Z

# A server that is busy gets all the leaderboard's retries. One that just fails gets these few.
PAUSES = (0.25, 0.5, 1.0, 2.0)
_TIMED_OUT = "no answer within --timeout"
BUSY = frozenset({429, 503})
_RETRIED = RETRIED | {"health": frozenset[int](), "delete": BUSY}
_HINTS = {
    202: "An Add must be finished when it answers.",
    401: "Check --key and --auth.",
    403: "Check --key and --auth.",
    413: "A proxy's limit on bodies is the usual cause.",
}

Input = TypeVar("Input")
Output = TypeVar("Output")


def said(content: object, role: str = "user") -> Json:
    return {"role": role, "content": content, "timestamp": TIMESTAMP}


class Probe(ExitStack):
    def __init__(self, urls: Mapping[str, str], key: str, auth: str, timeout: float) -> None:
        super().__init__()
        self.key, self._urls, self._auth, self._timeout = key.strip(), urls, auth, timeout
        self._targets = {route: self.enter_context(Target(url, key, auth, timeout)) for route, url in urls.items()}
        self.prefix = f"check-{uuid.uuid4().hex[:8]}"
        self.prose = Prose(self.prefix)
        self.exchanges: list[Exchange] = []
        self.binding: list[Exchange] = []
        """The exchanges of required checks, whose requests the contract plainly allows."""
        self._stopping = threading.Event()

    def new_id(self) -> str:
        return f"{self.prefix}-{uuid.uuid4().hex[:8]}"

    def add_body(self, user: str, messages: Sequence[Json], **fields: object) -> Json:
        ids = {"request_id": self.new_id(), "user_id": user, "session_id": self.new_id()}
        return ids | {"messages": list(messages)} | fields

    def add(self, user: str, messages: Sequence[Json], **fields: object) -> Exchange:
        return self.submit(self.add_body(user, messages, **fields))

    def tell(self, user: str, *facts: Fact, **fields: object) -> Exchange:
        return self.add(user, [said(fact.sentence) for fact in facts], **fields)

    def submit(self, body: Json) -> Exchange:
        return accepted(self.call("add", body))

    def search(self, user: str, query: object, **fields: object) -> Exchange:
        return accepted(self.call("search", {"query": query, "user_id": user, "top_k": TOP_K} | fields))

    def find(self, added: Exchange, fact: Fact, query: object = None, **fields: object) -> Exchange:
        """Search for a fact that `added` stored, by its own words unless told otherwise."""
        found = self.search(added.body["user_id"], query or fact.sentence, **fields)
        if not holds(found, fact):
            raise Breach(f"The Add was acknowledged, but no result holds {fact.name}.", added, found)
        return found

    def call(self, route: str, body: Json, *, other_key: str | None = None) -> Exchange:
        """The last attempt, whatever its status."""
        deadline = time.monotonic() + self._timeout
        for retries in range(retrying.RETRIES + 1):
            exchange = self.attempt(route, body, other_key=other_key)
            exchange.retries, pause = retries, _pause_after(exchange, retries)
            if pause is None or time.monotonic() + pause > deadline or self._stopping.wait(pause):
                break
        return exchange

    def attempt(self, route: str, body: Json, *, other_key: str | None = None) -> Exchange:
        """`other_key` replaces the real one; the empty string sends none, as Health always does."""
        key = "" if route == "health" else self.key if other_key is None else other_key
        credentials = f"{'the' if other_key is None else 'a wrong'} key as {self._auth}" if key else "no key"
        exchange, started = Exchange(route, self._urls[route], body, credentials), time.monotonic()
        try:
            exchange.response = self._targets[route].send(exchange.url, body, key_header(key, self._auth))
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            exchange.error = _TIMED_OUT
        except httpx.RequestError as error:
            exchange.error = f"no answer ({type(error).__name__})"
        exchange.seconds = time.monotonic() - started
        self.exchanges.append(exchange)
        return exchange

    def at_once(self, act: Callable[[Input], Output], inputs: Sequence[Input]) -> list[Output]:
        """Act on all the inputs from the same instant, a thread each."""
        start = threading.Barrier(len(inputs))

        def act_at_start(value: Input) -> Output:
            start.wait()
            return act(value)

        with ThreadPoolExecutor(len(inputs)) as pool:
            try:
                return list(pool.map(act_at_start, inputs))
            except KeyboardInterrupt:
                start.abort()
                self._stopping.set()
                raise

    def remove_users(self) -> int:
        """Return how many stay. /delete is not in the contract, so its first refusal ends the attempt."""
        users = list({each.body["user_id"] for each in self.exchanges if each.route == "add" and each.status == 200})
        while users and self.call("delete", {"user_id": users[-1]}).status == 200:
            users.pop()
        return len(users)


def _pause_after(exchange: Exchange, retries: int) -> float | None:
    """The seconds until the next attempt, or None if this one is the last."""
    dropped = exchange.status is None and exchange.error != _TIMED_OUT
    if retries == retrying.RETRIES or not (dropped or exchange.status in _RETRIED[exchange.route]):
        return None
    if exchange.retry_after.isdecimal():
        return retrying.pause(exchange.retry_after, retries, jitter=False)
    if retries < len(PAUSES):
        return PAUSES[retries]
    return PAUSES[-1] if exchange.status in BUSY else None


def accepted(exchange: Exchange) -> Exchange:
    if exchange.status is None:
        raise Breach(f"{exchange.route.title()} gave {exchange.error}.", exchange)
    if exchange.status != 200:
        hint = _HINTS.get(exchange.status, "")
        raise Breach(f"{exchange.route.title()} answered {exchange.status}, not 200. {hint}", exchange)
    return exchange


def holds(search: Exchange, fact: Fact) -> bool:
    return any(map(fact.is_in, search.texts))
