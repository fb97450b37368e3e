"""Messages and notes are cut into passages, the unit that is indexed, scored and shown."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import pairwise

from minutebook_indexing.messages import Image, Message, Note
from minutebook_indexing.speakers import LABEL_CHARS, split_label
from minutebook_indexing.tokens import count_tokens

PASSAGE_TOKENS = 200
"""About a paragraph: short enough to be on one subject, and for a small embedder to read whole."""
ROLE_CHARS = 64

_EVENT = re.compile(r"^(?:\[(?:tool_use|tool_result|thinking)\b|Step \d+:)", re.MULTILINE)
# Where to cut, best first. Tool calls are JSON, in which a line break is written as a backslash and an n.
_BREAKS = [
    re.compile(p) for p in (r"\n\s*\n", r"\n", r"\\n|[.!?][\"')]?\s+|[。！？；।]", r"[,;]\s+|[，、]", r"\s+", r"\W")
]


class Kind(IntEnum):
    PROSE = 0
    TOOL_USE = 1
    TOOL_RESULT = 2
    THINKING = 3
    IMAGE = 4
    NOTE = 5


_MARKERS = {"[tool_use": Kind.TOOL_USE, "[tool_result": Kind.TOOL_RESULT, "[thinking": Kind.THINKING}


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    session_id: str
    speaker: str
    time: int | None
    text: str
    """A slice of its message or note, unaltered. Empty for an image."""
    image: bytes | None = None
    """The digest of the image that it is, or that it describes."""
    producer: str = ""
    """What made it, if it is part of a note."""


@dataclass(frozen=True, slots=True)
class Cut:
    """A new passage, with what is known of it only while its message is at hand."""

    passage: Passage
    kind: Kind
    role: str
    opens: bool
    """Whether it is the first passage of its message."""
    continues: bool
    """Whether its text goes on from the passage before it."""


def cut(write_id: bytes, session_id: str, messages: Sequence[Message], notes: Sequence[Note]) -> Iterator[Cut]:
    """The passages of one Add, in source order. A note follows its image, or else the last of its sources."""
    following: defaultdict[tuple[int, bytes | None], list[Note]] = defaultdict(list)
    for note in notes:
        following[max(note.sources), note.image].append(note)

    for index, message in enumerate(messages):
        speaker = split_label(message.text)[0] or message.role[:ROLE_CHARS]
        pieces: list[Image | Note | str] = []
        for part in message.parts:
            pieces += [part, *following.pop((index, part.digest), [])] if isinstance(part, Image) else [part]
        pieces += following.pop((index, None), [])

        opens = True
        for number, piece in enumerate(pieces):
            blank = Passage("", session_id, speaker, message.time, "")
            for before, (offset, kind, passage) in enumerate(_passages_of(piece, blank, message.role)):
                place = f"{index}.{number}.{offset}".encode()
                passage = replace(passage, id=hashlib.sha256(write_id + place).hexdigest()[:20])
                yield Cut(passage, kind, message.role, opens, continues=before > 0)
                opens = False


def _passages_of(piece: Image | Note | str, blank: Passage, role: str) -> Iterator[tuple[int, Kind, Passage]]:
    if isinstance(piece, Image):
        yield 0, Kind.IMAGE, replace(blank, image=piece.digest)
    elif isinstance(piece, Note):
        for offset, text in slices(piece.text):
            yield offset, Kind.NOTE, replace(blank, text=text, image=piece.image, producer=piece.producer)
    else:
        for start, end in pairwise(sorted({0, len(piece), *(event.start() for event in _EVENT.finditer(piece))})):
            event = piece[start:end]
            for offset, text in slices(event):
                yield start + offset, _kind_of(event, role), replace(blank, text=text)


def count_events(text: str) -> int:
    """How many pieces a text falls into before any is cut for its length."""
    return 1 + sum(1 for _ in _EVENT.finditer(text, 1))


def _kind_of(event: str, role: str) -> Kind:
    opening = split_label(event[:LABEL_CHARS])[1]
    default = Kind.TOOL_RESULT if role.lower() == "tool" else Kind.PROSE
    return next((kind for marker, kind in _MARKERS.items() if opening.startswith(marker)), default)


def slices(text: str, tokens: int = PASSAGE_TOKENS) -> Iterator[tuple[int, str]]:
    """Cut text into slices of at most `tokens`, each with its offset. Only blank slices are left out."""
    start = 0
    while start < len(text):
        room = _room(text, start, tokens)
        left = len(text) - start
        if left <= room:
            end = len(text)
        else:  # The shortest cut allowed still leaves the last slice more than a scrap.
            longest = min(room, math.ceil(left * 0.75))
            end = _last_break(text, start + longest // 2, start + longest)
        if not text[start:end].isspace():
            yield start, text[start:end]
        start = end


def _room(text: str, start: int, tokens: int) -> int:
    """How many characters from `start` fit in `tokens`."""
    room = 4 * tokens
    while (cost := count_tokens(text[start : start + room])) > tokens:
        room = min(room, len(text) - start) * tokens // cost
    return room


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
