"""An Add, from a request that has been read to its commit."""

from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from minutebook_indexing.timing import stage
from minutebook_server.errors import EpochChanged
from minutebook_server.service.state import Service
from minutebook_server.store import index_record, writes
from minutebook_server.store.history import StoredHistory
from minutebook_server.store.snapshot import open_memory
from minutebook_server.store.writes import Write
from minutebook_server.wire.add import AddRequest, read_write
from minutebook_server.wire.digests import Digests
from minutebook_server.wire.policy import Flaw, Review


def store_add(service: Service, request: AddRequest, review: Review) -> None:
    """Returns once the messages are committed, by this call or an earlier one."""
    write = read_write(request, review, service.settings.max_image_pixels, service.method.zone)
    opened = partial(open_memory, service.writing, service.cache, write.user, service.recipe)
    history = StoredHistory(service.writing, write.user_id, opened)
    with stage("add_lookup"), service.writing.connect() as connection:
        if _is_stored(connection, write, request.digests, review):
            return
        before = history.unfinished(connection, write.session_id)

    # No connection is held while models run.
    notes, done, batches = service.method.add(write.as_add(before), history, review.warn)
    write = replace(write, notes=notes, enriched={name: service.enricher_versions[name] for name in done})

    with stage("add_store"), service.writing.transaction() as connection:
        index_record.require(connection, service.recipe)
        tally = writes.lock_user(connection, write.user_id, service.recipe)
        if history.epochs - {tally.epoch}:
            raise EpochChanged
        if not _is_stored(connection, write, request.digests, review):
            writes.store(connection, write, batches, tally)


def _is_stored(connection: Connection, write: Write, digests: Digests, review: Review) -> bool:
    known = writes.known_digests(connection, write)
    if not (same := next((it for it in known if it in (digests.own, digests.earlier)), None)):
        if known:
            reason = "request_id is already stored with another body: give each new write a new request_id"
            review.found(Flaw.CONFLICT, reason, "this one is stored as a further write")
    elif not (same == digests.own or digests.is_plain):
        review.warn("an earlier release stored this Add, without its names and tools: a new request_id stores it anew")
    elif writes.was_erased(connection, replace(write, digest=same)):
        review.warn("this Add was stored before, and what was erased of it stays so: a new request_id stores it anew")
    return same is not None
