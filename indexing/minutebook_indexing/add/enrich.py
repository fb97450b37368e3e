"""Runs the enrichers of one Add, and keeps the notes that cite what exists."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from minutebook_indexing.add.history import Past
from minutebook_indexing.data.messages import Message, Note, message_id, places_kept, storable
from minutebook_indexing.data.requests import Add
from minutebook_indexing.errors import MemoryUnavailable, ModelUnavailable, failure_of
from minutebook_indexing.models.budget import OverBudget, one_add
from minutebook_indexing.protocols import Enricher, Warn

logger = logging.getLogger(__name__)


class Enriched(NamedTuple):
    notes: list[Note]
    done: list[str]
    """The enrichers that had no warning to give. `reindex --enrich` tries the others again."""


def enrich(add: Add, enrichers: Mapping[str, Enricher], past: Past, warn: Warn, is_stored: bool = False) -> Enriched:
    """Of an Add that `is_stored`, parts may have been forgotten since."""
    enriched = Enriched([], [])
    if not enrichers:
        return enriched
    places = places_kept(add.messages)
    messages = [replace(add.messages[place], id=message_id(add.id, place)) for place in places]
    messages = past.screened(messages) if is_stored else messages
    past.message_ids.update(message.id for message in messages)
    warnings: list[str] = []
    for name, enricher in enrichers.items():
        before, past.enricher = len(warnings), name
        try:
            with one_add():
                made = [_completed(note, messages, past) for note in enricher.enrich(messages, past, warnings.append)]
        except OverBudget as error:
            warnings.append(f"enrichers.{name} made no notes, since {error}; `minutebook reindex --enrich` catches up")
            continue
        except (ModelUnavailable, MemoryUnavailable):
            raise
        except Exception as error:
            logger.error("an enricher failed", exc_info=True, extra={"unit": f"enrichers.{name}"})
            raise ModelUnavailable(failure_of(f"enrichers.{name}", enricher, error)) from None
        for note in made:
            if isinstance(note, str):
                warnings.append(f"the enricher {name} made a note {note}; it is left out")
            elif note.text.strip():
                enriched.notes.append(replace(note, sources=tuple(places[it] for it in note.sources), enricher=name))
        if len(warnings) == before:
            enriched.done.append(name)
    for warning in warnings:
        warn(warning)
    return enriched


def _completed(note: Note, messages: Sequence[Message], past: Past) -> Note | str:
    """Or else its flaw. It cites all that the notes it supersedes rest on, so no erasure has a chain to follow."""
    if not note.sources and (note.cites or note.replaces or note.supersedes):
        note = replace(note, sources=(len(messages) - 1,))
    if not _is_sourced(note, messages):
        return "whose sources are not in this Add"
    if not past.message_ids.issuperset((*note.cites, *note.replaces)):
        return "that cites an id of no message"
    if not past.earlier_notes.keys() >= set(note.supersedes):
        return "that supersedes an id of no note"
    cites = dict.fromkeys((*note.cites, *(it for id in note.supersedes for it in past.earlier_notes[id].cites)))
    tidy = replace(note, text=storable(note.text), kind=storable(note.kind), id="")
    return replace(tidy, cites=tuple(cites), replaces=tuple(note.replaces), supersedes=tuple(note.supersedes))


def _is_sourced(note: Note, messages: Sequence[Message]) -> bool:
    if not note.sources or not all(0 <= source < len(messages) for source in note.sources):
        return False
    return note.image is None or any(image.digest == note.image for image in messages[max(note.sources)].images)
