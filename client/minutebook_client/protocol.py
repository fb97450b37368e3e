"""The Add/Search protocol with no input or output of its own, so that both clients share it.

Each call is a generator. It yields a request, and is sent the response or the network's error; or it yields the
seconds to wait. What it returns is the call's result.
"""

from __future__ import annotations

import json
import logging
import uuid
from collections.abc import Generator, Iterable, Mapping
from datetime import date, datetime
from typing import Any, TypeVar, Union

import httpx

from minutebook_client.errors import ContractError, MinutebookError, StatusError, UnreachableError
from minutebook_client.messages import AnyMessage, Content, Json, Message, encode_content, encode_message, split_history
from minutebook_client.results import Evidence, Receipt, decode_evidence, within_budget
from minutebook_client.settings import DEFAULT_URL, LOOPBACK, base_url, key_header, variable
from minutebook_common.retrying import ADD_RETRIED, SEARCH_RETRIED, pause

T = TypeVar("T")
Outcome = Union[httpx.Response, httpx.RequestError]
Call = Generator[Union[httpx.Request, float], Any, T]

PERMANENT_CONFLICT = "request_conflict"
"""The code of a 409 for a known request id with another body, which no waiting mends."""

_UNKNOWN_ZONE = "time_zone is unknown: give"
"""How Minutebook refuses a zone's name, and not the field."""
_PROMPT_SECONDS = 10.0
_REASON_CHARACTERS = 500

log = logging.getLogger("minutebook_client")


