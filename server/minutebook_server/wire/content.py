"""Reads a message's content, or a query, into texts and images."""

import base64
import re
from typing import Any
from urllib.parse import unquote

from minutebook_indexing.data.images import CONTRACT_TYPES, UnreadableImage, inspect
from minutebook_indexing.data.messages import Image, Part, storable
from minutebook_server.wire.body import as_json, check_names
from minutebook_server.wire.policy import Flaw, Review

IMAGE_BYTES = 10 * 2**20
_DATA_URL = re.compile(r"\s*data:[^,]{0,200};\s*base64,", re.IGNORECASE)


def read_parts(content: Any, place: str, review: Review, max_pixels: int) -> tuple[Part, ...]:
    """Whatever can be kept, in order. Nothing, if all of it is blank."""
    if isinstance(content, list):
        found = [_read_part(part, f"{place}[{index}]", review, max_pixels) for index, part in enumerate(content)]
    elif isinstance(content, str):
        found = [read_text(content, place, review)]
    elif content is None:
        found = []
    else:
        review.found(Flaw.CONTENT, f"{place} must be a string or an array of parts", "it is read as it stands")
        is_part = isinstance(content, dict) and content.get("type") in ("text", "image_url")
        found = [_read_part(content, place, review, max_pixels) if is_part else as_text(content)]
    parts = tuple(part for part in found if part is not None)
    return parts if any(isinstance(part, Image) or part.strip() for part in parts) else ()


def read_text(text: str, place: str, review: Review) -> str:
    if (clean := storable(text)) != text:
        review.found(Flaw.CHARACTER, f"{place} holds a NUL or a lone surrogate", "U+FFFD stands in its place")
    return clean


def as_text(value: Any) -> str:
    return storable(value if isinstance(value, str) else as_json(value, ensure_ascii=False))


def _read_part(part: Any, place: str, review: Review, max_pixels: int) -> Part | None:
    fields = part if isinstance(part, dict) else {"text": part}
    kind, text = fields.get("type"), fields.get("text")
    if kind == "image_url":
        check_names(fields, ("type", "image_url"), place, review)
        return _read_image(fields.get("image_url"), f"{place}.image_url", review, max_pixels)
    if kind == "text" and isinstance(text, str):
        check_names(fields, ("type", "text"), place, review)
    else:
        reason = f'{place} must be {{"type": "text", "text": ...}} or {{"type": "image_url", "image_url": ...}}'
        review.found(Flaw.CONTENT, reason, "its text is kept" if isinstance(text, str) else "it is skipped")
    return read_text(text, place, review) if isinstance(text, str) else None


def _read_image(source: Any, place: str, review: Review, max_pixels: int) -> Image | None:
    if isinstance(source, dict):
        check_names(source, ("url",), place, review)
        source = source.get("url")
    else:
        review.found(Flaw.LOOSE, f"{place} must be an object with a url")
    if not isinstance(source, str) or not (header := _DATA_URL.match(source)):
        reason = f"{place}.url must be inline, as data:image/png;base64,...; a remote URL is never fetched"
        review.found(Flaw.IMAGE, reason, "the image is skipped")
        return None
    try:
        # Line breaks, percent escapes, either alphabet and missing padding all decode alike.
        image = inspect(base64.urlsafe_b64decode(unquote(source[header.end() :]) + "=="), max_pixels)
    except (ValueError, UnreadableImage) as error:
        cause = error if isinstance(error, UnreadableImage) else "it is not valid base64"
        review.found(Flaw.IMAGE, f"{place} cannot be read: {cause}", "the image is skipped")
        return None
    if image.media_type not in CONTRACT_TYPES:
        review.found(Flaw.IMAGE, f"{place} must be a JPEG, PNG or WebP", "it is used all the same")
    if len(image.data) > IMAGE_BYTES:
        review.found(Flaw.IMAGE, f"{place} must be at most 10 MiB", "it is used all the same")
    return image
