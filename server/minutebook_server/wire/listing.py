"""Reads a request for a page of sessions or messages, and writes the page."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from minutebook_indexing.data.messages import Message
from minutebook_server.errors import Invalid
from minutebook_server.store.listing import Head, Page, Place, Session
from minutebook_server.wire.body import Fields, check_names, read_id, read_object, read_session
from minutebook_server.wire.policy import Flaw, Review
from minutebook_server.wire.results import data_url, encode, iso_time

DEFAULT_LIMIT = 50
MAX_LIMIT = 1000
PAGE_BYTES = 8 * 2**20
"""A page ends with the message that takes it past this."""
CURSOR = r"^[0-9]{1,9}-[0-9]{1,9}$"


def read_listing(body: bytes, review: Review, *more: str) -> Page:
    """`more` names the route's further fields."""
    fields = read_object(body, review)
    user_id = read_id(fields, "user_id")
    check_names(fields, ("user_id", *more, "cursor", "limit", "newest_first"), "the request", review, Flaw.UNHEEDED)
    fields = {name: value for name, value in fields.items() if value is not None}
    limit, newest_first = fields.get("limit", DEFAULT_LIMIT), fields.get("newest_first", False)
    if type(limit) not in (int, float) or not 1 <= limit <= MAX_LIMIT or limit % 1:
        raise Invalid(f"limit must be a whole number from 1 to {MAX_LIMIT:,}")
    if not isinstance(newest_first, bool):
        raise Invalid("newest_first must be true or false")
    session_id = read_session(fields) if "session_id" in fields else None
    return Page(user_id, session_id, _place(fields["cursor"]) if "cursor" in fields else None, int(limit), newest_first)


def write_sessions(page: Page, sessions: Iterable[Session], titles: Mapping[str, str]) -> bytes:
    def write(it: Session) -> Fields:
        times = {"first_at": it.first_time, "last_at": it.last_time}
        title = {"title": titles[it.session_id]} if it.session_id in titles else {}
        return {"session_id": it.session_id, "messages": it.messages} | title | _dated(times)

    return _page(page, (((it.request, 0), write(it)) for it in sessions))


def write_messages(page: Page, messages: Iterable[tuple[Head, Message]]) -> bytes:
    rows = (((head.request, head.position), write_head(head) | write_said(it)) for head, it in messages)
    return _page(page, rows)


def write_head(head: Head) -> Fields:
    ids = {"id": head.id, "request_id": head.request_id, "session_id": head.session_id}
    return ids | {"role": head.role} | _dated({"created_at": head.time})


def write_said(message: Message) -> Fields:
    return ({"name": message.name} if message.name else {}) | {"content": write_content(message)}


def write_content(message: Message) -> str | list[Fields]:
    """As an Add carries it."""
    if len(message.parts) == 1 and not message.images:
        return message.text
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": data_url(part)}}
        for part in message.parts
    ]


def _place(cursor: Any) -> Place:
    if not (isinstance(cursor, str) and re.fullmatch(CURSOR, cursor)):
        raise Invalid("cursor must be the `next` of the page before")
    request, position = map(int, cursor.split("-"))
    return request, position


def _dated(times: dict[str, int | None]) -> Fields:
    return {name: iso_time(time) for name, time in times.items() if time is not None}


def _page(page: Page, rows: Iterator[tuple[Place, Fields]]) -> bytes:
    written, size, last, following = list[bytes](), 0, "", None
    for place, row in rows:
        if len(written) == page.limit or size > PAGE_BYTES:
            following = last
            break
        written.append(encode(row))
        size, last = size + len(written[-1]), "{}-{}".format(*place)
    return b'{"data":[%b],"next":%b}' % (b",".join(written), encode(following))
