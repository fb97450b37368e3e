"""One user's passages as arrays. A passage's number, its place in arrival order, indexes them all."""

from collections.abc import Hashable, Set
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minutebook_indexing.data.arrays import NO_PASSAGE, Mask, Numbers
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.traits import (
    FORGOTTEN,
    IS_NOTE,
    LINK,
    NEAREST,
    OF_KIND,
    REPLACES,
    SUPERSEDES,
    TRAITS,
    hashed,
)
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.dates.calendar import DAY_MS, moment
from minutebook_indexing.text.dates.quoted import Quotation, Quoting
from minutebook_indexing.text.speakers import Labels

SHORT_REPLY_TOKENS = 20
"""An answer this short ("Two, both tabbies.") means little without its question."""
NEW_TASK_TERMS = 4
"""A shorter request, such as "try again", goes on with the task before."""
BARE_REPLY_TOKENS = 8
"""A turn this short ("Sure, do that.") needs the turn before it, question or not."""


class Links(NamedTuple):
    """Pairs of a note's passage and a message that the note rests on, in the order of the messages."""

    notes: Numbers
    messages: Numbers
    replaces: Mask


def _places(values: NDArray[Any]) -> Numbers:
    """Where each would stand if they were sorted. Of equals, the earlier comes first."""
    places = np.empty(len(values), np.intp)
    places[np.argsort(values, kind="stable")] = np.arange(len(values))
    return places


