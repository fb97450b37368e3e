"""Each call, written once. `Client` and `AsyncClient` have these methods, and give what the generators return."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime

import httpx

from minutebook_client import results
from minutebook_client.errors import ContractError, MinutebookError, StatusError
from minutebook_client.messages import AnyMessage, Content, Message, Model, encode_content, encode_message
from minutebook_client.protocol import Call, Protocol, T
from minutebook_client.results import Erasure, Evidence, Page, Receipt, Session, StoredMessage
from minutebook_common.contract import Json, given, split_history
from minutebook_common.retrying import ADD_RETRIED, SEARCH_RETRIED
from minutebook_common.settings import variable

ADD_CHARACTERS = 24 * 2**20
"""Of text and base64: well within the contract's 30 MiB."""
NO_ROUTE = (404, 405, 501)


class Calls(Protocol):
    def add(
        self,
        user_id: str,
        messages: AnyMessage | Iterable[AnyMessage],
        *,
        session_id: str | None = None,
        request_id: str | None = None,
        time_zone: str | None = None,
    ) -> Call[Receipt]:
        """Store messages, in as many Adds as they need. With your own `request_id`, a second call stores nothing."""
        history = [messages] if isinstance(messages, (Message, str, Mapping, Model)) else messages
        time_zone = time_zone or variable("TIME_ZONE")
        pieces = list(split_history((encode_message(it, offset=bool(time_zone)) for it in history), ADD_CHARACTERS))
        request_id = uuid.uuid4().hex if request_id is None else request_id
        session_id = request_id if session_id is None else session_id
        warnings: list[str] = []
        try:
            for number, piece in enumerate(pieces, 1):
                ids = {"request_id": _part_id(request_id, number), "user_id": user_id, "session_id": session_id}
                body = bare = {**ids, "messages": piece}
                if time_zone:
                    zoneless = [{name: it for name, it in message.items() if name != "time_zone"} for message in piece]
                    body, bare = {**body, "time_zone": time_zone}, {**body, "messages": zoneless}
                reply = yield from self._hinted("/add", body, bare, ADD_RETRIED)
                if reply.get("success") is not True or not ids.items() <= reply.items():
                    raise ContractError(f"{self.url}/add answered 200 without `success: true` and the three ids.")
                warnings += map(str, reply.get("warnings") or ())
        except MinutebookError as error:
            error.request_id = request_id
            raise
        return Receipt(request_id, session_id, len(pieces), tuple(warnings))

    def search(
        self,
        user_id: str,
        query: Content,
        *,
        top_k: int = 10,
        options: Sequence[str] | None = None,
        max_tokens: int | None = None,
        explain: bool = False,
        weights: Mapping[str, float] | None = None,
        now: int | datetime | None = None,
        withhold: bool | None = None,
        relevant: bool = False,
        session_id: str | None = None,
        speaker: str | None = None,
        since: int | date | None = None,
        before: int | date | None = None,
    ) -> Call[list[Evidence]]:
        """The user's evidence, best first. The arguments from `explain` on are Minutebook's own.

        `now` is what "yesterday" in the query counts from. With `withhold=False`, what a filter hides comes back too.
        With `relevant`, a server that can judge returns only what bears on the query, which may be nothing.
        The last four keep the results to a session, a speaker and a period.
        """
        if max_tokens is not None and max_tokens < 1:
            raise ValueError("max_tokens must be 1 or more.")
        only = given(session_id=session_id, speaker=speaker, since=since, before=before)
        optional = {"options": options, "explain": explain, "weights": weights, "only": only}
        body: Json = {"user_id": user_id, "query": encode_content(query), "top_k": top_k, **given(withhold=withhold)}
        body.update((name, value) for name, value in optional.items() if value)
        hints = given(max_tokens=max_tokens, now=now, relevant=relevant or None)
        reply = yield from self._hinted("/search", body | hints, body, SEARCH_RETRIED)
        if only and "only" not in reply:
            raise ContractError(f"{self.url}/search cannot filter by session, speaker or period, and did not.")
        try:
            if not isinstance(reply["data"], list):
                raise TypeError("`data` is not a list")
            evidence = [results.decode_evidence(item) for item in reply["data"]]
        except (LookupError, TypeError, ValueError) as error:
            raise ContractError(f"{self.url}/search answered 200 without a list of ids and contents.") from error
        if len(evidence) > top_k:
            raise ContractError(f"{self.url}/search gave {len(evidence)} items for a top_k of {top_k}.")
        return evidence if max_tokens is None else results.within_budget(evidence, max_tokens)

    def sessions(
        self, user_id: str, *, cursor: str | None = None, limit: int | None = None, newest_first: bool = False
    ) -> Call[Page[Session]]:
        """A page of the user's sessions. Its `next` is the `cursor` of the one after."""
        body = given(user_id=user_id, cursor=cursor, limit=limit, newest_first=newest_first)
        return self._page("/sessions", body, results.decode_session)

    def messages(
        self,
        user_id: str,
        *,
        session_id: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
        newest_first: bool = False,
    ) -> Call[Page[StoredMessage]]:
        """A page of the user's messages, or of one session's, as they were kept."""
        body = given(user_id=user_id, session_id=session_id, cursor=cursor, limit=limit, newest_first=newest_first)
        return self._page("/messages", body, results.decode_message)

    def erase(
        self,
        user_id: str,
        *,
        id: str | None = None,
        request_id: str | None = None,
        session_id: str | None = None,
        dry_run: bool = False,
    ) -> Call[Erasure]:
        """Remove one message, all that one `add` stored, or one session, for good."""
        if len(named := given(id=id, request_id=request_id, session_id=session_id)) != 1:
            raise ValueError("Give exactly one of id, request_id and session_id.")
        bodies = [{"user_id": user_id, **named}]
        while request_id is not None:  # `add` may have split it
            part = {"user_id": user_id, "request_id": _part_id(request_id, len(bodies) + 1)}
            if not (yield from self.own_route("/erase", {**part, "dry_run": True})).get("messages"):
                break
            bodies.append(part)
        replies: list[Json] = []
        for body in reversed(bodies):  # so that a call which fails halfway can be repeated
            replies.insert(0, (yield from self.own_route("/erase", {**body, "dry_run": dry_run})))
        try:
            return results.decode_erasure(replies)
        except (LookupError, TypeError, ValueError) as error:
            raise ContractError(f"{self.url}/erase answered 200 without saying what it erased.") from error

    def delete(self, user_id: str) -> Call[Json]:
        """Remove a user whole, and return the server's counts. The contract does not require this route."""
        return self.exchange("/delete", {"user_id": user_id})

    def info(self) -> Call[Json | None]:
        """The server's version, models and fingerprint; None if it has no /info. One attempt."""
        outcome = yield self._request("/info", None)
        if isinstance(outcome, httpx.Response) and outcome.status_code in NO_ROUTE:
            return None
        return self._read("/info", outcome)

    def health(self) -> Call[None]:
        """Raise unless the server is up. One attempt."""
        outcome = yield self._request("/health", None)
        if not (isinstance(outcome, httpx.Response) and outcome.is_success):
            raise self._failure("/health", outcome)

    def own_route(self, path: str, body: Json) -> Call[Json]:
        """One that lists or erases, which other servers lack."""
        try:
            return (yield from self.exchange(path, body))
        except StatusError as error:
            if error.status not in NO_ROUTE:
                raise
            reason = "this server cannot list or erase, and nothing was done. It takes a current Minutebook."
            raise StatusError(error.url, error.status, error.code, reason) from None

    def _page(self, path: str, body: Json, decode: Callable[[Json], T]) -> Call[Page[T]]:
        reply = yield from self.own_route(path, body)
        try:
            return Page(tuple(map(decode, reply["data"])), reply["next"])
        except (LookupError, TypeError, ValueError) as error:
            raise ContractError(f"{self.url}{path} answered 200 without a page.") from error


def _part_id(request_id: str, number: int) -> str:
    """Of each Add into which a history is split, from 1."""
    return request_id if number == 1 else f"{request_id}.part{number}"
