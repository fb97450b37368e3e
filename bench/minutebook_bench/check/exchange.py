"""One request with its reply, and the breach of a rule that it may show."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import httpx

from minutebook_common.contract import Json, text_of
from minutebook_server.terminal import printable

_SHOWN_HEADERS = ("Retry-After", "Location")
_STRING_LIMIT, _LIST_LIMIT, _LINE_LIMIT = 120, 4, 900


@dataclass
class Exchange:
    """`response` is None after a network error, which `error` then names."""

    route: str
    url: str
    body: Json
    credentials: str
    response: httpx.Response | None = None
    error: str = ""
    seconds: float = 0.0
    retries: int = 0

    @property
    def status(self) -> int | None:
        return None if self.response is None else self.response.status_code

    @property
    def retry_after(self) -> str:
        return "" if self.response is None else str(self.response.headers.get("Retry-After", "")).strip()

    @cached_property
    def reply(self) -> Any:
        """The parsed body, or its text if that is not JSON."""
        if self.response is None:
            return None
        try:
            return self.response.json()
        except ValueError:
            return self.response.text

    @cached_property
    def items(self) -> list[Json]:
        """The results of a Search, as far as they can be read. Their shape is for one check alone to judge."""
        data = self.reply.get("data") if isinstance(self.reply, dict) else None
        return [item for item in data if isinstance(item, dict)] if isinstance(data, list) else []

    @cached_property
    def texts(self) -> list[str]:
        return [text_of(parts_of(item)) for item in self.items]

    def shown(self, key: str) -> list[str]:
        """Two lines that are safe to print and to share."""
        sent = f"POST {self.url} ({self.credentials}) {_brief(self.body, key)}" if self.body else f"GET {self.url}"
        got = self.error
        if self.response is not None:
            headers = [f"[{name}: {value}]" for name in _SHOWN_HEADERS if (value := self.response.headers.get(name))]
            got = " ".join([str(self.status), *(without_key(each, key) for each in headers), _brief(self.reply, key)])
        attempt = f" (attempt {self.retries + 1})" if self.retries else ""
        return [f"Sent: {printable(sent, _LINE_LIMIT)}", f"Got{attempt}: {printable(got, _LINE_LIMIT)}"]


class Breach(Exception):
    """The server broke the rule, as these exchanges show."""

    def __init__(self, reason: str, *evidence: Exchange) -> None:
        super().__init__(reason)
        self.evidence = evidence


class Doubt(Breach):
    """The server may have broken the rule. Never worse than a warning."""


class NotExercised(Exception):
    """The server gave no occasion to test the rule."""


def parts_of(item: Json) -> list[Json]:
    content = item.get("content")
    if isinstance(content, list):
        return [part for part in content if isinstance(part, dict)]
    return [{"type": "text", "text": content}] if isinstance(content, str) else []


def without_key(text: str, key: str) -> str:
    return re.sub(rf"(?<![A-Za-z0-9]){re.escape(key)}(?![A-Za-z0-9])", "[key]", text) if key else text


def _brief(value: object, key: str) -> str:
    """JSON with long strings and lists cut in the middle, so that every field stays in sight."""

    def cut(value: object) -> object:
        if isinstance(value, dict):
            return {cut(name): cut(inner) for name, inner in value.items()}
        if isinstance(value, list):
            left_out = len(value) - _LIST_LIMIT
            kept = value if left_out <= 1 else [*value[: _LIST_LIMIT - 1], f"...{left_out} more...", value[-1]]
            return [cut(inner) for inner in kept]
        if isinstance(value, str):
            text, half = without_key(value, key), _STRING_LIMIT // 2
            return f"{text[:half]}...{len(text):,} in all...{text[-half:]}" if len(text) > _STRING_LIMIT + 20 else text
        return value

    return json.dumps(cut(value), ensure_ascii=False)
