"""Deletes a user, or erases messages: then the Adds that this changes are indexed again."""

from collections import deque
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import partial
from uuid import UUID

import numpy as np
from sqlalchemy import Connection

from minutebook_indexing.add.pieces import is_cut
from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.marks import HIDDEN
from minutebook_indexing.data.messages import Note
from minutebook_indexing.data.requests import Add, Search
from minutebook_indexing.models.embedding import embed
from minutebook_indexing.protocols import Embedder
from minutebook_indexing.search.settle import marks_for
from minutebook_indexing.timing import stage
from minutebook_server.errors import EpochChanged
from minutebook_server.service.state import Service
from minutebook_server.store import deleting, erasing, index_record, old_index, renumbering, writes
from minutebook_server.store.archive import writes_of
from minutebook_server.store.database import run
from minutebook_server.store.erasing import Doomed
from minutebook_server.store.history import StoredHistory
from minutebook_server.store.keys import key_of
from minutebook_server.store.listing import Head
from minutebook_server.store.roster import moment_of
from minutebook_server.store.snapshot import open_memory
from minutebook_server.wire.erase import LISTED, EraseRequest

TRIES = 6
"""It starts again if another erasure of the user commits first, or if it needs vectors."""

Marks = list[tuple[Head, Note]]


def delete_user(service: Service, user_id: str) -> dict[str, int]:
    counts = deleting.forget(service.writing, key_of(user_id), "request")
    service.cache.drop(key_of(user_id))
    return counts


def rehearse(service: Service, request: EraseRequest) -> tuple[Doomed, list[str], list[str]]:
    """What would go, how its first messages begin, and how the first of those that stay hidden do."""
    user = key_of(request.user_id)
    _, messages, marks = _planned(service, request)
    with service.reading.transaction(snapshot=True) as connection:
        doomed = _with_hidden(erasing.doomed_with(connection, user, messages), marks)
        going, hidden = (erasing.openings(connection, user, it[:LISTED]) for it in (messages, doomed.still_hidden))
    return doomed, going, hidden


def erase(service: Service, request: EraseRequest) -> Doomed:
    """Returns what went, once that is committed."""
    embedder = _Postponed(service.method.embedder) if service.method.embedder else None
    for _ in range(TRIES):
        try:
            epoch, messages, marks = _planned(service, request)
            if not (epoch and messages):
                return Doomed()
            with stage("erase"):
                doomed = _commit(service, request.user_id, epoch, messages, marks, embedder)
            service.cache.drop(key_of(request.user_id))
            return _with_hidden(doomed, marks)
        except EpochChanged:
            continue
        except _LacksVectors:
            assert embedder
            embedder.catch_up()
    raise EpochChanged


def _planned(service: Service, request: EraseRequest) -> tuple[UUID | None, list[Head], Marks]:
    """The user's epoch, the messages that are named, and the marks that must outlast them."""
    user = key_of(request.user_id)
    with service.reading.transaction(snapshot=True) as connection:
        index_record.require(connection, service.recipe)
        epoch, _ = moment_of(connection, user)
        messages = erasing.messages_named(connection, user, request.by, request.name)
    memory = open_memory(service.reading, service.cache, user, service.recipe, lazily=True) if messages else None
    query = service.method.reader.read(Search([]), {}, _unheard)
    if not (memory and (marks := marks_for(query, memory, [it.id for it in messages]))):
        return epoch, messages, []
    with service.reading.transaction(snapshot=True) as connection:
        if not epoch == memory.epoch == moment_of(connection, user)[0]:
            raise EpochChanged
        return epoch, messages, erasing.placed_marks(connection, user, marks)


def _with_hidden(doomed: Doomed, marks: Marks) -> Doomed:
    return replace(doomed, still_hidden=list({head: None for head, note in marks if note.producer == HIDDEN}))


class _LacksVectors(Exception):
    """Rolls the erasure back, to be done again when they are made."""


class _Postponed:
    """Stands for the embedder under the user's lock, where no model may run, and notes what it is asked for."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self.spec, self.card = embedder, embedder.spec, embedder.card
        self._made: dict[str, Vectors] = {}
        self.wanted: set[str] = set()

    def embed(self, texts: Sequence[str]) -> Vectors:
        self.wanted.update(text for text in texts if text not in self._made)
        return np.array([self._made.get(text, np.zeros(self.spec.dimensions, np.float32)) for text in texts])

    def catch_up(self) -> None:
        texts, self.wanted = sorted(self.wanted), set()
        self._made.update(zip(texts, embed(self._embedder, "", texts), strict=True))


def _commit(
    service: Service, user_id: str, epoch: UUID, messages: list[Head], marks: Marks, embedder: _Postponed | None
) -> Doomed:
    """The user's Adds wait for it, so that however many come, it gets through.

    It uses one connection. A second could queue behind a scrub that waits for the first, which Postgres cannot see.
    """
    user, index = key_of(user_id), replace(service.method.index, embedder=embedder)
    with service.writing.transaction() as connection:
        index_record.require(connection, service.recipe)
        if (tally := writes.lock_user(connection, user_id, service.recipe)).epoch != epoch:
            raise EpochChanged
        erasing.remove(connection, user, doomed := erasing.doomed_with(connection, user, messages))
        erasing.keep_marks(connection, user, marks)
        redone = {head.request for head in (*messages, *dict(marks))} | {note.request for note in doomed.notes}
        requests = renumbering.requests_of(connection, user)
        for number, add in _changed(service, connection, user_id, messages, frozenset(redone)):
            # Only a text that has changed is embedded: a piece whose start or whose table's header is erased.
            start, end = requests.searchsorted([number, number + 1]).tolist()
            old = old_index.embedded_texts(partial(run, connection), user, start, end) if embedder else ()
            for batch in index(add, _unheard, {it.text: it.vector for it in old}):
                tally = writes.extend_index(connection, user, [(number, batch)], tally)
            redone.add(number)
        if embedder and embedder.wanted:
            raise _LacksVectors
        renumbering.renumber(connection, user, len(requests), redone)
        deleting.record(connection, deleting.ERASURE, doomed.counts)
    return doomed


def _changed(
    service: Service, connection: Connection, user_id: str, erased: list[Head], touched: Set[int]
) -> Iterator[tuple[int, Add]]:
    """The Adds that were touched, and those whose first message may have gone on from an erased one, or now does."""
    losses = deque(erased)
    broken: set[str] = set()
    for number, session_id in erasing.adds_left(connection, key_of(user_id), min(touched)).items():
        while losses and losses[0].request <= number:
            broken.add(losses.popleft().session_id)
        if number in touched or session_id in broken:
            (write,) = writes_of(connection, user_id, number, number + 1)
            before = StoredHistory(service.writing, user_id, before=number).unfinished(connection, session_id, number)
            yield number, write.as_add(before)
            if number not in touched and not is_cut(write.messages[-1]):
                broken.discard(session_id)


def _unheard(warning: str) -> None:
    """Each Add's sender was told."""
