"""A Search, from a request that has been read to its results."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from uuid import UUID

from minutebook_indexing.data.results import Found
from minutebook_indexing.errors import MemoryUnavailable, ModelUnavailable
from minutebook_indexing.timing import stage
from minutebook_server.errors import ApiError, EpochChanged, Invalid
from minutebook_server.service.state import Service
from minutebook_server.store.archive import image_sizes, load_image
from minutebook_server.store.keys import key_of
from minutebook_server.store.snapshot import open_memory
from minutebook_server.store.summaries import Summaries
from minutebook_server.wire.policy import Review
from minutebook_server.wire.results import Results, write_with_images
from minutebook_server.wire.search import SearchRequest

SEARCH_TRIES = 5


def find(service: Service, request: SearchRequest, review: Review) -> Results:
    if (request.weights or request.raw or request.withhold is not None) and service.settings.frozen:
        raise Invalid("weights, raw and withhold cannot be given, since this server is frozen: leave them out")
    found, has_images = _search(service, request, review) if request.parts and request.top_k else (Found(), False)
    as_arrays = request.is_array or has_images
    shown = found.evidence, as_arrays, request.explain, review.warnings, found.asked, found.withheld
    return Results(*shown, request.only, request.relevant)


def titles(service: Service, user: UUID, session_ids: Sequence[str]) -> dict[str, str]:
    """They come from the index. A listing goes without them while that cannot be read, as during a reindex."""
    with suppress(ApiError, MemoryUnavailable, ModelUnavailable):
        if session_ids and (memory := open_memory(service.reading, service.cache, user, service.recipe)):
            return service.method.titles(session_ids, memory)
    return {}


def with_images(service: Service, user_id: str, results: Results) -> bytes:
    user = key_of(user_id)
    with stage("search_images"):
        sizes = image_sizes(service.reading, user, results.images)
        return write_with_images(results, sizes, partial(load_image, service.reading, user))


def _search(service: Service, request: SearchRequest, review: Review) -> tuple[Found, bool]:
    """What was found, and whether the user has images."""
    user = key_of(request.user_id)
    for _ in range(SEARCH_TRIES):
        try:
            with stage("search_open"):
                memory = open_memory(service.reading, service.cache, user, service.recipe)
            if memory is None:
                return Found(), False
            kept = Summaries(service.reading, service.writing, user, memory.epoch)
            return service.method.search(request, memory, review.warn, kept), memory.columns.has_images
        except EpochChanged:  # a delete, an erasure or a reindex, and only a fresh look can tell which
            continue
    raise EpochChanged
