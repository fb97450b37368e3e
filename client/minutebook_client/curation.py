"""The calls that list and erase, as `Protocol` has the others. The routes are Minutebook's own."""

from __future__ import annotations

from collections.abc import Callable

from minutebook_client.errors import ContractError, StatusError
from minutebook_client.messages import Json
from minutebook_client.protocol import Call, Protocol, T, given, part_id
from minutebook_client.results import (
    Erasure,
    Page,
    Session,
    StoredMessage,
    decode_erasure,
    decode_message,
    decode_session,
)
from minutebook_common.retrying import SEARCH_RETRIED


def list_sessions(
    protocol: Protocol, user_id: str, cursor: str | None, limit: int | None, newest_first: bool
) -> Call[Page[Session]]:
    body = given(user_id=user_id, cursor=cursor, limit=limit, newest_first=newest_first)
    return _page(protocol, "/sessions", body, decode_session)


def list_messages(
    protocol: Protocol, user_id: str, session_id: str | None, cursor: str | None, limit: int | None, newest_first: bool
) -> Call[Page[StoredMessage]]:
    body = given(user_id=user_id, session_id=session_id, cursor=cursor, limit=limit, newest_first=newest_first)
    return _page(protocol, "/messages", body, decode_message)


def erase_named(protocol: Protocol, user_id: str, names: Json, dry_run: bool) -> Call[Erasure]:
    if len(names) != 1:
        raise ValueError("Give exactly one of id, request_id and session_id.")
    bodies = [{"user_id": user_id, **names}]
    while "request_id" in names:  # `add` may have split it
        part = {"user_id": user_id, "request_id": part_id(names["request_id"], len(bodies) + 1)}
        if not (yield from own_route(protocol, "/erase", {**part, "dry_run": True})).get("messages"):
            break
        bodies.append(part)
    replies: list[Json] = []
    for body in reversed(bodies):  # so that a call which fails halfway can be repeated
        replies.insert(0, (yield from own_route(protocol, "/erase", {**body, "dry_run": dry_run})))
    try:
        return decode_erasure(replies)
    except (LookupError, TypeError, ValueError) as error:
        raise ContractError(f"{protocol.url}/erase answered 200 without saying what it erased.") from error


def own_route(protocol: Protocol, path: str, body: Json) -> Call[Json]:
    try:
        return (yield from protocol.exchange(path, body, SEARCH_RETRIED))
    except StatusError as error:
        if error.status not in (404, 405, 501):
            raise
        reason = "this server cannot list or erase, and nothing was done. It takes a current Minutebook."
        raise StatusError(error.url, error.status, error.code, reason) from None


def _page(protocol: Protocol, path: str, body: Json, decode: Callable[[Json], T]) -> Call[Page[T]]:
    reply = yield from own_route(protocol, path, body)
    try:
        return Page(tuple(map(decode, reply["data"])), reply["next"])
    except (LookupError, TypeError, ValueError) as error:
        raise ContractError(f"{protocol.url}{path} answered 200 without a page.") from error
