"""Deletes a user, or erases messages: then the index is made again from the first Add that loses one."""

from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import islice
from uuid import UUID

from minutebook_indexing.data.marks import HIDDEN
from minutebook_indexing.data.messages import ERASED, Message, Note, message_id
from minutebook_indexing.data.requests import Search
from minutebook_indexing.search.settle import marks_for
from minutebook_indexing.timing import stage
from minutebook_server.errors import ApiError, Code, EpochChanged
from minutebook_server.service.indexer import Pieces
from minutebook_server.service.state import Service
from minutebook_server.store import deleting, erasing, index_record, old_index
from minutebook_server.store.archive import writes_of
from minutebook_server.store.draft import Draft
from minutebook_server.store.erasing import Doomed
from minutebook_server.store.history import StoredHistory
from minutebook_server.store.keys import key_of
from minutebook_server.store.listing import Head
from minutebook_server.store.roster import moment_of
from minutebook_server.store.snapshot import open_memory
from minutebook_server.store.writes import Write
from minutebook_server.wire.erase import LISTED, EraseRequest

TRIES = 5
"""Another erasure of the user that commits first makes this one start again."""
ROUNDS = 50
"""Each round indexes the Adds that came during the last, so that none has to wait, and no model runs under the lock."""

Marks = list[tuple[Head, Note]]


def delete_user(service: Service, user_id: str) -> dict[str, int]:
    counts = deleting.forget(service.writing, key_of(user_id), "request")
    service.cache.drop(key_of(user_id))
    return counts


def rehearse(service: Service, request: EraseRequest) -> tuple[Doomed, list[str], list[str]]:
    """What would go, how its first messages begin, and how the first of those that stay hidden do."""
    user = key_of(request.user_id)
    _, _, messages, marks = _planned(service, request)
    with service.reading.transaction(snapshot=True) as connection:
        doomed = _with_hidden(erasing.doomed_with(connection, user, messages), marks)
        going, hidden = (erasing.openings(connection, user, it[:LISTED]) for it in (messages, doomed.still_hidden))
    return doomed, going, hidden


def erase(service: Service, request: EraseRequest) -> Doomed:
    """Returns what went, once that is committed."""
    for _ in range(TRIES):
        try:
            epoch, requests, messages, marks = _planned(service, request)
            if not (epoch and messages):
                return Doomed()
            with stage("erase"):
                return _with_hidden(_Erasure(service, request.user_id, messages, marks).run(epoch, requests), marks)
        except EpochChanged:
            continue
    raise EpochChanged


def _planned(service: Service, request: EraseRequest) -> tuple[UUID | None, int, list[Head], Marks]:
    """The user's epoch and count of Adds, the messages that are named, and the marks that must outlast them."""
    user = key_of(request.user_id)
    with service.reading.transaction(snapshot=True) as connection:
        index_record.require(connection, service.recipe)
        epoch, requests = moment_of(connection, user)
        messages = erasing.messages_named(connection, user, request.by, request.name)
    memory = open_memory(service.reading, service.cache, user, service.recipe) if messages else None
    query = service.method.reader.read(Search([]), {}, _unheard)
    if not (memory and (marks := marks_for(query, memory, [it.id for it in messages]))):
        return epoch, requests, messages, []
    with service.reading.transaction(snapshot=True) as connection:
        now, requests = moment_of(connection, user)
        if not epoch == memory.epoch == now:
            raise EpochChanged
        return epoch, requests, messages, erasing.placed_marks(connection, user, marks)


def _with_hidden(doomed: Doomed, marks: Marks) -> Doomed:
    return replace(doomed, still_hidden=list({head: None for head, note in marks if note.producer == HIDDEN}))


class _Erasure:
    def __init__(self, service: Service, user_id: str, messages: Sequence[Head], marks: Marks) -> None:
        self._service, self._user_id, self._user, self._messages = service, user_id, key_of(user_id), messages
        self._ids, self._marks = {message.id for message in messages}, marks
        first = min([messages[0].request, *(head.request for head, _ in marks)])
        self._draft = Draft(service.recipe, first, *old_index.kept_before(service.reading, self._user, first))
        self._history, self._pieces = StoredHistory(service.reading, user_id, before=first), Pieces(self._unfinished)

    def run(self, epoch: UUID, requests: int) -> Doomed:
        service, user = self._service, self._user
        for _ in range(ROUNDS):
            self._index_up_to(requests)
            with service.writing.transaction() as connection:
                index_record.require(connection, service.recipe)
                now, requests = moment_of(connection, user, lock=True)
                if now != epoch:
                    raise EpochChanged
                if requests > self._draft.requests:
                    continue
                erasing.remove(connection, user, doomed := erasing.doomed_with(connection, user, self._messages))
                erasing.keep_marks(connection, user, self._marks)
                self._draft.replace(connection, user)
                deleting.record(connection, deleting.ERASURE, doomed.counts)
            service.cache.drop(user)
            return doomed
        raise ApiError(429, Code.OVERLOADED, "this user's Adds leave no pause, so nothing was erased; try again", 5)

    def _index_up_to(self, requests: int) -> None:
        """Only a text that has changed is embedded: a piece whose start or whose table's header is erased."""
        service, first = self._service, self._draft.requests
        vectors = old_index.vectors_by_request(service.reading, self._user, first)
        with service.writing.connect() as connection:
            for stored, known in zip(
                islice(writes_of(connection, self._user_id, first), requests - first), vectors, strict=False
            ):
                it = _without(stored, self._ids)
                notes = [*it.notes, *(note for head, note in self._marks if head.request == self._draft.requests)]
                before = self._pieces.before(self._draft.requests, it)
                self._draft.append(service.method.index(replace(it, notes=notes).as_add(before), _unheard, known))

    def _unfinished(self, session_id: str, number: int) -> list[Message]:
        with self._service.reading.connect() as connection:
            return self._history.unfinished(connection, session_id, number)


def _without(write: Write, ids: Set[str]) -> Write:
    messages = [ERASED if message_id(write.id, place) in ids else it for place, it in enumerate(write.messages)]
    return replace(
        write, messages=messages, notes=[it for it in write.notes if not erasing.rests_on(it, write.id, ids)]
    )


def _unheard(warning: str) -> None:
    """Each Add's sender was told."""