class Protocol:
    def __init__(
        self, url: str | None, api_key: str | None, auth_scheme: str | None, timeout: float, retries: int
    ) -> None:
        self.url = base_url(url or variable("URL") or DEFAULT_URL)
        self._key = variable("API_KEY") if api_key is None else api_key.strip()
        self._headers = key_header(self._key, auth_scheme or variable("AUTH_SCHEME") or "bearer")
        self._timeout = timeout
        self._retries = retries
        self._server_zones = True
        self._refused_hints: set[frozenset[str]] = set()

    @property
    def http_options(self) -> Json:
        return {
            "limits": httpx.Limits(max_connections=None),
            "trust_env": httpx.URL(self.url).host not in LOOPBACK,  # a proxy cannot reach this machine's loopback
            "verify": self.url.startswith("https:"),  # certificates are slow to load, and plain HTTP meets none
        }

    def add(
        self,
        user_id: str,
        messages: AnyMessage | Iterable[AnyMessage],
        session_id: str | None,
        request_id: str | None,
        time_zone: str | None = None,
    ) -> Call[Receipt]:
        history = [messages] if isinstance(messages, (Message, str, Mapping)) else messages
        time_zone = time_zone or variable("TIME_ZONE")
        pieces = list(split_history(encode_message(message, offset=bool(time_zone)) for message in history))
        request_id = uuid.uuid4().hex if request_id is None else request_id
        session_id = request_id if session_id is None else session_id
        warnings: list[str] = []
        try:
            for number, piece in enumerate(pieces, 1):
                ids = {"request_id": part_id(request_id, number), "user_id": user_id, "session_id": session_id}
                reply = yield from self._add_in_zone({**ids, "messages": piece}, time_zone)
                if reply.get("success") is not True or not ids.items() <= reply.items():
                    raise ContractError(f"{self.url}/add answered 200 without `success: true` and the three ids.")
                warnings += map(str, reply.get("warnings") or ())
        except MinutebookError as error:
            error.request_id = request_id
            raise
        return Receipt(request_id, session_id, len(pieces), tuple(warnings))

    def _add_in_zone(self, body: Json, time_zone: str) -> Call[Json]:
        """The field is Minutebook's own, and others may refuse it."""
        if not time_zone:
            return (yield from self.exchange("/add", body, ADD_RETRIED))
        if self._server_zones:
            try:
                return (yield from self.exchange("/add", {**body, "time_zone": time_zone}, ADD_RETRIED))
            except StatusError as error:
                if error.status not in (400, 422) or _UNKNOWN_ZONE in str(error):
                    raise
        bare = [{name: it for name, it in message.items() if name != "time_zone"} for message in body["messages"]]
        reply = yield from self.exchange("/add", {**body, "messages": bare}, ADD_RETRIED)
        self._server_zones = False
        return reply

    def search(
        self,
        user_id: str,
        query: Content,
        top_k: int,
        max_tokens: int | None,
        now: int | datetime | None,
        withhold: bool | None,
        **optional: object,
    ) -> Call[list[Evidence]]:
        if max_tokens is not None and max_tokens < 1:
            raise ValueError("max_tokens must be 1 or more.")
        body: Json = {"user_id": user_id, "query": encode_content(query), "top_k": top_k}
        body.update((name, value) for name, value in optional.items() if value)
        if withhold is not None:
            body["withhold"] = withhold
        reply = yield from self._search_with(body, given(max_tokens=max_tokens, now=now))
        if "only" in body and "only" not in reply:
            raise ContractError(f"{self.url}/search cannot filter by session, speaker or period, and did not.")
        try:
            if not isinstance(reply["data"], list):
                raise TypeError("`data` is not a list")
            evidence = [decode_evidence(item) for item in reply["data"]]
        except (LookupError, TypeError, ValueError) as error:
            raise ContractError(f"{self.url}/search answered 200 without a list of ids and contents.") from error
        if len(evidence) > top_k:
            raise ContractError(f"{self.url}/search gave {len(evidence)} items for a top_k of {top_k}.")
        return evidence if max_tokens is None else within_budget(evidence, max_tokens)

    def _search_with(self, body: Json, hints: Json) -> Call[Json]:
        """A server can use a budget and a date, but these fields are Minutebook's, and others may refuse them."""
        if hints and frozenset(hints) not in self._refused_hints:
            try:
                return (yield from self.exchange("/search", {**body, **hints}, SEARCH_RETRIED))
            except StatusError as error:
                if error.status not in (400, 422):
                    raise
        reply = yield from self.exchange("/search", body, SEARCH_RETRIED)
        self._refused_hints.add(frozenset(hints))
        return reply

    def delete(self, user_id: str) -> Call[Json]:
        return self.exchange("/delete", {"user_id": user_id}, SEARCH_RETRIED)

    def info(self) -> Call[Json | None]:
        outcome = yield self._request("/info", None)
        if isinstance(outcome, httpx.Response) and outcome.status_code in (404, 405, 501):
            return None
        return self._read("/info", outcome)

    def health(self) -> Call[None]:
        outcome = yield self._request("/health", None)
        if not (isinstance(outcome, httpx.Response) and outcome.is_success):
            raise self._failure("/health", outcome)

    def exchange(self, path: str, body: Json, retried: frozenset[int]) -> Call[Json]:
        """Send the very same bytes until the answer is final or the retries are spent."""
        request = self._request(path, body)
        outcome = yield request
        for attempt in range(self._retries):
            if isinstance(outcome, httpx.Response) and (
                outcome.status_code not in retried or _explanation(outcome)[0] == PERMANENT_CONFLICT
            ):
                break
            asked = outcome.headers.get("Retry-After", "") if isinstance(outcome, httpx.Response) else ""
            seconds = pause(asked, attempt, jitter=True)
            log.warning("%s Retry %d in %.1f s.", self._summary(path, outcome), attempt + 1, seconds)
            yield seconds
            outcome = yield request
        return self._read(path, outcome)

    def _request(self, path: str, body: Json | None) -> httpx.Request:
        prompt = min(self._timeout, _PROMPT_SECONDS)
        if body is None:
            return httpx.Request("GET", self.url + path, headers=self._headers, extensions=_limit(prompt, prompt))
        headers = {**self._headers, "Content-Type": "application/json"}
        # httpx's own `json=` writes UTF-8, which has no way to carry a lone surrogate.
        content, limit = json.dumps(body).encode(), _limit(self._timeout, prompt)
        return httpx.Request("POST", self.url + path, headers=headers, content=content, extensions=limit)

    def _read(self, path: str, outcome: Outcome) -> Json:
        if not (isinstance(outcome, httpx.Response) and outcome.is_success):
            raise self._failure(path, outcome)
        reply = _json(outcome)
        if outcome.status_code != 200 or not isinstance(reply, dict):
            raise ContractError(f"{self._summary(path, outcome)} The contract asks for 200 and a JSON object.")
        return reply

    def _failure(self, path: str, outcome: Outcome) -> MinutebookError:
        if isinstance(outcome, httpx.RequestError):
            error = UnreachableError(f"{self._summary(path, outcome)} Is the server running there?")
            error.__cause__ = outcome
            return error
        code, reason = _explanation(outcome)
        if outcome.status_code == 401 and not self._key:
            reason += " No key was sent: set MINUTEBOOK_API_KEY."
        return StatusError(self.url + path, outcome.status_code, code and self._quote(code), self._quote(reason))

    def _summary(self, path: str, outcome: Outcome) -> str:
        """Fit for a log: a server's reason may quote the request."""
        if isinstance(outcome, httpx.RequestError):
            return f"{self.url}{path} gave no answer ({type(outcome).__name__})."
        return f"{self.url}{path} answered {outcome.status_code}."

    def _quote(self, text: str) -> str:
        """A server's words, fit to print. Some servers echo the key that they were sent."""
        if len(self._key) >= 8:  # a shorter one could be part of any word
            text = text.replace(self._key, "[key]")
        return "".join(each if each.isprintable() else " " for each in text[:_REASON_CHARACTERS])


def part_id(request_id: str, number: int) -> str:
    """Of each Add into which a history is split, from 1."""
    return request_id if number == 1 else f"{request_id}.part{number}"


def given(**fields: object) -> Json:
    """Those that are not None, as the wire has them."""
    return {name: it.isoformat() if isinstance(it, date) else it for name, it in fields.items() if it is not None}


def _limit(seconds: float, connect: float) -> Json:
    return {"timeout": httpx.Timeout(seconds, connect=connect).as_dict()}


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None


def _explanation(response: httpx.Response) -> tuple[str | None, str]:
    """The code and reason of an error. Other servers' errors are quoted as they come."""
    reply = _json(response)
    detail = reply.get("detail") if isinstance(reply, dict) else None
    if isinstance(detail, dict) and "reason" in detail:
        return str(detail["code"]) if "code" in detail else None, str(detail["reason"])
    return None, detail if isinstance(detail, str) else response.text.strip() or response.reason_phrase
