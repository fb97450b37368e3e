"""Writes a Search's response, within the contract's limit on its size."""

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from minutebook_indexing.data.images import shrink
from minutebook_indexing.data.messages import Evidence, Image, Shown, StoredImage
from minutebook_indexing.data.only import Only
from minutebook_indexing.data.results import Asked, Omission
from minutebook_indexing.search.writers.reader import IMAGE_MARK
from minutebook_indexing.text.dates.calendar import moment
from minutebook_server.wire.content import IMAGE_BYTES

RESPONSE_BYTES = 30 * 2**20
SHRUNK_BYTES = 100_000
"""A better image is shrunk only as far as it takes to leave each later one this much, which is still legible."""
LEAST_BYTES = 10_000
"""With less room than this an image is dropped."""
_PART_BYTES = 100
_WARNING_BYTES = 1000
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass
class Results:
    evidence: Sequence[Evidence] = ()
    as_arrays: bool = False
    explain: bool = False
    warnings: list[str] = field(default_factory=list)
    asked: Sequence[Asked] = ()
    withheld: Sequence[Omission] = ()
    only: Only | None = None
    relevant: bool = False

    @property
    def images(self) -> list[bytes]:
        """The digest of each image shown, best first."""
        if not self.as_arrays:
            return []
        return [part.digest for item in self.evidence for part in item.parts if isinstance(part, StoredImage)]


def encode(value: object) -> bytes:
    """JSON in ASCII, the only form in which any id can be echoed."""
    return _encode(value).encode()


def write_results(results: Results, urls: Sequence[str | None] = ()) -> bytes:
    """`urls` go with `results.images`. Where there is none, a mark stands for the image."""
    remaining = iter(urls)

    def write_part(part: Shown) -> dict[str, Any]:
        if isinstance(part, str) or (url := next(remaining, None)) is None:
            return {"type": "text", "text": part if isinstance(part, str) else IMAGE_MARK}
        return {"type": "image_url", "image_url": {"url": url}}

    items = []
    for evidence in results.evidence:
        content = list(map(write_part, evidence.parts)) if results.as_arrays else evidence.text
        item: dict[str, Any] = {
            "id": evidence.id,
            "content": content,
            "score": evidence.score,
            "session_id": evidence.session_id,
        }
        if evidence.time is not None:
            item["created_at"] = iso_time(evidence.time)
        if results.explain:
            item["explain"] = evidence.signals
        items.append(item)
    fields: dict[str, Any] = {"data": items, "warnings": results.warnings} if results.warnings else {"data": items}
    together = [{"id": it.id} | why for it in results.evidence for why in write_together(it)] if results.explain else []
    if results.explain and (results.asked or results.withheld or together):
        asked = [one._asdict() for one in results.asked]
        fields["explain"] = {"asked": asked, "withheld": list(map(write_omission, results.withheld))}
        fields["explain"]["together"] = together
    if results.only:  # A server that does not know the field ignores it, and a client must be able to tell.
        fields["only"] = {name: value for name, value in vars(results.only).items() if value is not None}
    body = encode(fields | {"relevant": True} if results.relevant else fields)
    if len(body) > RESPONSE_BYTES and items:  # only under a vast `max_tokens`
        results.evidence = results.evidence[: len(items) * 9 // 10]
        return write_results(results, urls)
    return body


def write_together(evidence: Evidence) -> list[dict[str, str]]:
    return [{"filter": name, "reason": reason} for name, reason in evidence.together]


def write_omission(omission: Omission) -> dict[str, Any]:
    """Never its text, since a caller may hand the whole response to a reader."""
    where = {"id": omission.passage.id, "session_id": omission.passage.session_id, "score": omission.score}
    return where | {"filter": omission.filter, "reason": omission.reason, "whole": not omission.text}


def write_with_images(results: Results, sizes: Mapping[bytes, int], load: Callable[[bytes], Image | None]) -> bytes:
    """Text is never cut for an image. Lower-ranked images are shrunk first, and then dropped."""
    digests = results.images
    spare = RESPONSE_BYTES - len(write_results(results)) - _PART_BYTES * len(digests) - _WARNING_BYTES
    room = spare * 3 // 4  # before base64
    owed = sum(min(sizes.get(digest, 0), SHRUNK_BYTES) for digest in digests)
    urls: list[str | None] = []
    reduced = oversized = 0
    for digest in digests:
        owed -= min(sizes.get(digest, 0), SHRUNK_BYTES)
        allowed = min(room, max(SHRUNK_BYTES, room - owed))
        stored = load(digest) if allowed >= min(LEAST_BYTES, sizes.get(digest, 0)) else None
        image = stored and shrink(stored, min(allowed, IMAGE_BYTES))
        oversized += IMAGE_BYTES < sizes.get(digest, 0) <= allowed
        reduced += sizes.get(digest, 0) > allowed
        room -= len(image.data) if image else 0
        urls.append(data_url(image) if image else None)
    if oversized:
        results.warnings.append(f"{oversized} image(s) were shrunk to the limit of 10 MiB each")
    if reduced:
        results.warnings.append(f"{reduced} lower-ranked image(s) were shrunk or left out to stay under 30 MiB")
    return write_results(results, urls)


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"


@lru_cache(maxsize=4096)
def iso_time(time: int) -> str:
    return moment(time - time % 1000).isoformat().replace("+00:00", "Z")
