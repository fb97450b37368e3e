"""Runs the enrichers of one Add, and keeps the notes that cite what exists."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from minutebook_indexing.data.messages import Image, Message, Note, message_id, places_kept, storable
from minutebook_indexing.data.requests import Add
from minutebook_indexing.errors import MemoryUnavailable, ModelUnavailable
from minutebook_indexing.protocols import Enricher, History, Warn

logger = logging.getLogger(__name__)


class Enriched(NamedTuple):
    notes: list[Note]
    done: list[str]
    """The enrichers that had no warning to give. `reindex --enrich` tries the others again."""


def enrich(add: Add, enrichers: Mapping[str, Enricher], history: History, warn: Warn) -> Enriched:
    enriched = Enriched([], [])
    if not enrichers:
        return enriched
    places = places_kept(add.messages)
    messages = [replace(add.messages[place], id=message_id(add.id, place)) for place in places]
    seen = _Seen(history, {message.id for message in messages})
    warnings: list[str] = []
    for name, enricher in enrichers.items():
        before = len(warnings)
        try:
            for note in enricher.enrich(messages, seen, warnings.append):
                if flaw := _flaw_of(note, messages, seen.ids):
                    warnings.append(f"the enricher {name} made a note {flaw}; it is left out")
                elif note.text.strip():
                    cites, replaces = tuple(note.cites), tuple(note.replaces)
                    sources = tuple(places[source] for source in note.sources)
                    tidy = replace(note, text=storable(note.text), sources=sources, enricher=name)
                    enriched.notes.append(replace(tidy, cites=cites, replaces=replaces))
        except (ModelUnavailable, MemoryUnavailable):
            raise
        except Exception as error:
            logger.error("an enricher failed", exc_info=True, extra={"unit": f"enrichers.{name}"})
            raise ModelUnavailable(f"enrichers.{name} failed ({type(error).__name__})") from None
        if len(warnings) == before:
            enriched.done.append(name)
    for warning in warnings:
        warn(warning)
    return enriched


class _Seen:
    """The history, and the ids that it has handed out. A model can make one up, and no other is taken on trust."""

    def __init__(self, history: History, ids: set[str]) -> None:
        self._history, self.ids = history, ids

    def recent(self, limit: int) -> list[Message]:
        return self._handed_out(self._history.recent(limit))

    def matching(self, text: str, limit: int) -> list[Message]:
        return self._handed_out(self._history.matching(text, limit))

    def notes_on(self, image: Image) -> list[Note]:
        return self._history.notes_on(image)

    def _handed_out(self, messages: list[Message]) -> list[Message]:
        self.ids.update(message.id for message in messages)
        return messages


def _flaw_of(note: Note, messages: Sequence[Message], known_ids: set[str]) -> str | None:
    if not _is_sourced(note, messages):
        return "whose sources are not in this Add"
    return None if known_ids.issuperset((*note.cites, *note.replaces)) else "that cites an id of no message"


def _is_sourced(note: Note, messages: Sequence[Message]) -> bool:
    if not note.sources or not all(0 <= source < len(messages) for source in note.sources):
        return False
    return note.image is None or any(image.digest == note.image for image in messages[max(note.sources)].images)
