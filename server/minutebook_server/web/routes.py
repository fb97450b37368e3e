"""The HTTP routes. The event loop only admits and answers; the work is done in the queues' threads."""

import asyncio
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from minutebook_server.errors import ApiError
from minutebook_server.freeze.identity import describe
from minutebook_server.freeze.sources import Sources
from minutebook_server.metrics import exposition
from minutebook_server.service.add import store_add
from minutebook_server.service.erase import delete_user, erase, rehearse
from minutebook_server.service.search import find, titles, with_images
from minutebook_server.service.state import Service
from minutebook_server.service.watch import Watch
from minutebook_server.store import listing
from minutebook_server.store.keys import key_of
from minutebook_server.web.access import Reach, reach_of
from minutebook_server.web.admission import Lane, Queue, lane_of
from minutebook_server.web.gate import PROBED_PATHS, json_response
from minutebook_server.web.outbox import Outbox
from minutebook_server.wire import contract
from minutebook_server.wire.add import AddRequest, read_add
from minutebook_server.wire.erase import read_delete, read_erase, write_erased
from minutebook_server.wire.listing import read_listing, write_messages, write_sessions
from minutebook_server.wire.openapi import BODY_ERRORS, documented
from minutebook_server.wire.policy import Review
from minutebook_server.wire.results import Results, write_results
from minutebook_server.wire.search import read_search

HUNG_UP = 499
"""nginx's status for a client that has gone. Only the log and the metrics see it."""


