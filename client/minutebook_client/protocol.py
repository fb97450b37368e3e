"""Requests, retries and errors, with no input or output of their own, so that both clients share them.

Each call is a generator. It yields a request, and is sent the response or the network's error; or it yields the
seconds to wait. What it returns is the call's result.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Generator
from typing import Any, TypeVar, Union

import httpx

from minutebook_client.errors import ContractError, MinutebookError, StatusError, UnreachableError
from minutebook_common.contract import Json
from minutebook_common.retrying import SEARCH_RETRIED, pause
from minutebook_common.settings import DEFAULT_URL, base_url, key_header, variable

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
        self._headers = key_header(self._key, auth_scheme or variable("AUTH_SCHEME"))
        self._timeout = timeout
        self._retries = retries
        self._refused_hints: set[frozenset[str]] = set()

    def exchange(self, path: str, body: Json, retried: frozenset[int] = SEARCH_RETRIED) -> Call[Json]:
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

    def _hinted(self, path: str, body: Json, bare: Json, retried: frozenset[int]) -> Call[Json]:
        """Send `bare` instead to a server that refuses the further fields of `body`, which are Minutebook's own."""
        hints = frozenset(body.keys() - bare.keys())
        if hints and hints not in self._refused_hints:
            try:
                return (yield from self.exchange(path, body, retried))
            except StatusError as error:
                if error.status not in (400, 422) or _UNKNOWN_ZONE in str(error):
                    raise
        reply = yield from self.exchange(path, bare, retried)
        self._refused_hints.add(hints)
        return reply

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
