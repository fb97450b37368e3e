"""What the views' requests share. They come in a body, since an id in a URL would end up in a proxy's log."""

from typing import Any
from uuid import UUID

from minutebook_server.errors import Invalid
from minutebook_server.store.keys import key_of
from minutebook_server.web.access import Reach
from minutebook_server.wire.body import Fields, read_id, read_object
from minutebook_server.wire.policy import Review

PAGE_ROWS = 50
_LEAST_DIGEST_BYTES = 16


def read_fields(body: bytes) -> Fields:
    return read_object(body, Review("standard"))


def read_user(fields: Fields, reach: Reach) -> UUID:
    reach.require(user_id := read_id(fields, "user_id"))
    return key_of(user_id)


def read_text(fields: Fields, name: str) -> str:
    if not isinstance(text := fields.get(name, ""), str):
        raise Invalid(f"{name} must be a string")
    return text


def read_count(fields: Fields, name: str) -> int:
    count = fields.get(name, 0)
    if type(count) is not int or not 0 <= count < 2**31:
        raise Invalid(f"{name} must be a whole number, from 0")
    return count


def read_hex(fields: Fields, name: str) -> bytes:
    try:
        value = bytes.fromhex(read_id(fields, name))
    except ValueError:
        value = b""
    if len(value) < _LEAST_DIGEST_BYTES:
        raise Invalid(f"{name} must be a digest in hex")
    return value


def page_of(rows: list[dict[str, Any]], start: int) -> Fields:
    """Given one row more than a page holds, if there is one."""
    earlier, later = max(start - PAGE_ROWS, 0), start + PAGE_ROWS
    return {
        "rows": rows[:PAGE_ROWS],
        "start": start,
        "previous": earlier if start else None,
        "next": later if len(rows) > PAGE_ROWS else None,
    }
