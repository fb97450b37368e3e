"""The views of a session's messages, with the words of the question marked."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from minutebook_indexing.data.messages import message_id, storable
from minutebook_server.errors import ApiError, Code, Invalid
from minutebook_server.store import browsing
from minutebook_server.store.keys import id_text
from minutebook_server.web.inspector.asking import PAGE_ROWS, Ask, page_of
from minutebook_server.web.inspector.excerpts import Split, further, opening, whole
from minutebook_server.web.inspector.matches import Matcher
from minutebook_server.wire.body import Fields

LEAD_MESSAGES = 3
"""A session that is opened at a result starts this many messages before it."""


def messages(ask: Ask) -> Fields:
    """A page of a session: from `start`, or around the message that holds `passage`."""
    user, session_id = ask.user(), ask.text("session_id")
    start, passage, split = ask.count("start"), storable(ask.text("passage")), _marking(ask)
    if place := browsing.place_of(ask.service.reading, user, session_id, passage) if passage else None:
        start = max(place.before - LEAD_MESSAGES, 0)
    rows = browsing.list_messages(ask.service.reading, user, session_id, start, PAGE_ROWS + 1)
    shown = [
        _message(dict(row), place.text if place and place.before == before else None, split)
        for before, row in enumerate(rows, start)
    ]
    return page_of(shown, start)


def named(ask: Ask) -> Fields:
    """The messages that an erasure lists, as a session shows them. `messages` has the id of each one's Add."""
    user, adds = ask.user(), ask.fields.get("messages")
    if not (isinstance(adds, dict) and len(adds) <= PAGE_ROWS and all(isinstance(it, str) for it in adds.values())):
        raise Invalid(f"messages must map the ids of up to {PAGE_ROWS} messages to those of their Adds")
    rows = browsing.named_messages(ask.service.reading, user, adds)
    return {"rows": [_message(dict(row), None, _marking(ask)) for row in rows]}


def more(ask: Ask) -> Fields:
    """More of a long text: what lies next to `edge` in one part of a message."""
    user, write_id, part = ask.user(), ask.digest("write"), ask.count("part")
    if (row := browsing.read_message(ask.service.reading, user, write_id, ask.count("position"))) is None:
        raise ApiError(404, Code.NOT_FOUND, "that message is no longer stored")
    if part >= len(row["parts"]) or not isinstance(text := row["parts"][part], str):
        raise Invalid("part must be the index of a text in the message")
    is_earlier = ask.fields.get("earlier") is True
    return further(text, ask.count("edge"), is_earlier, _marking(ask), _is_code(row["role"]))


def _message(row: Mapping[str, Any], hit: str | None, split: Split) -> Fields:
    write_id, is_code = row["request_key"].bytes + row["digest"], _is_code(row["role"])
    return {
        **{name: row[name] for name in ("number", "position", "role", "name", "time", "utc_offset")},
        "id": message_id(write_id, row["position"]),
        "write": write_id.hex(),
        "request_id": id_text(row["request_id"]),
        "sought": hit is not None,
        "parts": [opening(part, hit or "", split, is_code) if isinstance(part, str) else part for part in row["parts"]],
        "notes": [{"producer": note["producer"], **whole(note["text"], split)} for note in row["notes"]],
    }


def _is_code(role: str) -> bool:
    return role.lower() == "tool"


def _marking(ask: Ask) -> Split:
    terms = ask.fields.get("terms", [])
    if not isinstance(terms, list) or not all(isinstance(term, str) for term in terms):
        raise Invalid("terms must be an array of strings")
    return partial(Matcher().split, wanted=set(terms)) if terms else lambda text: [text]
