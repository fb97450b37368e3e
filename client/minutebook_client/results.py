"""What Add and Search give back."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from minutebook_client.messages import Image, Json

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


@dataclass(frozen=True)
class Evidence:
    id: str
    parts: tuple[str | Image, ...]
    score: float | None = None
    created_at: str | None = None
    session_id: str | None = None
    explain: Mapping[str, float] = field(default_factory=dict)
    """Each signal's share of the score, if the search asked for it."""

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def images(self) -> list[Image]:
        return [part for part in self.parts if isinstance(part, Image)]


def decode_evidence(item: Json) -> Evidence:
    """Raises LookupError, TypeError or ValueError if the item is not in the contract's form."""
    content = item["content"]
    parts = (content,) if isinstance(content, str) else tuple(map(_decode_part, content))
    if not any(parts) or item["id"] is None:
        raise ValueError("an item is empty")
    score, created_at, session_id = map(item.get, ("score", "created_at", "session_id"))
    return Evidence(str(item["id"]), parts, score, created_at, session_id, item.get("explain") or {})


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
