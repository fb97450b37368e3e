"""What the page asks of a view. It comes in a body, since an id in a URL would end up in a proxy's log."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from minutebook_server.errors import Invalid
from minutebook_server.service.state import Service
from minutebook_server.store.keys import key_of
from minutebook_server.web.access import Reach
from minutebook_server.wire.body import Fields, read_id, read_object
from minutebook_server.wire.policy import Review

PAGE_ROWS = 50
_LEAST_DIGEST_BYTES = 16


@dataclass
class Ask:
    service: Service
    reach: Reach
    body: bytes

    @cached_property
    def fields(self) -> Fields:
        return read_object(self.body, Review("standard"))

    def user(self) -> UUID:
        self.reach.require(user_id := read_id(self.fields, "user_id"))
        return key_of(user_id)

    def text(self, name: str) -> str:
        if not isinstance(text := self.fields.get(name, ""), str):
            raise Invalid(f"{name} must be a string")
        return text

    def count(self, name: str) -> int:
        count = self.fields.get(name, 0)
        if type(count) is not int or not 0 <= count < 2**31:
            raise Invalid(f"{name} must be a whole number, from 0")
        return count

    def digest(self, name: str) -> bytes:
        with suppress(ValueError):
            if len(value := bytes.fromhex(read_id(self.fields, name))) >= _LEAST_DIGEST_BYTES:
                return value
        raise Invalid(f"{name} must be a digest in hex")


def page_of(rows: list[dict[str, Any]], start: int) -> Fields:
    """Given one row more than a page holds, if there is one."""
    earlier = max(start - PAGE_ROWS, 0) if start else None
    later = start + PAGE_ROWS if len(rows) > PAGE_ROWS else None
    return {"rows": rows[:PAGE_ROWS], "start": start, "previous": earlier, "next": later}
