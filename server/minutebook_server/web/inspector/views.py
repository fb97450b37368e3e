"""The inspector's data. Each view takes a request's body, since an id in a URL would end up in a proxy's log."""

import inspect
from collections.abc import Set
from dataclasses import replace
from typing import Any
from uuid import UUID

from minutebook_indexing.data.images import shrink
from minutebook_indexing.data.messages import Evidence, Shown, storable
from minutebook_server.errors import ApiError, Code, Invalid
from minutebook_server.service.search import find
from minutebook_server.service.state import Service
from minutebook_server.store import browsing
from minutebook_server.store.images import load_image
from minutebook_server.store.keys import id_text, key_of
from minutebook_server.web.access import Reach
from minutebook_server.web.inspector.matches import Matcher
from minutebook_server.wire.body import Fields, read_id, read_object
from minutebook_server.wire.policy import Review
from minutebook_server.wire.results import data_url, write_omission
from minutebook_server.wire.search import read_search

PAGE_ROWS = 50
SHOWN_CHARS = 20_000
"""A message may run to many MiB. The rest of it is counted, and not sent."""
SHOWN_IMAGE_BYTES = 1_000_000
LEAD_MESSAGES = 3
"""A session that is opened at a result starts this many messages before it."""


def signals(service: Service, reach: Reach, body: bytes) -> Fields:
    """What each signal says of itself."""
    method = service.method
    docs = {name: inspect.cleandoc(type(method.units[place]).__doc__ or "") for name, place in method.weighted.items()}
    return {name: doc.partition("\n\n")[0] for name, doc in docs.items()}


def users(service: Service, reach: Reach, body: bytes) -> Fields:
    fields = _read(body)
    part = read_id(fields, "part") if fields.get("part") else ""
    rows = browsing.list_users(service.reading, part, reach.user, reach.prefix, _start(fields), PAGE_ROWS + 1)
    return _page([{**row, "user_id": id_text(row["user_id"])} for row in rows])


def sessions(service: Service, reach: Reach, body: bytes) -> Fields:
    fields = _read(body)
    rows = browsing.list_sessions(service.reading, _user(fields, reach), _start(fields), PAGE_ROWS + 1)
    return _page([{**row, "session_id": id_text(row["session_id"])} for row in rows])


def messages(service: Service, reach: Reach, body: bytes) -> Fields:
    """A page of a session: from `start`, or around the message that holds `passage`."""
    fields = _read(body)
    user, start, place = _user(fields, reach), _start(fields), None
    if not isinstance(session_id := fields.get("session_id"), str):
        raise Invalid("session_id must be a string")
    if fields.get("passage"):
        place = browsing.place_of(service.reading, user, session_id, storable(read_id(fields, "passage")))
        start = max((place or 0) - LEAD_MESSAGES, 0)
    rows = browsing.list_messages(service.reading, user, session_id, start, PAGE_ROWS + 1)
    shown = [{**row, "parts": list(map(_stored_part, row["parts"]))} for row in rows]
    return _page(shown) | {"start": start, "place": place}


def image(service: Service, reach: Reach, body: bytes) -> Fields:
    fields = _read(body)
    try:
        digest = bytes.fromhex(read_id(fields, "image"))
    except ValueError:
        raise Invalid("image must be a digest in hex") from None
    stored = load_image(service.reading, _user(fields, reach), digest)
    if not (small := stored and shrink(stored, SHOWN_IMAGE_BYTES)):
        raise ApiError(404, Code.NOT_FOUND, "this user has no such image")
    return {"url": data_url(small)}


def search(service: Service, reach: Reach, body: bytes) -> Fields:
    """The very search that /search makes, explained, with its matches marked and its images left to be fetched."""
    method, review = service.method, Review("standard")
    request = replace(read_search(body, review, service.settings.max_image_pixels, method.weights), explain=True)
    reach.require(request.user_id)
    results = find(service, request, review)
    # With no weights, the query is not embedded again.
    query = method.read_query(request.parts, request.options, dict.fromkeys(method.weights, 0), review.warn)
    matcher, asked = Matcher(), set(query.sought)
    asked |= {term for further in results.asked for term in matcher.terms(further.query)}
    items = [_item(evidence, asked, matcher) for evidence in results.evidence]
    in_order = [term for piece in query.pieces for term in piece.terms] + sorted(query.option_terms)
    return {
        "items": items,
        "terms": list(dict.fromkeys(in_order)),
        "warnings": results.warnings,
        "asked": [one._asdict() for one in results.asked],
        # Whoever has the inspector can read every message anyway.
        "withheld": [write_omission(one) | {"text": one.text or one.passage.text} for one in results.withheld],
    }


def _item(evidence: Evidence, asked: Set[str], matcher: Matcher) -> Fields:
    matched = {term for text in evidence.passages.values() for term in matcher.terms(text) & asked}

    def write(part: Shown) -> Fields:
        return {"pieces": matcher.split(part, matched)} if isinstance(part, str) else {"image": part.digest.hex()}

    return {
        "id": evidence.id,
        "passages": list(evidence.passages),
        "session_id": evidence.session_id,
        "score": evidence.score,
        "shares": evidence.signals,
        "tokens": evidence.tokens,
        "matched": sorted(matched),
        "parts": list(map(write, evidence.parts)),
    }


def _stored_part(part: str | Fields) -> Fields:
    if not isinstance(part, str):
        return part
    return {"pieces": [part[:SHOWN_CHARS]], "left_out": max(len(part) - SHOWN_CHARS, 0)}


def _read(body: bytes) -> Fields:
    return read_object(body, Review("standard"))


def _user(fields: Fields, reach: Reach) -> UUID:
    reach.require(user_id := read_id(fields, "user_id"))
    return key_of(user_id)


def _start(fields: Fields) -> int:
    start = fields.get("start", 0)
    if type(start) is not int or not 0 <= start < 2**31:
        raise Invalid("start must be a whole number, from 0")
    return start


def _page(rows: list[dict[str, Any]]) -> Fields:
    return {"rows": rows[:PAGE_ROWS], "more": len(rows) > PAGE_ROWS}
