"""What Add, Search and Delete do, from a request that has been read to a result. All of it runs in threads."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID

from minutebook_indexing.condensing import condensed
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.messages import Evidence, Summary
from minutebook_indexing.method import Method
from minutebook_indexing.models import Summariser
from minutebook_server.errors import EpochChanged, Invalid
from minutebook_server.metrics import stage
from minutebook_server.settings import MIB, Settings
from minutebook_server.store import index_record, writes
from minutebook_server.store.cache import UserCache
from minutebook_server.store.database import Database
from minutebook_server.store.forgetting import forget
from minutebook_server.store.history import StoredHistory
from minutebook_server.store.images import image_sizes, load_image
from minutebook_server.store.keys import key_of
from minutebook_server.store.snapshot import open_memory
from minutebook_server.store.summaries import keep_summaries, kept_summaries
from minutebook_server.store.writes import Write
from minutebook_server.wire.add import AddRequest, read_messages
from minutebook_server.wire.policy import Flaw, Review
from minutebook_server.wire.results import Results, write_with_images
from minutebook_server.wire.search import SearchRequest

SEARCH_TRIES = 5


class Service:
    def __init__(self, settings: Settings, method: Method, url: str) -> None:
        self.settings = settings
        self.method = method
        self.recipe = index_record.recipe_key(method.recipe)
        # Apart, so that Adds which wait for a lock cannot take every connection.
        self.reading = Database(url, settings.connections // 2)
        self.writing = Database(url, settings.connections - settings.connections // 2)
        self.cache = UserCache(settings.cache_mib * MIB)

    def add(self, request: AddRequest, review: Review) -> None:
        """Returns once the messages are committed, by this call or an earlier one."""
        messages = read_messages(request.sent, review, self.settings.max_image_pixels)
        write = Write(request.user_id, request.request_id, request.session_id, request.digest, messages)
        with stage("add_lookup"), self.writing.connect() as connection:
            if _is_stored(write, writes.known_digests(connection, write), review):
                return

        # No connection is held while models run.
        history = StoredHistory(self.writing, write.user)
        with stage("add_enrich"):
            write = replace(write, notes=self.method.enrich(messages, history, review.warn))
        with stage("add_index"):
            batch = self.method.index(write.id, write.session_id, messages, write.notes, review.warn)

        with stage("add_store"), self.writing.transaction() as connection:
            index_record.require(connection, self.recipe)
            tally = writes.lock_user(connection, write.user_id, self.recipe)
            if history.epochs - {tally.epoch}:
                raise EpochChanged
            if not _is_stored(write, writes.known_digests(connection, write), review):
                writes.store(connection, write, batch, tally)

    def search(self, request: SearchRequest, review: Review) -> Results:
        if request.weights and self.settings.frozen:
            raise Invalid("weights cannot be overridden, since this server is frozen: leave them out")
        results = Results(as_arrays=request.is_array, explain=request.explain)
        if request.parts and request.top_k:
            self._find(request, review, results)
        results.warnings = review.warnings
        return results

    def with_images(self, user_id: str, results: Results) -> bytes:
        user = key_of(user_id)
        with stage("search_images"):
            sizes = image_sizes(self.reading, user, results.images)
            return write_with_images(results, sizes, partial(load_image, self.reading, user))

    def delete(self, user_id: str) -> dict[str, int]:
        counts = forget(self.writing, key_of(user_id), "request")
        self.cache.drop(key_of(user_id))
        return counts

    def disconnect(self) -> None:
        self.reading.close()
        self.writing.close()

    def _find(self, request: SearchRequest, review: Review, results: Results) -> None:
        user, weights = key_of(request.user_id), {**self.method.weights, **request.weights}
        top_k, budget = request.top_k, request.max_tokens or self.settings.evidence.max_tokens
        with stage("search_query"):
            query = self.method.read_query(request.parts, request.options, weights, review.warn)
        terms = query.terms | query.option_terms
        for tries_left in reversed(range(SEARCH_TRIES)):
            try:
                with stage("search_rank"), open_memory(self.reading, self.cache, user, self.recipe, terms) as memory:
                    if memory is None:
                        return
                    results.evidence = self.method.search(query, memory, weights, top_k, budget, request.explain)
                    results.as_arrays |= memory.columns.has_images
                    epoch = memory.epoch
                break
            except EpochChanged:  # a delete or a reindex, and only a fresh look can tell which
                if not tries_left:
                    raise

        if summariser := self.method.summariser:
            summarise = partial(self._summarise, summariser, user, epoch)
            try:
                with stage("search_summarise"):
                    results.evidence = condensed(results.evidence, summarise, summariser.card.name, top_k, budget)
            except ModelUnavailable as error:
                review.warn(f"there are no summaries, only the verbatim evidence: {error}")

    def _summarise(self, summariser: Summariser, user: UUID, epoch: UUID, items: Sequence[Evidence]) -> list[Summary]:
        model = repr(summariser.card) + summariser.card.options
        key = key_of(json.dumps([model, [(item.id, item.text) for item in items]]))
        kept = kept_summaries(self.reading, user, key)
        return keep_summaries(self.writing, user, epoch, key, summariser.summarise(items)) if kept is None else kept


def _is_stored(write: Write, digests: Sequence[bytes], review: Review) -> bool:
    if digests and write.digest not in digests:
        reason = "request_id is already stored with another body: give each new write a new request_id"
        review.found(Flaw.CONFLICT, reason, "this one is stored as a further write")
    return write.digest in digests