class Routes:
    def __init__(self, service: Service, watch: Watch) -> None:
        self.service = service
        self.settings = settings = service.settings
        self.adds = Queue("add", settings.add_threads, settings)
        self.searches = Queue("search", settings.search_threads, settings)
        self._outbox = Outbox()
        self._watch = watch
        # On demand, since a digest of all the code would add a second to each start.
        self._info = cache(partial(describe, settings, service.method, Sources(service.method.units.values())))
        self._running: dict[tuple[str, str, bytes], asyncio.Future[dict[str, Any]]] = {}

    def attach(self, app: FastAPI) -> None:
        app.post("/search", **documented(contract.Search, contract.Found, *BODY_ERRORS))(self.search)
        app.post("/add", **documented(contract.Add, contract.Added, 409, *BODY_ERRORS))(self.add)
        app.post("/delete", **documented(contract.Delete, contract.Deleted, *BODY_ERRORS))(self.delete)
        app.post("/sessions", **documented(contract.ListSessions, contract.Sessions, *BODY_ERRORS))(self.sessions)
        app.post("/messages", **documented(contract.ListMessages, contract.Messages, *BODY_ERRORS))(self.messages)
        app.post("/erase", **documented(contract.Erase, contract.Erased, *BODY_ERRORS))(self.erase)
        app.get("/health", **documented(None, contract.Health, 403, 503))(self.health)
        app.get("/info", **documented(None, contract.Info, 401, 403))(self.info)
        app.get("/metrics", include_in_schema=False)(self.metrics)
        for path in PROBED_PATHS:
            app.head(path, include_in_schema=False)(self.health if path == "/health" else self.present)

    async def add(self, request: Request) -> Response:
        """Store messages. A 200 means stored once, durably, and searchable now, by that user alone."""
        (reach := reach_of(request.scope)).require_writing()
        async with self.adds.admit(request) as place:
            review = Review(self.settings.input_policy)
            add = await self.adds.parse(place, partial(read_add, review=review))
            request.scope["request_id"] = add.request_id
            reach.require(add.user_id)
            key = add.user_id, add.request_id, add.digests.own
            if running := self._running.get(key):
                del add
                self.adds.drop_body(place)
                return await _join(running, request)
            work = partial(self._add, add, review)
            self._running[key] = running = self.adds.run(lane_of(place.body), work, add.user_id, len(place.body))
            place.body = b""  # It has been parsed, and its bytes stay counted for that.
            running.add_done_callback(lambda _: self._running.pop(key))
            return json_response(await asyncio.shield(running))  # it goes on when its client hangs up

    async def search(self, request: Request) -> Response:
        """Find a user's evidence for a query, best first."""
        async with self.searches.admit(request) as place:
            search = partial(self._search, place.body, reach_of(request.scope))
            found = await self.searches.run(lane_of(place.body), search)
            if isinstance(found, bytes):
                return json_response(found)
            attach = partial(with_images, self.service, *found)
            return await self._outbox.deliver(partial(self.searches.run, Lane.ATTACHING, attach))

    async def delete(self, request: Request) -> Response:
        """Remove a user whole, request ids included."""
        (reach := reach_of(request.scope)).require_writing()
        async with self.adds.admit(request) as place:
            review = Review(self.settings.input_policy)
            user_id = await self.adds.parse(place, lambda body: read_delete(body, request.url.query, review))
            reach.require(user_id)
            counts = await self.adds.run(Lane.SMALL, partial(delete_user, self.service, user_id), user_id, place.held)
            return json_response({"success": True, "user_id": user_id, "deleted": counts})

    async def sessions(self, request: Request) -> Response:
        """List a user's sessions, in the order in which they began to arrive."""
        return await self._list(request, self._sessions)

    async def messages(self, request: Request) -> Response:
        """List a user's messages as they were kept, in the order of arrival. Nothing is withheld."""
        return await self._list(request, self._messages, "session_id")

    async def erase(self, request: Request) -> Response:
        """Remove one message, Add or session, with all that was made from it. A retry of its Add stores nothing."""
        (reach := reach_of(request.scope)).require_writing()
        async with self.adds.admit(request) as place:
            review = Review(self.settings.input_policy)
            asked = await self.adds.parse(place, lambda body: read_erase(body, request.url.query, review))
            reach.require(asked.user_id)
            if asked.dry_run:
                found = await self.searches.run(Lane.SMALL, partial(rehearse, self.service, asked))
                return json_response(write_erased(asked, *found))
            gone = await self.adds.run(Lane.ERASING, partial(erase, self.service, asked), asked.user_id, place.held)
            return json_response(write_erased(asked, gone))

    async def health(self) -> Response:
        """200 while the database answers. It needs no key."""
        if problem := self._watch.problem:
            raise ApiError(503, problem.code, "the server is not ready; try again", problem.retry_after)
        return json_response({"status": "ok"})

    async def present(self) -> Response:
        return Response()

    def info(self) -> Response:
        """The version, the models, and a hash of all that shapes results."""
        return json_response(self._info())

    def metrics(self, request: Request) -> Response:
        reach_of(request.scope).require_everyone()
        return Response(exposition(), media_type=CONTENT_TYPE_LATEST)

    async def _list(self, request: Request, write: Callable[[listing.Page], bytes], *more: str) -> Response:
        async with self.searches.admit(request) as place:
            review = Review(self.settings.input_policy)
            page = await self.searches.parse(place, lambda body: read_listing(body, review, *more))
            reach_of(request.scope).require(page.user_id)
            return await self._outbox.deliver(partial(self.searches.run, Lane.ATTACHING, partial(write, page)))

    def _sessions(self, page: listing.Page) -> bytes:
        with self.service.reading.connect() as connection:
            sessions = listing.sessions(connection, page)
        named = titles(self.service, key_of(page.user_id), [it.session_id for it in sessions])
        return write_sessions(page, sessions, named)

    def _messages(self, page: listing.Page) -> bytes:
        with self.service.reading.transaction(snapshot=True) as connection:
            return write_messages(page, listing.messages(connection, page))

    def _add(self, add: AddRequest, review: Review) -> dict[str, Any]:
        store_add(self.service, add, review)
        answer = {"success": True, "request_id": add.request_id, "user_id": add.user_id, "session_id": add.session_id}
        return answer | {"warnings": review.warnings} if review.warnings else answer

    def _search(self, body: bytes, reach: Reach) -> bytes | tuple[str, Results]:
        """The response; or, if it has images, what it takes to attach them."""
        review = Review(self.settings.input_policy)
        search = read_search(body, review, self.settings.max_image_pixels, self.service.method.weights)
        reach.require(search.user_id)
        results = find(self.service, search, review)
        return (search.user_id, results) if results.images else write_results(results)


async def _join(running: "asyncio.Future[dict[str, Any]]", request: Request) -> Response:
    """A retry waits for its running Add, and gives up its place when its client does."""
    hang_up = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((running, hang_up), return_when=asyncio.FIRST_COMPLETED)
    finally:
        hang_up.cancel()
    return json_response(running.result()) if running.done() else Response(status_code=HUNG_UP)
