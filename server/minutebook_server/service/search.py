"""A Search, from a request that has been read to its results."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from threading import Lock
from uuid import UUID

from minutebook_indexing.data.messages import Evidence, Summary
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Summariser
from minutebook_indexing.search.rank import Early, score_early
from minutebook_server.errors import EpochChanged, Invalid
from minutebook_server.metrics import stage
from minutebook_server.service.state import Service
from minutebook_server.store.images import image_sizes, load_image
from minutebook_server.store.keys import key_of
from minutebook_server.store.snapshot import Snapshot, open_memory
from minutebook_server.store.summaries import keep_summaries, kept_summaries
from minutebook_server.wire.policy import Review
from minutebook_server.wire.results import Results, write_with_images
from minutebook_server.wire.search import SearchRequest

SEARCH_TRIES = 5
TURN_SECONDS = 0.03
"""A Search waits no longer for its turn: the one before may be waiting for a model or for Postgres."""


def find(service: Service, request: SearchRequest, review: Review) -> Results:
    if (request.weights or request.raw or request.withhold is not None) and service.settings.frozen:
        raise Invalid("weights, raw and withhold cannot be given, since this server is frozen: leave them out")
    results = Results(as_arrays=request.is_array, explain=request.explain, only=request.only)
    if request.parts and request.top_k:
        _find(service, request, review, results)
    results.warnings = review.warnings
    return results


def with_images(service: Service, user_id: str, results: Results) -> bytes:
    user = key_of(user_id)
    with stage("search_images"):
        sizes = image_sizes(service.reading, user, results.images)
        return write_with_images(results, sizes, partial(load_image, service.reading, user))


def _find(service: Service, request: SearchRequest, review: Review, results: Results) -> None:
    method, user = service.method, key_of(request.user_id)
    weights = {**method.weights, **request.weights}
    top_k, budget = request.top_k, request.max_tokens or service.settings.evidence.max_tokens
    started: list[Future[tuple[Snapshot | None, Early]]] = []

    def opened(query: Query) -> Snapshot | None:
        if memory := open_memory(service.reading, service.cache, user, service.recipe):
            memory.expected = query.sought
        return memory

    def head_start(query: Query) -> tuple[Snapshot | None, Early]:
        memory = opened(query)
        with _turn(service.ranking):
            return memory, score_early(query, memory, method.signals, weights) if memory else {}

    def meanwhile(query: Query) -> None:
        if not service.ranking.locked():  # Otherwise another Search has a better use for that time.
            started.append(service.opener.submit(head_start, query))

    with stage("search_query"):
        query = method.read_query(request.parts, request.options, weights, review.warn, request.now, meanwhile)
    for tries_left in reversed(range(SEARCH_TRIES)):
        try:
            with stage("search_rank"):
                begun = started.pop().result() if started else None
                with _turn(service.ranking):
                    memory, early = begun or (opened(query), {})
                    if memory is None:
                        return
                    switches = request.explain, request.raw, request.withhold, request.only
                    found = method.search(query, memory, weights, top_k, budget, review.warn, *switches, early)
            break
        except EpochChanged:  # a delete, an erasure or a reindex, and only a fresh look can tell which
            if not tries_left:
                raise
    assert memory is not None
    keep = partial(_summaries, service, user, memory.epoch)
    results.evidence = found.evidence
    if not request.raw:
        results.evidence = method.summarise(found.evidence, top_k, budget, keep, review.warn)
    results.asked, results.withheld = found.asked, found.withheld
    results.as_arrays |= memory.columns.has_images


@contextmanager
def _turn(lock: Lock) -> Iterator[None]:
    """Threads that rank at once hand the interpreter over at each NumPy call, and together take twice as long."""
    is_ours = lock.acquire(timeout=TURN_SECONDS)
    try:
        yield
    finally:
        if is_ours:
            lock.release()


def _summaries(
    service: Service, user: UUID, epoch: UUID, summariser: Summariser, items: Sequence[Evidence]
) -> list[Summary]:
    model = repr(summariser.card) + summariser.card.options
    key = key_of(json.dumps([model, [(item.id, item.text) for item in items]]))
    with stage("search_summarise"):
        kept = kept_summaries(service.reading, user, key)
        return keep_summaries(service.writing, user, epoch, key, summariser.summarise(items)) if kept is None else kept
