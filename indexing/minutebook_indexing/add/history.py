"""What an enricher may read of a user's earlier Adds: nothing that a Search would withhold."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.messages import Image, Message, Note, message_id
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.requests import Add
from minutebook_indexing.meaning.forgetting import requests_to_forget
from minutebook_indexing.search.scales import best
from minutebook_indexing.search.signals.dense import Dense
from minutebook_indexing.search.signals.lexical import Lexical
from minutebook_indexing.text.cues import Cue, has_cue
from minutebook_indexing.text.slices import slices
from minutebook_indexing.text.speakers import ROLES, role_of

MESSAGES_A_NOTE = 4
"""For each note that is asked for, so many of the best passages are followed to their messages' notes."""


class Archive(Protocol):
    """A user's earlier Adds as they are stored, with nothing left out."""

    user_id: str

    def recent(self, limit: int) -> list[Message]: ...

    def matching(self, text: str, limit: int) -> list[Message]: ...

    def notes_on(self, image: Image) -> list[Note]: ...

    def notes_of(self, enricher: str, message_ids: Collection[str]) -> list[Note]:
        """Those that rest on any of these, oldest first, each as `Note.as_earlier` gives it."""

    def memory(self) -> Memory | None: ...


class Past:
    """The history of one Add, and the ids that it has handed out. A model can make one up, so no other is trusted."""

    def __init__(
        self, add: Add, archive: Archive, read: Callable[[str], Query], screened: Callable[[Memory], Memory]
    ) -> None:
        self.user_id, self.session_id, self.enricher = archive.user_id, add.session_id, ""
        self.message_ids, self.earlier_notes = set[str](), dict[str, Note]()
        self._add, self._archive, self._read, self._screened = add, archive, read, screened

    def recent(self, limit: int) -> list[Message]:
        return self._handed_out([] if self._may_forget else self._archive.recent(limit))

    def matching(self, text: str, limit: int) -> list[Message]:
        return self._handed_out([] if self._may_forget else self._archive.matching(text, limit))

    def notes_on(self, image: Image) -> list[Note]:
        return self._archive.notes_on(image)

    def notes(self, text: str, limit: int) -> list[Note]:
        """Messages lead to their notes, since a reindex has yet to index the notes that it has made."""
        if self._may_forget or not self._memories:
            return []
        memory, query = self._memories[0], self._read(text)
        each = (signal.score(query, memory) for signal in (Lexical.model_validate({}), Dense()))
        scores = sum((it for it in each if it is not None), np.zeros(len(memory.columns), np.float32))
        own = [int(message_id(self._add.id, place), 16) for place in range(len(self._add.messages))]
        is_later = np.isin(memory.columns.traits["message_id"], np.array(own, np.uint64)).cumsum() > 0  # in a reindex
        scores[memory.columns.is_tool | is_later] = -np.inf
        ids = [f"{it:016x}" for it in memory.columns.traits["message_id"][best(scores, MESSAGES_A_NOTE * limit)]]
        ranks = {id: rank for rank, id in reversed(list(enumerate(ids)))}
        found = self._archive.notes_of(self.enricher, ids)
        gone = {id for note in found for id in note.supersedes}
        touched = self._left_of({id for note in found for id in note.cites})
        found = [note for note in found if note.id not in gone and touched.keys().isdisjoint(note.cites)]
        found = sorted(found, key=lambda note: min(ranks.get(id, len(ids)) for id in note.cites))[: max(limit, 0)]
        self.earlier_notes |= {note.id: note for note in found}
        self.message_ids.update(id for note in found for id in note.cites)
        return found

    def screened(self, messages: Sequence[Message]) -> list[Message]:
        """With a gap for each withheld part. A message that is withheld whole has no parts."""
        left = self._left_of(message.id for message in messages)
        return [replace(it, parts=(left[it.id],) * bool(left[it.id])) if it.id in left else it for it in messages]

    def _handed_out(self, messages: list[Message]) -> list[Message]:
        shown = [it for it, was in zip(self.screened(messages), messages, strict=True) if it.parts or it is was]
        self.message_ids.update(message.id for message in shown)
        return shown

    def _left_of(self, message_ids: Iterable[str]) -> dict[str, str]:
        """What may be read of each of these messages, if that is not all of it."""
        if not (ids := [int(id, 16) for id in message_ids]) or not self._memories:
            return {}
        whole, screened = self._memories
        stored = whole.columns.traits["message_id"]
        numbers = np.flatnonzero(np.isin(stored, np.array(ids, np.uint64)) & (whole.columns.kind != Kind.NOTE)).tolist()
        texts, touched = dict[str, str](), set[str]()
        for number, was, now in zip(numbers, whole.passages(numbers), screened.passages(numbers), strict=True):
            id = f"{stored[number]:016x}"
            texts[id] = texts.get(id, "") + now.text
            touched.update([id] * (was != now))
        return {id: texts[id] for id in touched}

    @cached_property
    def _memories(self) -> tuple[Memory, Memory] | None:
        return (memory, self._screened(memory)) if (memory := self._archive.memory()) else None

    @cached_property
    def _may_forget(self) -> bool:
        """A request in this very Add is not indexed yet, and may cover anything."""
        said = (it.text for it in self._add.messages if role_of(it.role) not in ROLES[1:])
        said = (text for text in said if has_cue(text, Cue.FORGETS))
        passages = (Passage("", "", "user", None, part) for text in said for _, part in slices(text))
        return any(request.is_sure for passage in passages for request in requests_to_forget(passage))
