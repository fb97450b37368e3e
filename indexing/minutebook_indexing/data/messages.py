"""What goes into a memory and what comes out of it."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property

from minutebook_indexing.text.dates.zones import offset_in
from minutebook_indexing.text.tokens import IMAGE_TOKENS, count_tokens

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """The text with U+FFFD for each NUL and lone surrogate, which neither Postgres nor a tokenizer accepts."""
    return _UNSTORABLE.sub("\ufffd", text)


@dataclass(frozen=True)
class Image:
    """An image file, exactly as it was sent."""

    data: bytes = field(repr=False)
    media_type: str

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.data).digest()


Part = str | Image


@dataclass(frozen=True)
class StoredImage:
    """Stands for an image in evidence, so that only those that are sent get loaded."""

    digest: bytes


Shown = str | StoredImage


@dataclass(frozen=True)
class Message:
    role: str
    parts: tuple[Part, ...]
    time: int | None = None
    """When it was said, in Unix milliseconds."""
    id: str = field(default="", compare=False)
    """What a note cites it by. Every message that an enricher is given has one."""
    utc_offset: int | None = None
    """How many minutes its speaker's clock was ahead of UTC, if that is known."""
    name: str = ""
    """Its speaker's, if it was sent beside the text."""

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def images(self) -> list[Image]:
        return [part for part in self.parts if isinstance(part, Image)]


ERASED = Message("", ())
"""Keeps the place of a message in a stored Add, since the ids of those after it derive from their places."""


def places_kept(messages: Sequence[Message]) -> list[int]:
    return [place for place, message in enumerate(messages) if message != ERASED]


def in_zone(message: Message, zone: tzinfo | None) -> Message:
    """With the zone's offset at its time, unless it has one."""
    if zone is None or message.time is None or message.utc_offset is not None:
        return message
    return replace(message, utc_offset=offset_in(zone, message.time))


def message_id(write_id: bytes, position: int) -> str:
    """Like a passage's id, it depends on the Add alone, and so survives a reindex and an export."""
    return hashlib.sha256(write_id + f"message {position}".encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Note:
    """Text that an enricher derived from messages. It is stored, indexed and shown as derived."""

    text: str
    sources: tuple[int, ...]
    """The messages that it came from, as indexes into the Add. It may be empty if the note cites earlier ones."""
    producer: str
    """What made it, in the words that label it for the reader: "OCR"."""
    version: str
    image: bytes | None = None
    """The digest of the image that it describes, if it describes one."""
    cites: tuple[str, ...] = ()
    """The ids of earlier messages that it also rests on. Whatever withholds one of them withholds the note."""
    replaces: tuple[str, ...] = ()
    """The ids of messages that it makes obsolete. The filter `replaced` shows the note in their place."""
    enricher: str = ""
    """The name of the table that made it. An enricher leaves this empty."""
    kind: str = ""
    """What sort of note it is, in the enricher's own word. A signal finds it with `Columns.notes_of_kind`."""
    supersedes: tuple[str, ...] = ()
    """The ids of earlier notes that it brings up to date. It shares their items, and rests on their messages too."""
    id: str = field(default="", compare=False)
    """What a later note supersedes it by. Each that `History.notes` returns has one."""

    def as_earlier(self, write_id: bytes) -> "Note":
        """As a later Add sees it: with its id, and with all the messages that it rests on in `cites`, its own first."""
        own = [message_id(write_id, source) for source in sorted(self.sources, reverse=True)]
        id = hashlib.sha256(f"{own[0]} {self.enricher} {self.text}".encode()).hexdigest()[:16]
        return replace(self, id=id, sources=(), cites=tuple(dict.fromkeys((*own, *self.cites, *self.replaces))))


@dataclass(frozen=True)
class Evidence:
    """One search result."""

    id: str
    """Its best passage's, so that it is the same from one search to the next."""
    parts: tuple[str | StoredImage, ...]
    """What the reader sees. Texts that follow each other are lines of one content."""
    score: float
    """Its best passage's. It must not rise down the results."""
    session_id: str
    time: int | None = None
    """When its best passage was said, in Unix milliseconds."""
    signals: Mapping[str, float] = field(default_factory=dict)
    """What each signal added to the score."""
    passages: Mapping[str, str] = field(default_factory=dict)
    """The stored text of each passage in it, by id. Like `signals`, it is filled only for a search that explains."""
    numbers: tuple[int, ...] = ()
    """The numbers of the passages in it, the best first. From these, `signals` and `passages` are filled."""
    together: tuple[tuple[str, str], ...] = ()
    """Each filter that put passages of it together, with its reason, for a search that explains."""

    @property
    def text(self) -> str:
        return "\n".join([part for part in self.parts if isinstance(part, str)])

    @property
    def tokens(self) -> int:
        tokens = 0
        for part in self.parts:
            tokens += count_tokens(part) if isinstance(part, str) else IMAGE_TOKENS
        return tokens


@dataclass(frozen=True)
class Summary:
    """A condensed note on evidence, with the ids of the items that it rests on."""

    text: str
    sources: tuple[str, ...]
