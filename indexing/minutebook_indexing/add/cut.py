"""Cuts messages and notes into passages."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from minutebook_indexing.data.messages import Image, Message, Note
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.text.slices import slices
from minutebook_indexing.text.speakers import LABEL_CHARS, split_label

ROLE_CHARS = 64

_EVENT = re.compile(r"^(?:\[(?:tool_use|tool_result|thinking)\b|Step \d+:)", re.MULTILINE)


_MARKERS = {"[tool_use": Kind.TOOL_USE, "[tool_result": Kind.TOOL_RESULT, "[thinking": Kind.THINKING}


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
