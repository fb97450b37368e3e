"""Reads an Add: first what identifies it, which is cheap, and then its messages."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from minutebook_indexing.add.regions import count_events
from minutebook_indexing.data.messages import Message, in_zone
from minutebook_indexing.text.dates.zones import ZONE_FORMS, zone_named
from minutebook_server.errors import Invalid, TooLarge
from minutebook_server.store.writes import Write
from minutebook_server.wire.body import Fields, check_names, read_id, read_object
from minutebook_server.wire.content import as_text, read_parts, read_text
from minutebook_server.wire.digests import Digests, digests_of
from minutebook_server.wire.frameworks import as_contract
from minutebook_server.wire.policy import Flaw, Review
from minutebook_server.wire.timestamps import read_timestamp, utc_offset

ADD_BYTES = 30 * 2**20
MAX_PIECES = 100_000
"""Each part, and each step of a trajectory, is a passage with a vector, however few bytes it took to send."""
ROLES = ("user", "assistant")
_FIELDS = ("role", "content", "timestamp", "time_zone")


@dataclass(frozen=True)
class AddRequest:
    user_id: str
    request_id: str
    session_id: str
    digests: Digests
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
    return AddRequest(user_id, request_id, session_id, digests_of(fields.get("session_id"), sent), sent, zone)


def read_write(add: AddRequest, review: Review, max_pixels: int, usual: tzinfo | None) -> Write:
    """The Add's zone is kept. The profile's `usual` one only reads times that are written without any."""
    zone = add.zone or usual
    each = (one for n, sent in enumerate(add.sent) for one in _in_contract_form(sent, f"messages[{n}]", review))
    found = (_read_message(fields, place, review, max_pixels, zone) for fields, place in each)
    messages = [in_zone(message, add.zone) for message in found if message.parts]
    parts = [part for message in messages for part in message.parts]
    size = sum(len(part.encode() if isinstance(part, str) else part.data) for part in parts)
    if size > MAX_PIECES and sum(count_events(part) if isinstance(part, str) else 1 for part in parts) > MAX_PIECES:
        raise TooLarge(f"messages must hold at most {MAX_PIECES:,} parts and trajectory steps")
    if size > ADD_BYTES:
        review.found(Flaw.LOOSE, "messages must hold at most 30 MiB of text and images: send them in several Adds")
    return Write(add.user_id, add.request_id, add.session_id, add.digests.own, messages)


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


def _in_contract_form(sent: Any, place: str, review: Review) -> list[tuple[Fields, str]]:
    """One message, or several where a framework's holds both a tool's results and other blocks."""
    if not isinstance(sent, dict):
        review.found(Flaw.CONTENT, f"{place} must be an object with a role and content", "it is read as content")
        sent = {"content": sent}
    check_names(sent, _FIELDS, place, review)
    if (role := sent.get("role")) is None:
        review.found(Flaw.LOOSE, f'{place}.role is required: send "user" or "assistant"')
    if (messages := as_contract(sent)) != [sent]:
        review.found(Flaw.LOOSE, f'{place}.content must be a string, or parts of the types "text" and "image_url"')
    elif role is not None and role not in ROLES:
        review.found(Flaw.CONTENT, f'{place}.role must be "user" or "assistant"', "the message is kept")
    return [(message, place) for message in messages]


def _read_message(fields: Fields, place: str, review: Review, max_pixels: int, zone: tzinfo | None) -> Message:
    role, name = fields.get("role"), fields.get("name")
    name = read_text(name, f"{place}.name", review) if isinstance(name, str) else as_text(name or "")
    role = read_text(role, f"{place}.role", review) if isinstance(role, str) else as_text(role or "")
    if not (parts := read_parts(fields.get("content"), f"{place}.content", review, max_pixels)):
        review.found(Flaw.CONTENT, f"{place}.content must hold text or an image", "the message is skipped")
    own = _read_zone(fields.get("time_zone"), f"{place}.time_zone", review)
    time = read_timestamp(fields.get("timestamp"), f"{place}.timestamp", review, own or zone)
    offset = None if time is None else utc_offset(fields["timestamp"], own or zone)
    return in_zone(Message(role if role.strip() else "user", parts, time, utc_offset=offset, name=name), own)
