"""The part of a profile that sets the method. Each unit validates the other keys of its own table."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import ConfigDict, Field, PositiveInt, field_validator, model_validator

from minutebook_indexing.protocols import Unit
from minutebook_indexing.text.dates.zones import ZONE_FORMS, zone_named
from minutebook_indexing.text.slices import PASSAGE_TOKENS

NO_UNIT = "none"
MAX_WEIGHT = 1000
NAMED_KINDS = ("enrichers", "signals", "rewriters", "filters")
"""A profile can have many of each of these, and one of each other kind."""


class UnitTable(Unit):
    model_config = ConfigDict(extra="allow")

    use: str | None = None
    """A built-in's name, "module:Class" for your own, or "none". By default, the table's own name."""

    def unit_name(self, place: str) -> str:
        return self.use or place.rpartition(".")[2]

    def unit_keys(self) -> dict[str, Any]:
        """What the unit's class is called with."""
        return self.model_extra or {}


class CutterTable(UnitTable):
    use: str = "structure"
    """A built-in's name, or "module:Class" for your own."""
    max_tokens: int = Field(default=PASSAGE_TOKENS, ge=16, le=4000)
    """The largest passage. An embedder reads only as much of one as its own `max_tokens`."""
    keep_noise: bool = False
    """Whether passages keep colour codes, base64 and a page's markup. The stored messages always do."""


class WeightedTable(UnitTable):
    weight: float = Field(default=1, ge=-MAX_WEIGHT, le=MAX_WEIGHT)
    """What its scores are multiplied by. At 0 it does not run."""


class SignalTable(WeightedTable):
    runs_before: str | None = None
    """Another signal's name, such as a lender that should pass this one's scores on."""


class RewriterTable(WeightedTable):
    weight: float = Field(default=1, ge=-MAX_WEIGHT, le=MAX_WEIGHT)
    """How far a passage rises towards its score under a further query: at 1, all the way. At 0 it does not run."""
    depth: int = Field(10, ge=1, le=1000)
    """How many of the best passages it is shown."""
    rounds: int = Field(1, ge=1, le=8)
    """The most times that it is called, each time on the new results. It stops when it asks nothing new."""


class FilterTable(UnitTable):
    optional: bool = False
    """Whether it is skipped under `withhold = false`, in `[evidence]` or on a Search."""


class RerankerTable(WeightedTable):
    depth: PositiveInt = 30
    """How many of the best passages it reads."""


class EvidenceTable(UnitTable):
    use: str = "reader"
    """A built-in writer's name, or "module:Class" for your own."""
    max_tokens: PositiveInt = 16_000
    """The budget for a search's results, unless the search gives its own."""
    images: bool = True
    """Whether results hold the images themselves. If not, the writer is given `images = false`."""
    withhold: bool | None = None
    """Whether the `optional` filters run, unless a Search says. By default they do, except for the `raw` writer."""

    def unit_keys(self) -> dict[str, Any]:
        return super().unit_keys() | ({} if self.images else {"images": False})


class MethodProfile(Unit):
    enrichers: dict[str, UnitTable] = Field(default_factory=dict)
    """What derives notes during an Add."""
    cutter: CutterTable = CutterTable()
    """What cuts text into passages."""
    embedder: UnitTable = UnitTable(use=NO_UNIT)
    """What turns text into vectors."""
    signals: dict[str, SignalTable] = Field(default_factory=dict)
    """What scores passages, in the order in which they run."""
    rewriters: dict[str, RewriterTable] = Field(default_factory=dict)
    """What asks further queries, in the order in which they run."""
    filters: dict[str, FilterTable] = Field(default_factory=dict)
    """What withholds passages. No request can turn one off, unless it is `optional`."""
    reranker: RerankerTable = RerankerTable(use=NO_UNIT)
    """What scores the best passages again."""
    evidence: EvidenceTable = EvidenceTable()
    """What writes the results."""
    summariser: UnitTable = UnitTable(use=NO_UNIT)
    """What condenses the evidence of a search."""
    time_zone: str | None = None
    """Where messages were said whose time has no offset and whose Add names no zone: "Europe/Oslo". By default, UTC."""
    chat_model: str | None = Field(None, min_length=1)
    """The model of every chat unit whose table names none. By default each keeps its own, which is gpt-4o-mini."""
    generative_models: tuple[str, ...] | None = None
    """If set, the server refuses to start with any other generative model, and `freeze` takes it for the rule."""

    @field_validator("time_zone")
    @classmethod
    def _check_zone(cls, name: str | None) -> str | None:
        if name is not None and zone_named(name) is None:
            raise ValueError(ZONE_FORMS)
        return name

    @model_validator(mode="after")
    def _check_units(self) -> Self:
        for place in ("cutter", "evidence"):
            if self.table(place).use == NO_UNIT:
                raise ValueError(f"{place}.use: the method cannot do without this unit")
        if unplaced := [name for name in self.signals if name not in self.order_of_signals()]:
            name = next((name for name in unplaced if self.signals[name].runs_before not in self.signals), None)
            cause = "there is no signal of that name" if name else "these go round in a circle"
            raise ValueError(f"signals.{name or unplaced[0]}.runs_before: {cause}")
        return self

    def table(self, place: str) -> Any:
        """`place` is a table's name, such as "embedder" or "signals.dense"."""
        kind, _, name = place.partition(".")
        return getattr(self, kind)[name] if name else getattr(self, kind)

    def order_of_signals(self) -> list[str]:
        def leading_to(last: str | None) -> Iterator[str]:
            for name, table in self.signals.items():
                if table.runs_before == last:
                    yield from (*leading_to(name), name)

        return list(leading_to(None))
