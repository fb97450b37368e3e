"""The units of one profile, built and checked."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import regex
from pydantic import BaseModel

from minutebook_indexing.add.index import Index
from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.models.chat import ChatUnit
from minutebook_indexing.profile.tables import NO_UNIT, MethodProfile
from minutebook_indexing.profile.units import build, conforming, unit_class
from minutebook_indexing.protocols import (
    Embedder,
    Enricher,
    Filter,
    HasModel,
    ImageReader,
    Lender,
    ModelCard,
    Reranker,
    Signal,
    Summariser,
    Writer,
)
from minutebook_indexing.search.follow import Rounds
from minutebook_indexing.search.read import Reader
from minutebook_indexing.search.rerank import RERANKER
from minutebook_indexing.text.dates.zones import zone_named
from minutebook_indexing.text.scripts import script_pattern


class Assembly:
    def __init__(self, profile: MethodProfile, made: Mapping[str, object] | None = None) -> None:
        """`made` has units that need no building, by the name of their table."""
        self.profile, self._made = profile, made or {}
        self.zone = zone_named(profile.time_zone) if profile.time_zone else None
        self.units: dict[str, Any] = {}
        """Every unit, by the name of its table."""
        self.embedder: Embedder | None = self._build("embedder")
        self.index = Index(
            self._build("cutter"), profile.cutter.max_tokens, profile.cutter.keep_noise, self.zone, self.embedder
        )
        self.signals: dict[str, Signal | Lender] = self._build_each("signals", profile.order_of_signals())
        self.enrichers: dict[str, Enricher] = self._build_each("enrichers", profile.enrichers)
        self.rewriters = {
            name: Rounds(unit, profile.rewriters[name].depth, profile.rewriters[name].rounds)
            for name, unit in self._build_each("rewriters", profile.rewriters).items()
        }
        self.filters: dict[str, Filter] = self._build_each("filters", profile.filters)
        self.binding = {name: unit for name, unit in self.filters.items() if not profile.filters[name].optional}
        """The filters that no search can turn off."""
        self.reranker: Reranker | None = self._build("reranker")
        self.writer: Writer = self._build("evidence")
        self.raw_writer: Writer = build("evidence", "raw", {"images": profile.evidence.images})
        self.summariser: Summariser | None = self._build("summariser")
        self.reader = Reader(
            self.embedder,
            [unit for unit in self.enrichers.values() if isinstance(unit, ImageReader)],
            [place.removeprefix("signals.") for place, unit in self.units.items() if getattr(unit, "uses_vector", 0)],
        )

        self.weighted = {name: f"signals.{name}" for name in self.signals}
        """The table of each name in `weights`."""
        self.weighted |= {place: place for place in self.units if place.startswith(("rewriters.", RERANKER))}
        self.weights: dict[str, float] = {name: profile.table(place).weight for name, place in self.weighted.items()}
        self.cards: dict[str, ModelCard] = {
            place: unit.card for place, unit in self.units.items() if isinstance(unit, HasModel)
        }
        self._check()

    def probe(self) -> None:
        """Let each unit that has a `probe` try its service, before the first request depends on it."""
        for unit in self.units.values():
            if probe := getattr(unit, "probe", None):
                probe()

    def settings_of(self, place: str) -> dict[str, Any]:
        """A unit's table, with its class and the defaults that it filled in."""
        unit = self.units[place]
        table: dict[str, Any] = self.profile.table(place).model_dump()
        defaults = unit.model_dump() if isinstance(unit, BaseModel) else {}
        return table | defaults | {"use": f"{type(unit).__module__}:{type(unit).__qualname__}"}

    def choices_of(self, place: str) -> dict[str, Any]:
        """The keys of a unit that differ from its defaults. A new key in a base class does not change these."""
        unit, table = self.units[place], self.profile.table(place)
        return unit.model_dump(exclude_defaults=True) if isinstance(unit, BaseModel) else dict(table.unit_keys())

    def _check(self) -> None:
        allowed = self.profile.generative_models
        for place, card in self.cards.items():
            if card.generative and allowed is not None and not is_one_of(card.name, allowed):
                raise ConfigurationError(
                    f"{place}: {card.name} is not in generative_models ({', '.join(allowed)}); "
                    "name it there if the rule has changed"
                )
        try:
            script_pattern(self.embedder.spec.scripts if self.embedder else ())
        except regex.error:
            raise ConfigurationError('embedder.scripts: give Unicode script names, such as "Latin" or "Han"') from None

    def _build(self, place: str) -> Any:
        table = self.profile.table(place)
        if place in self._made:
            self.units[place] = conforming(place, type(self._made[place]).__name__, self._made[place])
        elif (use := table.unit_name(place)) != NO_UNIT:
            keys, kind = table.unit_keys(), unit_class(place, use)
            if self.profile.chat_model and isinstance(kind, type) and issubclass(kind, ChatUnit):
                keys = {"model": self.profile.chat_model} | keys
            self.units[place] = build(place, use, keys)
        return self.units.get(place)

    def _build_each(self, kind: str, names: Iterable[str]) -> dict[str, Any]:
        units = {name: self._build(f"{kind}.{name}") for name in names}
        return {name: unit for name, unit in units.items() if unit is not None}


def is_one_of(model: str, names: Sequence[str]) -> bool:
    """A dated snapshot, such as gpt-4o-mini-2024-07-18, counts as its model."""
    return model in names or regex.sub(r"-\d{4}-\d\d-\d\d$", "", model) in names
