"""Reads a request to delete a user or to erase part of their memory, and writes what went."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from minutebook_server.errors import Invalid
from minutebook_server.store.erasing import Doomed, Named
from minutebook_server.store.listing import Head
from minutebook_server.wire.body import Fields, check_names, read_id, read_object, read_session
from minutebook_server.wire.listing import write_head
from minutebook_server.wire.policy import Flaw, Review

LISTED = 100
"""The most messages that a response names."""
_NAMES: tuple[Named, ...] = get_args(Named)


@dataclass(frozen=True)
class EraseRequest:
    user_id: str
    by: Named
    name: str
    dry_run: bool


def read_delete(body: bytes, query_string: str, review: Review) -> str:
    """The user. Anything more, such as `id` or `?dry_run`, is refused under every policy."""
    fields = read_object(body, review)
    user_id = read_id(fields, "user_id")
    check_names(fields, ("user_id",), "this route acts on a whole user, and the request", review, Flaw.UNHEEDED)
    if query_string:
        raise Invalid("this route acts on a whole user, and the URL has a query: send only user_id, in the body")
    return user_id


def read_erase(body: bytes, query_string: str, review: Review) -> EraseRequest:
    """No policy repairs anything here. A null is refused too: it may stand for a narrower id that was not found."""
    fields = read_object(body, review)
    user_id, dry_run = read_id(fields, "user_id"), fields.get("dry_run", False)
    check_names(fields, ("user_id", *_NAMES, "dry_run"), "the request", review, Flaw.UNHEEDED)
    if query_string:
        raise Invalid("the URL has a query: send every field in the body")
    if not isinstance(dry_run, bool):
        raise Invalid("dry_run must be true or false")
    if len(given := [name for name in _NAMES if name in fields]) != 1:
        raise Invalid("give exactly one of id, request_id and session_id; /delete removes a whole user")
    (by,) = given
    name = read_session(fields) if by == "session_id" else read_id(fields, by)
    if by == "id" and (name := name.strip().lower()).startswith("summary-"):
        raise Invalid("id is that of a summary: erase the items that it cites, and it goes with them")
    return EraseRequest(user_id, by, name, dry_run)


def write_erased(
    request: EraseRequest, doomed: Doomed, openings: Sequence[str] = (), hidden_openings: Sequence[str] = ()
) -> Fields:
    messages, hidden = _listed(doomed.messages, openings), _listed(doomed.still_hidden, hidden_openings)
    answer = {"success": True, "user_id": request.user_id, "dry_run": request.dry_run, "erased": doomed.counts}
    missed = {"warnings": [f"no message of this user has that {request.by}: it is mistaken, or already erased"]}
    return answer | {"messages": messages} | ({"still_hidden": hidden} if hidden else {}) | ({} if messages else missed)


def _listed(heads: Sequence[Head], openings: Sequence[str]) -> list[Fields]:
    messages = list(map(write_head, heads[:LISTED]))
    for message, opening in zip(messages, openings, strict=False):
        message["opening"] = opening
    return messages
