"""What the method is given: one Add, or one Search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from minutebook_indexing.data.messages import Message, Note, Part
from minutebook_indexing.data.only import Only


@dataclass(frozen=True)
class Add:
    id: bytes
    """What the ids of its messages and passages derive from."""
    session_id: str
    messages: Sequence[Message]
    notes: Sequence[Note] = ()
    before: Sequence[Message] = ()
    """The pieces of a cut message that the session's earlier Adds left unfinished."""


@dataclass(frozen=True)
class Search:
    """docs/api.md describes the fields. Where one is None or empty, the profile decides."""

    parts: Sequence[Part]
    options: Sequence[str] = ()
    top_k: int = 100
    max_tokens: int | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    now: int | None = None
    utc_offset: int | None = None
    only: Only | None = None
    withhold: bool | None = None
    raw: bool = False
    explain: bool = False
    relevant: bool = False