class Columns:
    """What is known of each of a user's passages without reading it, as arrays that a passage's number indexes.

    They are shared between searches until the user's next Add: never change one.
    """

    def __init__(self, records: bytes, earlier: "Columns | None" = None, links: bytes = b"") -> None:
        """`earlier` is the same user at another moment, whose work on the speakers' labels is not done again."""
        self.traits: NDArray[np.void] = np.frombuffer(records, TRAITS)
        """The stored record of each passage, by field: `traits["by_user"]`."""
        self.day: NDArray[np.float64] = self.traits["day"].copy()
        """When it was said, in days since 1970; NaN if undated."""
        self.length: NDArray[np.float32] = self.traits["length"].astype(np.float32)
        """How many terms it has."""
        self.tokens: NDArray[np.float32] = self.traits["tokens"].astype(np.float32)
        """What its text costs a reader."""
        self.kind: NDArray[np.uint8] = self.traits["kind"].copy()
        """Its `Kind`."""
        self.opens: Mask = self.traits["opens"].copy()
        """Whether it is the first passage of its message."""
        self._links = np.frombuffer(links, LINK)
        self._cues: NDArray[np.uint16] = self.traits["cues"].copy()
        self._labels: Labels = Labels() if earlier is None else earlier._labels
        self.lasting: dict[Hashable, Any] = {} if earlier is None else earlier.lasting
        """A place for what a later Add cannot change. It is shared by all searches until a passage is removed."""
        self._earlier_speakers = None if earlier is None else vars(earlier).get("_speakers")

    def __len__(self) -> int:
        """How many passages there are."""
        return len(self.traits)

    def has(self, cue: Cue) -> Mask:
        """Whether it has the cue."""
        return (self._cues & int(cue)).astype(bool)

    @cached_property
    def local_day(self) -> NDArray[np.float64]:
        """Like `day`, by its speaker's own clock."""
        local: NDArray[np.float64] = self.day + self.traits["utc_offset"] / (24 * 60)
        return local

    def quotation_of(self, number: int) -> Quotation | None:
        """The quoted or forwarded words that a passage begins inside, for `annotate_dates`."""
        kind, day = self.traits["quoting"][number], float(self.traits["quoted_day"][number])
        return (
            Quotation(0, 0, Quoting(kind), None if day != day else moment(int(day) * DAY_MS).date()) if kind else None
        )

    @cached_property
    def resumes(self) -> Mask:
        """Whether it opens a message that goes on from one which was cut off."""
        resumes: Mask = self.opens & self.traits["continues"] & (self.previous != NO_PASSAGE)
        return resumes

    @cached_property
    def document(self) -> Numbers:
        """Like `message`, but the pieces of a message that was cut all have the number of the first."""
        first = np.arange(int(self.opens.sum()))
        for number in np.flatnonzero(self.resumes).tolist():
            first[self.message[number]] = first[self.message[self.previous[number]]]
        return first[self.message]

    @cached_property
    def opens_text(self) -> Mask:
        """Whether it is the first text of its message, which may follow an image."""
        said = np.flatnonzero(~np.isin(self.kind, (Kind.IMAGE, Kind.NOTE)))
        opens = np.zeros(len(self), bool)
        opens[said[np.diff(self.message[said], prepend=-1) > 0]] = True
        return opens

    @cached_property
    def session(self) -> Numbers:
        """Sessions are numbered from 0, in the order in which they began."""
        sessions = self.traits["session"]
        changes = np.ones(len(self), bool)
        changes[1:] = sessions[1:] != sessions[:-1]
        _, first, session = np.unique(sessions[changes], return_index=True, return_inverse=True)
        numbers: Numbers = _places(first)[session][np.cumsum(changes) - 1]
        return numbers

    @cached_property
    def message(self) -> Numbers:
        """Messages are numbered from 0, in arrival order. A note counts as part of the last of its sources."""
        return np.cumsum(self.opens) - 1

    def passages_of(self, message: int) -> Numbers:
        """The passages of one message, with its images and notes."""
        return np.arange(*self.message.searchsorted([message, message + 1]))

    @cached_property
    def links(self) -> Links:
        """Three arrays of one length: `notes` (passages), `messages` that each rests on, and if it `replaces` that."""
        notes, stored = np.flatnonzero(self.kind == Kind.NOTE), self._links[self._links["kind"] <= REPLACES]
        messages = np.zeros(0, np.intp)
        if len(stored):
            ids = self.traits["message_id"][self.opens]
            order = np.argsort(ids)
            messages = order[ids.searchsorted(stored["target"], sorter=order).clip(max=len(ids) - 1)]
            found = ids[messages] == stored["target"]  # a blank message has no passage
            stored, messages = stored[found], messages[found]
        messages = np.concatenate([self.message[notes], messages])
        replaces = np.concatenate([np.zeros(len(notes), bool), stored["kind"] == REPLACES])
        order = np.argsort(messages, kind="stable")
        return Links(np.concatenate([notes, stored["passage"]])[order], messages[order], replaces[order])

    def notes_of_kind(self, kind: str) -> Mask:
        """Whether it is part of a note with that `Note.kind`."""
        found = (self._links["kind"] == OF_KIND) & (self._links["target"] == hashed(kind) % 2**64)
        return np.isin(np.arange(len(self)), self._links["passage"][found])

    @cached_property
    def successors(self) -> dict[int, list[int]]:
        """For a passage of a superseded note, the passages of the notes that end its chains."""
        notes, later = (self._links[self._links["kind"] == it] for it in (IS_NOTE, SUPERSEDES))
        following: dict[int, list[int]] = {}
        for number, id in zip(later["passage"].tolist(), later["target"].tolist(), strict=True):
            following.setdefault(id, []).append(number)
        last: dict[int, list[int]] = {}
        for number, id in zip(notes["passage"][::-1].tolist(), notes["target"][::-1].tolist(), strict=True):
            if id in following:
                last[number] = sorted({end for it in following[id] for end in last.get(it, [it])})
        return last

    @cached_property
    def source_of(self) -> dict[int, int]:
        """For a passage of a note on text, the passage of its message that has most of its words."""
        found = self._links[self._links["kind"] == NEAREST]
        return {number: number - back for number, back, _ in found.tolist()}

    @cached_property
    def forgotten(self) -> list[tuple[int, int, int]]:
        """The passage, start and end of each text that stays hidden though its request to forget was erased."""
        marked = self._links[self._links["kind"] == FORGOTTEN]
        return [(number, *divmod(target, 2**32)) for number, target, _ in marked.tolist()]

    @cached_property
    def order(self) -> Numbers:
        """Each passage's place in the order in which they were said: by the clock, or else by arrival.

        An undated one follows the latest that had arrived before it.
        """
        day = np.where(np.isnan(self.day), np.fmax.accumulate(self.day), self.day)
        return _places(np.where(np.isnan(day), -np.inf, day))

    @cached_property
    def latest(self) -> int | None:
        """The passage with the latest time, if any has one."""
        return None if np.isnan(self.day).all() else int(np.nanargmax(self.day))

    @cached_property
    def by_assistant(self) -> Mask:
        """Whether a model said it. A person who is sent in the role `assistant` has a name for a label."""
        return self.traits["by_assistant"].copy()

    @cached_property
    def person(self) -> Numbers:
        """Like `speaker`, but a model's or a tool's passage has the person who spoke last in its session, or -1."""
        order = np.argsort(self.position)
        is_person = ~(self.by_assistant | self.is_tool)[order]
        last = order[np.maximum.accumulate(np.where(is_person, np.arange(len(self)), 0))][self.position]
        is_known = (self.session[last] == self.session) & ~(self.by_assistant | self.is_tool)[last]
        return np.where(is_known, self.speaker[last], -1)

    @cached_property
    def position(self) -> Numbers:
        """Each passage's place when sessions are laid end to end, however their Adds were interleaved."""
        return _places(self.session)

    @cached_property
    def previous(self) -> Numbers:
        """The passage before each in its session, or NO_PASSAGE. A note on text does not come between two turns."""
        (said,) = (~self._is_aside).nonzero()
        order = said[np.argsort(self.session[said], kind="stable")]
        previous = np.full(len(self), NO_PASSAGE)
        previous[order[1:]] = np.where(np.diff(self.session[order]) == 0, order[:-1], NO_PASSAGE)
        (notes,) = self._is_aside.nonzero()
        previous[notes] = said[said.searchsorted(notes) - 1]
        return previous

    @cached_property
    def next(self) -> Numbers:
        """The passage after each in its session, or NO_PASSAGE."""
        following = np.full(len(self), NO_PASSAGE)
        has_previous = np.flatnonzero((self.previous != NO_PASSAGE) & ~self._is_aside)
        following[self.previous[has_previous]] = has_previous
        following[self._is_aside] = following[self.previous[self._is_aside]]
        return following

    @cached_property
    def _is_aside(self) -> Mask:
        """Whether it is a note that follows the text of its message."""
        has_text = self.kind[np.flatnonzero(self.opens)[self.message]] != Kind.NOTE
        return np.asarray((self.kind == Kind.NOTE) & ~self.beside_image & has_text)

    @cached_property
    def speakers(self) -> list[str]:
        """Each distinct speaker's label or role."""
        return [name.decode(errors="ignore") for name in self._speakers[0]]

    @property
    def speaker(self) -> Numbers:
        """Each passage's index in `speakers`."""
        return self._speakers[1]

    @cached_property
    def _speakers(self) -> tuple[NDArray[np.bytes_], Numbers]:
        """Sorting them all takes longer than any signal, and an Add seldom brings a new one."""
        labels, earlier, self._earlier_speakers = self.traits["speaker"], self._earlier_speakers, None
        if earlier and len(earlier[1]) <= len(labels) and np.isin(new := labels[len(earlier[1]) :], earlier[0]).all():
            return earlier[0], np.concatenate([earlier[1], earlier[0].searchsorted(new)])
        return np.unique(labels, return_inverse=True)

    def spoken_by(self, terms: Set[str]) -> Mask | None:
        """The passages of the speakers whom these terms name, or None if they name nobody."""
        self._labels.catch_up(self.traits["speaker"])
        if not (found := self._labels.named_by(terms)):
            return None
        names, speaker = self._speakers
        is_named = np.isin(names, found)
        return is_named[speaker] if is_named.any() else None

    @cached_property
    def answers(self) -> Mask:
        """Whether it is a reply so short that it means little without the turn before it."""
        before, speaker = self.previous, self.speaker
        is_reply = (
            (before != NO_PASSAGE) & self.opens & ~self.resumes & (speaker != speaker[before]) & ~self.is_tool[before]
        )
        longest = np.where(self.has(Cue.ASKS)[before], SHORT_REPLY_TOKENS, BARE_REPLY_TOKENS)
        answers: Mask = is_reply & (self.kind == Kind.PROSE) & (self.tokens <= longest)
        return answers

    @cached_property
    def wording(self) -> Numbers:
        """A number, below the count of passages, that is equal for those in which one speaker says the very same."""
        said = self.traits["wording"]
        # "Yes." to another question is another statement.
        return np.unique(np.where(self.answers, said ^ (said[self.previous] >> 1), said), return_inverse=True)[1]

    @cached_property
    def is_tool(self) -> Mask:
        """Whether it is a tool's call or result."""
        return np.isin(self.kind, (Kind.TOOL_USE, Kind.TOOL_RESULT))

    @cached_property
    def in_trajectory(self) -> Mask:
        """Whether its session is an agent's work on a task, which shows in its use of tools."""
        return np.bincount(self.session, self.is_tool)[self.session] > 0

    @cached_property
    def has_trajectories(self) -> bool:
        """Whether any session is one."""
        return bool(self.is_tool.any())

    @cached_property
    def edits(self) -> Mask:
        """Whether it is part of a step in which an agent changes a file."""
        return self.has(Cue.EDITS)

    def task_of(self, numbers: Numbers) -> Numbers:
        """The passage that states each one's task."""
        return self.task[numbers]

    @cached_property
    def openers(self) -> Numbers:
        """For each session, the first thing that a user said in it, or else its first passage."""
        openers = np.flatnonzero(self.previous == NO_PASSAGE)
        spoken = np.flatnonzero(self.traits["by_user"] & (self.kind == Kind.PROSE))
        sessions, first = np.unique(self.session[spoken], return_index=True)
        openers[sessions] = spoken[first]
        return openers

    @cached_property
    def task(self) -> Numbers:
        """The passage that states its task. After an edit, the user's next request of some length opens another."""
        order = np.lexsort((self.order, self.session))  # Its steps may have been imported after its talk.
        asks = self.traits["by_user"] & (self.kind == Kind.PROSE) & self.opens & ~self.resumes & self.in_trajectory
        asks &= (self.length >= NEW_TASK_TERMS) & (self.kind[self.previous] != Kind.TOOL_USE)
        task = self.openers[self.session]
        (places,) = (asks | (task == np.arange(len(self))))[order].nonzero()
        edited, heads = np.cumsum(self.edits[order])[places], order[places]
        places = places[(np.diff(edited, prepend=0) > 0) | (task[heads] == heads)]
        latest = order[places[(places.searchsorted(np.arange(len(self)), "right") - 1).clip(0)]]
        task[order] = np.where(self.session[latest] == self.session[order], latest, task[order])
        return task

    @cached_property
    def closes(self) -> Mask:
        """Whether it is part of the last thing that an agent said in its task."""
        said = np.flatnonzero(self.by_assistant & (self.kind == Kind.PROSE) & self.in_trajectory & (self.length > 0))
        last = np.full(len(self), -1)
        np.maximum.at(last, self.task[said], self.document[said])
        closes = np.zeros(len(self), bool)
        closes[said] = self.document[said] == last[self.task[said]]
        return closes

    @cached_property
    def states_task(self) -> Mask:
        """Whether it is part of the message that states its task."""
        return np.asarray(self.document == self.document[self.task])

    @cached_property
    def tells_task(self) -> Mask:
        """Whether it is part of what a task comes to: its statement, its edits and its closing words."""
        return self.states_task | self.edits | self.closes

    @cached_property
    def has_images(self) -> bool:
        """Whether any passage is an image."""
        return bool((self.kind == Kind.IMAGE).any())

    @cached_property
    def beside_image(self) -> Mask:
        """Whether its message holds an image."""
        return np.bincount(self.message, self.kind == Kind.IMAGE)[self.message] > 0
