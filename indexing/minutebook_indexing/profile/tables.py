"""The part of a profile that sets the method. Each unit validates the other keys of its own table."""

from pydantic import ConfigDict, Field, PositiveInt

from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.write import EvidenceStyle

NO_UNIT = "none"
MAX_WEIGHT = 1000


class UnitTable(Unit):
    model_config = ConfigDict(extra="allow")

    use: str | None = None
    """A built-in's name, "module:Class" for your own, or "none". By default, the table's own name."""


class SignalTable(UnitTable):
    weight: float = Field(default=1, ge=-MAX_WEIGHT, le=MAX_WEIGHT)
    """What its scores are multiplied by. At 0 it does not run."""


class RerankerTable(SignalTable):
    depth: PositiveInt = 30
    """How many of the best passages it reads."""


class MethodProfile(Unit):
    embedder: UnitTable = UnitTable(use=NO_UNIT)
    """What turns text into vectors."""
    signals: dict[str, SignalTable] = Field(default_factory=dict)
    """What scores passages, in the order in which they run."""
    enrichers: dict[str, UnitTable] = Field(default_factory=dict)
    """What derives notes during an Add."""
    reranker: RerankerTable = RerankerTable(use=NO_UNIT)
    """What scores the best passages again."""
    summariser: UnitTable = UnitTable(use=NO_UNIT)
    """What condenses the evidence of a search."""
    evidence: EvidenceStyle = EvidenceStyle()
    """How results are written."""
    generative_models: tuple[str, ...] | None = None
    """If set, the server refuses to start with any other generative model."""
