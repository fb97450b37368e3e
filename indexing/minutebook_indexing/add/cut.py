"""Cuts messages and notes into passages: at the ends of their regions, and then where the cutter says."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from minutebook_indexing.add.pieces import MOST_PIECES, relabel, runs
from minutebook_indexing.add.regions import Region, readable, regions
from minutebook_indexing.add.spans import Slicer, sliced
from minutebook_indexing.data.messages import Image, Message, Note, message_id, places_kept
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.data.requests import Add
from minutebook_indexing.data.traits import CITES, IS_NOTE, NEAREST, OF_KIND, REPLACES, SUPERSEDES, hashed
from minutebook_indexing.text.dates.quoted import Quotation, quotation_at, quotations
from minutebook_indexing.text.speakers import role_of, speaker_of, split_label
from minutebook_indexing.text.terms import terms

SPEAKER_CHARS = 64
NEAREST_PASSAGES = 64


@dataclass(frozen=True, slots=True)
class Cut:
    """A new passage, with what is known of it only while its message is at hand."""

    passage: Passage
    kind: Kind
    message: Message
    opens: bool
    """Whether it is the first passage of its message."""
    continues: bool
    """Whether its text goes on from the passage before it."""
    message_id: str
    position: int
    """Its message's place in the Add."""
    links: Sequence[tuple[int, int]]
    """If it is part of a note, the target and the kind of each of the note's links."""
    quotation: Quotation | None
    """The quoted or forwarded words that it begins inside."""
    cues: int
    """Those of its region."""
    opens_region: bool


class _Slice(NamedTuple):
    offset: int
    text: str
    kind: Kind
    context: tuple[str, ...] = ()
    quotation: Quotation | None = None
    continues: bool = False
    lead: str = ""
    speaker: str = ""
    cues: int = 0
    opens_region: bool = True


def cut(add: Add, slicer: Slicer) -> Iterator[Cut]:
    """The passages of one Add, in source order. A note follows its image, or else the last of its sources."""
    following: defaultdict[tuple[int, bytes | None], list[Note]] = defaultdict(list)
    for note in add.notes:
        following[max(note.sources), note.image].append(note)

    kept = {place: add.messages[place] for place in places_kept(add.messages)}
    for index, (message, first, joined) in zip(kept, _with_runs(add.before, [*kept.values()], slicer), strict=True):
        role = message.role[:SPEAKER_CHARS]
        name = (
            "" if role_of(role) == "tool" else " ".join(first.name[:SPEAKER_CHARS].split())
        )  # There it is the tool's.
        label = name or split_label(first.text)[0]
        pieces: list[Image | Note | str] = []
        for part in message.parts:
            pieces += (
                [part, *following.pop((index, part.digest), [])]
                if isinstance(part, Image)
                else [_seen(part, message, slicer)]
            )
        pieces += following.pop((index, None), [])

        opens, own_id, texts = True, message_id(add.id, index), list[str]()
        for number, piece in enumerate(pieces):
            links = _links_of(piece, add.id) if isinstance(piece, Note) else []
            producer = piece.producer if isinstance(piece, Note) else ""
            image = None if isinstance(piece, str) else piece.image if isinstance(piece, Note) else piece.digest
            for it in joined if joined is not None and number == 0 else _slices_of(piece, message, slicer):
                own = hashlib.sha256(add.id + f"{index}.{number}.{it.offset}".encode()).hexdigest()[:20]
                who = add.session_id, speaker_of(it.speaker or label, role), message.time
                nearest = _nearest(it.text, texts) if producer and not image else []
                texts.append(it.text * (not producer))
                passage = Passage(own, *who, it.text, image, producer, it.context, it.lead)
                yield Cut(
                    passage,
                    it.kind,
                    message,
                    opens,
                    it.continues,
                    own_id,
                    index,
                    links + nearest,
                    it.quotation,
                    it.cues,
                    it.opens_region,
                )
                opens = False


