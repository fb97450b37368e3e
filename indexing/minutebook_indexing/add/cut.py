"""Cuts messages and notes into passages: at the events of a trajectory, and then where the cutter says."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from minutebook_indexing.add.spans import Slice
from minutebook_indexing.data.messages import Image, Message, Note, message_id
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.text.speakers import LABEL_CHARS, split_label

Slicer = Callable[[str], list[Slice]]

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
    message_id: str
    position: int
    """Its message's place in the Add."""
    links: Mapping[str, bool]
    """If it is part of a note, the other messages that the note rests on, and whether it replaces each."""


def cut(
    write_id: bytes, session_id: str, messages: Sequence[Message], notes: Sequence[Note], slicer: Slicer
) -> Iterator[Cut]:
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

        opens, own_id = True, message_id(write_id, index)
        for number, piece in enumerate(pieces):
            links = _links_of(piece, write_id) if isinstance(piece, Note) else {}
            producer = piece.producer if isinstance(piece, Note) else ""
            image = None if isinstance(piece, str) else piece.image if isinstance(piece, Note) else piece.digest
            for before, (kind, (offset, text, context)) in enumerate(_slices_of(piece, message.role, slicer)):
                name = hashlib.sha256(write_id + f"{index}.{number}.{offset}".encode()).hexdigest()[:20]
                passage = Passage(name, session_id, speaker, message.time, text, image, producer, context)
                yield Cut(passage, kind, message.role, opens, before > 0, own_id, index, links)
                opens = False


def _slices_of(piece: Image | Note | str, role: str, slicer: Slicer) -> Iterator[tuple[Kind, Slice]]:
    if isinstance(piece, Image):
        yield Kind.IMAGE, Slice(0, "")
    elif isinstance(piece, Note):
        yield from ((Kind.NOTE, found) for found in slicer(piece.text))
    else:
        for start, end in pairwise(sorted({0, len(piece), *(event.start() for event in _EVENT.finditer(piece))})):
            event = piece[start:end]
            kind = _kind_of(event, role)
            yield from ((kind, found._replace(offset=start + found.offset)) for found in slicer(event))


def _links_of(note: Note, write_id: bytes) -> dict[str, bool]:
    sources = [message_id(write_id, source) for source in sorted(note.sources)[:-1]]
    return dict.fromkeys((*sources, *note.cites), False) | dict.fromkeys(note.replaces, True)


def count_events(text: str) -> int:
    """How many pieces a text falls into before any is cut for its length."""
    return 1 + sum(1 for _ in _EVENT.finditer(text, 1))


def _kind_of(event: str, role: str) -> Kind:
    opening = split_label(event[:LABEL_CHARS])[1]
    default = Kind.TOOL_RESULT if role.lower() == "tool" else Kind.PROSE
    return next((kind for marker, kind in _MARKERS.items() if opening.startswith(marker)), default)
