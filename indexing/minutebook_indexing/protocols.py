"""What a profile can plug in, step by step. A unit is made once, and called from many threads at once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict

from minutebook_indexing.data.arrays import Scores, Vectors
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.messages import Evidence, Image, Message, Note, Summary
from minutebook_indexing.data.passages import Passage, Span
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Lead, Ranking, Together, Withheld

HOSTED = "hosted"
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
    def card(self) -> ModelCard:
        """The model that it runs."""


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
    """Turns text into vectors. It has a `card: ModelCard`, whose revision "hosted" marks it as paid for."""

    @property
    def spec(self) -> EmbedderSpec:
        """The size of its vectors, and what text it takes."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text, whose prefix is already on it; zeros for one refused for good."""


class History(Protocol):
    """What the user stored before the Add that is being enriched, less what a Search would withhold.

    It is empty for an Add that itself asks to forget something.
    """

    user_id: str
    session_id: str
    """Those of the Add."""

    def recent(self, limit: int) -> list[Message]:
        """The user's last messages, oldest first, as text only."""

    def matching(self, text: str, limit: int) -> list[Message]:
        """The user's messages that best match a text by its words, best first, as text only."""

    def notes(self, text: str, limit: int) -> list[Note]:
        """This enricher's notes that best match a text by words and meaning, best first, less the superseded."""

    def notes_on(self, image: Image) -> list[Note]:
        """The notes already stored on this very image."""


@runtime_checkable
class Enricher(Protocol):
    """Runs first in an Add. Its notes are stored with the messages, and outlast a reindex."""

    def enrich(self, messages: Sequence[Message], history: History, warn: Warn) -> Iterable[Note]:
        """Derive notes from the messages of one Add."""


@runtime_checkable
class ImageReader(Protocol):
    """An enricher that also reads the images in a query."""

    def read(self, image: Image) -> str:
        """The text that the query gains."""


@runtime_checkable
class Cutter(Protocol):
    """Says where passages begin and end. It must give the same spans for the same text, also in a reindex."""

    def cut(self, text: str, max_tokens: int) -> Iterable[Span]:
        """Spans of a message, a note or one event of a trajectory, in order and without overlap.

        Nothing can be lost: text outside every span, and a span above `max_tokens`, are cut as plain text.
        So is a text on which it raises, with a warning.
        """


@runtime_checkable
class Signal(Protocol):
    """One reason for a passage to rank. The ranking is the weighted sum of the signals."""

    def score(self, query: Query, memory: Memory) -> Scores | None:
        """Score every passage, or return None to say nothing. A standard deviation of relevance is about 1."""


@runtime_checkable
class Lender(Protocol):
    """A signal that passes the scores of those before it from one passage to another."""

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        """What each passage gains, given the weighted sum of the signals so far."""


@runtime_checkable
class Rewriter(Protocol):
    """Asks further queries. Each is ranked like the first, and a passage rises to the best score that it gets."""

    def rewrite(self, query: Query, found: Sequence[Passage], memory: Memory, warn: Warn) -> Iterable[str]:
        """Up to 8 queries, given the best passages so far. If it raises, the search goes on, with a warning."""


@runtime_checkable
class Follower(Protocol):
    """A rewriter that names the passages itself, and so costs no embedding and no run of the signals."""

    def follow(self, query: Query, scores: Scores, memory: Memory, trail: Sequence[Sequence[Lead]]) -> Iterable[Lead]:
        """The next steps, given those of each earlier round. A withheld passage scores minus infinity.

        If it raises, the search goes on, with a warning.
        """


@runtime_checkable
class Filter(Protocol):
    """Keeps text from the reader, and from the rewriters, reranker, writer and summariser."""

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> Iterable[Withheld | Together]:
        """What must not be shown, or not alone. It is asked again when a rewriter has changed the scores.

        A filter that gives nothing but `Together` can set `only_groups = True`, and is then asked once, after the
        rewriters. If it raises, the search fails with a 503.
        """


@runtime_checkable
class Reranker(Protocol):
    """Reads the best passages beside the question, after the filters."""

    def rerank(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        """Score each text against the query; higher is better, on any scale."""


@runtime_checkable
class Writer(Protocol):
    """Chooses passages down the ranking, and writes them out as the items of the response."""

    def write(self, ranking: Ranking, query: Query, memory: Memory, top_k: int, budget: int) -> Iterable[Evidence]:
        """Items, best first. Those beyond `top_k` or the budget of tokens are dropped."""


@runtime_checkable
class Summariser(HasModel, Protocol):
    """Runs last in a Search. Its summaries stand before the evidence. It has a `card: ModelCard`."""

    def summarise(self, evidence: Sequence[Evidence]) -> list[Summary]:
        """Condense the evidence. It never sees the question, so it cannot answer it."""