def _with_runs(
    before: Sequence[Message], messages: Sequence[Message], slicer: Slicer
) -> Iterator[tuple[Message, Message, list[_Slice] | None]]:
    """Each message, with the first piece of its run, and its slices if it is one of several pieces."""
    earlier = len(before)
    for run in runs([*before, *messages]):
        stored, earlier = min(earlier, len(run)), max(earlier - len(run), 0)
        if len(run) == 1 and not stored:
            yield run[0], run[0], None
        elif stored < len(run):
            # With its start out of reach, a row would be taken for its table's header.
            cutting = slicer._replace(cutter=None) if stored > MOST_PIECES else slicer
            yield from ((piece, run[0], own) for piece, own in islice(_shared_out(run, cutting), stored, None))


def _shared_out(run: list[Message], slicer: Slicer) -> Iterator[tuple[Message, list[_Slice]]]:
    """Cuts the pieces as the one text that they were. Where two share a slice, the second gets a lead."""
    texts = [run[0].text, *(piece.text.removeprefix(relabel(run[0], piece)) for piece in run[1:])]
    texts = [_seen(text, run[0], slicer) for text in texts]
    whole = deque(_slices_of("".join(texts), run[0], slicer))
    start = 0
    for piece, text in zip(run, texts, strict=True):
        own, end = [], start + len(text)
        while whole and (it := whole[0]).offset < end:
            skipped = max(start - it.offset, 0)
            if kept := it.text[skipped : end - it.offset]:
                offset, continues = it.offset + skipped - start, it.continues or skipped > 0
                own.append(
                    it._replace(
                        offset=offset,
                        text=kept,
                        continues=continues,
                        lead=it.text[:skipped],
                        opens_region=it.opens_region and not skipped,
                    )
                )
            if it.offset + len(it.text) > end:
                break
            whole.popleft()
        yield piece, own
        start = end


def _seen(text: str, message: Message, slicer: Slicer) -> str:
    return text if slicer.keep_noise else readable(text, role_of(message.role))


def _slices_of(piece: Image | Note | str, message: Message, slicer: Slicer) -> Iterator[_Slice]:
    if isinstance(piece, Image):
        yield _Slice(0, "", Kind.IMAGE)
        return
    text, role, is_first = piece.text if isinstance(piece, Note) else piece, role_of(message.role), True
    has_turns = role == "user" and not message.name
    for region in [Region(0, len(text), Kind.NOTE)] if isinstance(piece, Note) else regions(text, role, has_turns):
        start, end, kind, speaker, cues = region
        found = sliced(text[start:end], slicer)
        quoted = quotations(text[start:end]) if len(found) > 1 and kind == Kind.PROSE else []
        for offset, own, context in found:
            within = quotation_at(quoted, offset)
            yield _Slice(
                start + offset, own, kind, context, within, not is_first, "", speaker, cues, offset == found[0].offset
            )
            is_first = False


def _nearest(note: str, before: Sequence[str]) -> list[tuple[int, int]]:
    """Of its message's passages so far, the one with most of a note's words."""
    words = set(terms(note))
    read = islice(enumerate(reversed(before), 1), NEAREST_PASSAGES)
    shared = [(len(words.intersection(terms(text))), back) for back, text in read if text]
    return [(max(shared)[1], NEAREST)] if shared else []


def _links_of(note: Note, write_id: bytes) -> list[tuple[int, int]]:
    whole = note.as_earlier(write_id)
    ids = [(id, REPLACES if id in note.replaces else CITES) for id in whole.cites[1:]]
    ids += [(id, REPLACES) for id in whole.cites[:1] if id in note.replaces]
    ids += [(whole.id, IS_NOTE), *((id, SUPERSEDES) for id in note.supersedes)]
    return [*((int(id, 16), kind) for id, kind in ids), *[(hashed(note.kind) % 2**64, OF_KIND)] * bool(note.kind)]
