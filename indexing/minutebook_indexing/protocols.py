"""The protocols of the units that run a model. Each is called from many threads at once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict

from minutebook_indexing.data.arrays import Scores, Vectors
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.messages import Evidence, Image, Message, Note, Summary
from minutebook_indexing.data.query import Query

Warn = Callable[[str], None]
"""Adds a line to the response's `warnings`."""


@dataclass(frozen=True)
class ModelCard:
    """What a unit declares about its model, for `/info` and the registration sheet."""

    name: str
    revision: str
    """Changes whenever the model's output would: a hash of its files, or "hosted" for a service."""
    generative: bool = False
    prompt: str = ""
    """The full text of the prompt that it runs under."""
    options: str = field(default="", repr=False)
    """What a profile changed in the requests to it, if anything."""


@runtime_checkable
class HasModel(Protocol):
    """A unit that runs a model. The server reads its card at start, so a missing model stops it there."""

    @property
    def card(self) -> ModelCard: ...


@dataclass(frozen=True)
class EmbedderSpec:
    dimensions: int
    max_tokens: int
    query_prefix: str = ""
    passage_prefix: str = ""
    scripts: tuple[str, ...] = ()
    """The Unicode scripts that it reads well, such as "Latin". Empty means all."""


class Unit(BaseModel):
    """A base for anything that a profile names: its fields are its table, and an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        ignored_types=(ModelCard, EmbedderSpec),  # so that `card = ...` in a class is no field
    )

    uses_vector: ClassVar[bool]
    """Set it to True on a unit that needs `query.vector`."""


@runtime_checkable
class Embedder(HasModel, Protocol):
    @property
    def spec(self) -> EmbedderSpec: ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text, whose prefix is already on it; zeros for one refused for good."""


class History(Protocol):
    """What the user stored before the Add that is being enriched."""

    def recent(self, limit: int) -> list[Message]:
        """The user's last messages, oldest first, as text only."""

    def notes_on(self, image: Image) -> list[Note]:
        """The notes already stored on this very image."""


@runtime_checkable
class Enricher(Protocol):
    def enrich(self, messages: Sequence[Message], history: History, warn: Warn) -> Iterable[Note]:
        """Derive notes from the messages of one Add."""


@runtime_checkable
class ImageReader(Protocol):
    """An enricher that also reads the images in a query."""

    def read(self, image: Image) -> str: ...


@runtime_checkable
class Reranker(Protocol):
    def rerank(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        """Score each text against the query; higher is better, on any scale."""


@runtime_checkable
class Summariser(HasModel, Protocol):
    def summarise(self, evidence: Sequence[Evidence]) -> list[Summary]:
        """Condense the evidence. It never sees the question, so it cannot answer it."""


@runtime_checkable
class Signal(Protocol):
    def score(self, query: Query, memory: Memory) -> Scores | None:
        """Score every passage, or return None to say nothing. A standard deviation of relevance is about 1."""


@runtime_checkable
class Lender(Protocol):
    """A signal that runs after the others, and passes their scores from one passage to another."""

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        """What each passage gains, given the weighted sum of the signals so far."""
