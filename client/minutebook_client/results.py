"""What the calls give back."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from minutebook_client.messages import Image
from minutebook_common.contract import Json

T = TypeVar("T")

# Minutebook's own estimate, so that the client never cuts what that server has already fitted to a budget.
_IMAGE_TOKENS = 85
_WIDE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


@dataclass(frozen=True)
class Receipt:
    """The messages are stored, and searchable."""

    request_id: str
    session_id: str
    requests: int
    """How many Adds they were split into."""
    warnings: tuple[str, ...] = ()
    """What the server had to repair."""


class _Content:
    parts: tuple[str | Image, ...]

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def images(self) -> list[Image]:
        return [part for part in self.parts if isinstance(part, Image)]


@dataclass(frozen=True)
class Evidence(_Content):
    id: str
    parts: tuple[str | Image, ...]
    score: float | None = None
    created_at: str | None = None
    session_id: str | None = None
    explain: Mapping[str, float] = field(default_factory=dict)
    """Each signal's share of the score, if the search asked for it."""


@dataclass(frozen=True)
class Session:
    session_id: str
    messages: int
    first_at: str | None = None
    last_at: str | None = None
    title: str | None = None


@dataclass(frozen=True)
class StoredMessage(_Content):
    id: str
    request_id: str
    session_id: str
    role: str
    parts: tuple[str | Image, ...]
    created_at: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class Page(Generic[T]):
    items: tuple[T, ...]
    next: str | None
    """The `cursor` of the page that follows, if one does."""


@dataclass(frozen=True)
class Erasure:
    """What went or, in a dry run, would go."""

    counts: Mapping[str, int]
    """Of `messages`, `images`, `notes` and `summaries`."""
    messages: tuple[StoredMessage, ...]
    """The first 100 of each Add or session. Their text is how they begin, and only a dry run gives it."""
    dry_run: bool
    still_hidden: tuple[StoredMessage, ...] = ()
    """These stay stored. A request to forget that the erasure touches had covered them, and they stay hidden."""


def decode_evidence(item: Json) -> Evidence:
    """Raises LookupError, TypeError or ValueError if the item is not in the contract's form."""
    parts = _decode_content(item["content"])
    if not any(parts) or item["id"] is None:
        raise ValueError("an item is empty")
    score, created_at, session_id = map(item.get, ("score", "created_at", "session_id"))
    return Evidence(str(item["id"]), parts, score, created_at, session_id, item.get("explain") or {})


def decode_session(item: Json) -> Session:
    return Session(item["session_id"], item["messages"], item.get("first_at"), item.get("last_at"), item.get("title"))


def decode_message(item: Json) -> StoredMessage:
    parts = _decode_content(item.get("content") or item.get("opening") or ())
    return StoredMessage(
        item["id"],
        item["request_id"],
        item["session_id"],
        item["role"],
        parts,
        item.get("created_at"),
        item.get("name"),
    )


def decode_erasure(replies: Sequence[Json]) -> Erasure:
    """Each dry run counts all of the user's summaries."""
    each = {name: [reply["erased"][name] for reply in replies] for name in replies[0]["erased"]}
    counts = {name: max(counted) if name == "summaries" else sum(counted) for name, counted in each.items()}
    messages = tuple(decode_message(item) for reply in replies for item in reply["messages"])
    hidden = {item["id"]: decode_message(item) for reply in replies for item in reply.get("still_hidden", ())}
    going = {message.id for message in messages}
    return Erasure(counts, messages, replies[0]["dry_run"], tuple(it for it in hidden.values() if it.id not in going))


def _decode_content(content: str | Iterable[Mapping[str, Any]]) -> tuple[str | Image, ...]:
    return (content,) if isinstance(content, str) else tuple(map(_decode_part, content))


def _decode_part(part: Mapping[str, Any]) -> str | Image:
    if part["type"] == "text":
        return str(part["text"])
    return Image(base64.b64decode(str(part["image_url"]["url"]).partition(";base64,")[2]))


def within_budget(evidence: Iterable[Evidence], tokens: int) -> list[Evidence]:
    """Whole items, best first, passing over any that no longer fits."""
    kept = []
    for item in evidence:
        cost = sum(map(_count_tokens, item.parts))
        if cost <= tokens:
            kept.append(item)
            tokens -= cost
    return kept


def _count_tokens(part: str | Image) -> int:
    if isinstance(part, Image):
        return _IMAGE_TOKENS
    wide = len(_WIDE.findall(part))
    return wide + (len(part) - wide + 3) // 4
