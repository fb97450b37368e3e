"""The whole method, built from a profile. Read `index` for an Add, then `read_query` and `search` for a Search."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import regex

from minutebook_indexing.add.analyse import Batch, analyse
from minutebook_indexing.add.embed import embed_passages
from minutebook_indexing.add.recipe import recipe_of
from minutebook_indexing.data.images import fingerprint
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.messages import Evidence, Image, Message, Note, Part, storable
from minutebook_indexing.data.query import Query
from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.profile.tables import NO_UNIT, MethodProfile, UnitTable
from minutebook_indexing.profile.units import build
from minutebook_indexing.protocols import (
    Embedder,
    Enricher,
    HasModel,
    History,
    ImageReader,
    Lender,
    ModelCard,
    Reranker,
    Signal,
    Summariser,
    Warn,
)
from minutebook_indexing.search.rank import RERANKER, rank, rerank
from minutebook_indexing.search.read import embed_query, read
from minutebook_indexing.search.write import write_evidence
from minutebook_indexing.text.scripts import LEGIBLE, legible, script_pattern

QUERY_IMAGES = 8
"""Only this many of a query's images are looked at."""


class Method:
    def __init__(self, profile: MethodProfile) -> None:
        self.profile = profile
        self.units: dict[str, Any] = {}
        """Every unit, by the name of its table."""
        self.embedder: Embedder | None = self._build("embedder", profile.embedder)
        self.signals: dict[str, Signal | Lender] = self._build_each("signals", profile.signals)
        self.enrichers: dict[str, Enricher] = self._build_each("enrichers", profile.enrichers)
        self.reranker: Reranker | None = self._build("reranker", profile.reranker)
        self.summariser: Summariser | None = self._build("summariser", profile.summariser)

        self.weights = {name: profile.signals[name].weight for name in self.signals}
        if self.reranker:
            self.weights[RERANKER] = profile.reranker.weight
        self.cards: dict[str, ModelCard] = {
            place: unit.card for place, unit in self.units.items() if isinstance(unit, HasModel)
        }
        self._vector_signals = [name for name, signal in self.signals.items() if getattr(signal, "uses_vector", False)]
        self._readers = [enricher for enricher in self.enrichers.values() if isinstance(enricher, ImageReader)]
        self._check()

    @cached_property
    def recipe(self) -> dict[str, str]:
        return recipe_of(self.embedder)

    def probe(self) -> None:
        """Let each unit that has a `probe` try its service, before the first request depends on it."""
        for unit in self.units.values():
            if probe := getattr(unit, "probe", None):
                probe()

    def enrich(self, messages: Sequence[Message], history: History, warn: Warn) -> list[Note]:
        notes = []
        for name, enricher in self.enrichers.items():
            for note in enricher.enrich(messages, history, warn):
                if not _is_sourced(note, messages):
                    warn(f"the enricher {name} made a note whose sources are not in this Add; it is left out")
                elif note.text.strip():
                    notes.append(replace(note, text=storable(note.text)))
        return notes

    def index(
        self, write_id: bytes, session_id: str, messages: Sequence[Message], notes: Sequence[Note], warn: Warn
    ) -> Batch:
        batch = analyse(write_id, session_id, messages, notes)
        if self.embedder:
            embed_passages(self.embedder, batch.entries, warn)
        return batch

    def read_query(
        self, parts: Sequence[Part], options: Sequence[str], weights: Mapping[str, float], warn: Warn
    ) -> Query:
        """All of a search's work that needs no memory, so that no connection waits for a model."""
        text = "\n".join(part for part in parts if isinstance(part, str))
        images = [part for part in parts if isinstance(part, Image)][:QUERY_IMAGES]
        question, pieces = read(text, [reader.read(image) for image in images for reader in self._readers])
        vector, readable = None, 1.0
        if self.embedder and any(weights[name] for name in self._vector_signals):
            readable = legible(question, self.embedder.spec.scripts)
            vector = embed_query(self.embedder, pieces, warn) if readable >= LEGIBLE else None
        return Query(text, question, pieces, tuple(options), tuple(map(fingerprint, images)), vector, readable)

    def search(
        self, query: Query, memory: Memory, weights: Mapping[str, float], top_k: int, budget: int, explain: bool = False
    ) -> list[Evidence]:
        ranking = rank(query, memory, self.signals, weights)
        if self.reranker and weights[RERANKER]:
            rerank(ranking, query, memory, self.reranker, weights[RERANKER], self.profile.reranker.depth)
        return write_evidence(ranking, memory, self.profile.evidence, top_k, budget, explain)

    def _check(self) -> None:
        allowed = self.profile.generative_models
        for place, card in self.cards.items():
            if card.generative and allowed is not None and not is_one_of(card.name, allowed):
                raise ConfigurationError(f"{place}: {card.name} is not in generative_models ({', '.join(allowed)})")
        try:
            script_pattern(self.embedder.spec.scripts if self.embedder else ())
        except regex.error:
            raise ConfigurationError('embedder.scripts: give Unicode script names, such as "Latin" or "Han"') from None

    def _build(self, place: str, table: UnitTable) -> Any:
        use = table.use or place.rpartition(".")[2]
        if use != NO_UNIT:
            self.units[place] = build(place, use, table.model_extra or {})
        return self.units.get(place)

    def _build_each(self, kind: str, tables: Mapping[str, UnitTable]) -> dict[str, Any]:
        units = {name: self._build(f"{kind}.{name}", table) for name, table in tables.items()}
        return {name: unit for name, unit in units.items() if unit is not None}


def is_one_of(model: str, names: Sequence[str]) -> bool:
    """A dated snapshot, such as gpt-4o-mini-2024-07-18, counts as its model."""
    return model in names or regex.sub(r"-\d{4}-\d\d-\d\d$", "", model) in names


def _is_sourced(note: Note, messages: Sequence[Message]) -> bool:
    if not note.sources or not all(0 <= source < len(messages) for source in note.sources):
        return False
    return note.image is None or any(image.digest == note.image for image in messages[max(note.sources)].images)
