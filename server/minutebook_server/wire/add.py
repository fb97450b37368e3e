"""Reads an Add: first what identifies it, which is cheap, and then its messages."""

import hashlib
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from minutebook_indexing.add.cut import count_events
from minutebook_indexing.data.messages import Message, in_zone
from minutebook_indexing.text.dates.zones import ZONE_FORMS, zone_named
from minutebook_server.errors import Invalid, TooLarge
from minutebook_server.store.writes import Write
from minutebook_server.wire.body import Fields, as_json, check_names, read_id, read_object
from minutebook_server.wire.content import as_text, read_parts, read_text
from minutebook_server.wire.policy import Flaw, Review
from minutebook_server.wire.timestamps import read_timestamp, utc_offset

ADD_BYTES = 30 * 2**20
MAX_PIECES = 100_000
"""Each part, and each step of a trajectory, is a passage with a vector, however few bytes it took to send."""
ROLES = ("user", "assistant")
DIGEST_VERSION = b"\1"
"""Stored digests are compared with new ones for ever, so `_digest` must never change under this version."""


@dataclass(frozen=True)
class AddRequest:
    user_id: str
    request_id: str
    session_id: str
    digest: bytes
    sent: list[Any]
    """The messages as they came."""
    zone: tzinfo | None


def read_add(body: bytes, review: Review) -> AddRequest:
    fields = read_object(body, review)
    user_id, request_id, sent = read_id(fields, "user_id"), read_id(fields, "request_id"), fields.get("messages")
    if not isinstance(sent, list):
        raise Invalid("messages must be an array of messages")
    check_names(fields, ("request_id", "user_id", "session_id", "messages", "time_zone"), "the request", review)
    if not sent:
        review.found(Flaw.UNWORKABLE, "messages must hold at least one message", "nothing is stored")
    session_id, zone = _read_session(fields, review), _read_zone(fields.get("time_zone"), "time_zone", review)
    return AddRequest(user_id, request_id, session_id, _digest(fields.get("session_id"), sent), sent, zone)


def read_write(add: AddRequest, review: Review, max_pixels: int, usual: tzinfo | None) -> Write:
    """The Add's zone is kept. The profile's `usual` one only reads times that are written without any."""
    zone = add.zone or usual
    found = (_read_message(it, f"messages[{n}]", review, max_pixels, zone) for n, it in enumerate(add.sent))
    messages = [in_zone(message, add.zone) for message in found if message.parts]
    parts = [part for message in messages for part in message.parts]
    size = sum(len(part.encode() if isinstance(part, str) else part.data) for part in parts)
    if size > MAX_PIECES and sum(count_events(part) if isinstance(part, str) else 1 for part in parts) > MAX_PIECES:
        raise TooLarge(f"messages must hold at most {MAX_PIECES:,} parts and trajectory steps")
    if size > ADD_BYTES:
        review.found(Flaw.LOOSE, "messages must hold at most 30 MiB of text and images: send them in several Adds")
    return Write(add.user_id, add.request_id, add.session_id, add.digest, messages)


def _read_session(fields: Fields, review: Review) -> str:
    session_id = fields.get("session_id")
    if isinstance(session_id, str) and session_id:
        return read_id(fields, "session_id")
    review.found(Flaw.UNWORKABLE, "session_id must be a string of at least one character", "the messages are kept")
    return str(session_id) if isinstance(session_id, int) else ""


def _read_zone(name: Any, place: str, review: Review) -> tzinfo | None:
    zone = zone_named(name) if isinstance(name, str) else None
    if zone is None and name not in (None, ""):
        review.found(Flaw.TIMESTAMP, f"{place} is unknown: {ZONE_FORMS}", "it is ignored")
    return zone


def _read_message(fields: Any, place: str, review: Review, max_pixels: int, zone: tzinfo | None) -> Message:
    if not isinstance(fields, dict):
        review.found(Flaw.CONTENT, f"{place} must be an object with a role and content", "it is read as content")
        fields = {"content": fields}
    check_names(fields, ("role", "content", "timestamp", "time_zone"), place, review)
    role = fields.get("role")
    if role is None:
        review.found(Flaw.LOOSE, f'{place}.role is required: send "user" or "assistant"')
    elif role not in ROLES:
        review.found(Flaw.CONTENT, f'{place}.role must be "user" or "assistant"', "the message is kept")
    role = read_text(role, f"{place}.role", review) if isinstance(role, str) else as_text(role or "")
    if not (parts := read_parts(fields.get("content"), f"{place}.content", review, max_pixels)):
        review.found(Flaw.CONTENT, f"{place}.content must hold text or an image", "the message is skipped")
    own = _read_zone(fields.get("time_zone"), f"{place}.time_zone", review)
    time = read_timestamp(fields.get("timestamp"), f"{place}.timestamp", review, own or zone)
    offset = None if time is None else utc_offset(fields["timestamp"], own or zone)
    return in_zone(Message(role if role.strip() else "user", parts, time, utc_offset=offset), own)


def _digest(session_id: Any, sent: list[Any]) -> bytes:
    """Over the known fields, parsed and unrepaired: spacing, key order and extra fields make no other payload."""
    digest = hashlib.sha256(as_json(session_id).encode())
    for message in sent:
        if isinstance(message, dict):
            content = message.get("content")
            parts = list(map(_known_of_part, content)) if isinstance(content, list) else content
            message = [message.get("role"), parts, message.get("timestamp")]
        digest.update(b"\n" + as_json(message, sort_keys=True).encode())
    return DIGEST_VERSION + digest.digest()


def _known_of_part(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    source = part.get("image_url")
    return [part.get("type"), part.get("text"), source.get("url") if isinstance(source, dict) else source]
