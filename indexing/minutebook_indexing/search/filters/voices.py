"""Whose words a request to forget may reach: its speaker's own, and what a model said to them."""

from typing import NamedTuple

import numpy as np

from minutebook_indexing.data.arrays import Mask
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.text.speakers import ROLES, is_no_person, names_in


class Voice(NamedTuple):
    own: Mask
    to_them: Mask
    """What a model or a tool said to them, or to nobody in particular."""
    others: Mask
    """What the other people of a group said."""


class Voices:
    """A name or a chat program's label that shares no session with another, such as "[Home]", is the user's own."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._known = memory, dict[int, Voice]()
        columns = memory.columns
        names = columns.speakers
        self._is_said = ~(columns.by_assistant | columns.is_tool)
        is_name = np.array([name.lower() not in ROLES and not is_no_person(name) for name in names])
        (labelled,) = (self._is_said & is_name[columns.speaker]).nonzero()
        pairs = columns.session[labelled] * len(names) + columns.speaker[labelled]
        pairs, firsts = np.unique(pairs, return_index=True)
        (sessions, speakers), labelled = np.divmod(pairs, len(names)), np.sort(labelled[firsts])
        self._in_company = np.isin(np.arange(len(names)), speakers[np.bincount(sessions)[sessions] > 1])
        alone, first = np.unique(columns.speaker[labelled], return_index=True)
        alone, first = alone[~self._in_company[alone]], labelled[first[~self._in_company[alone]]]
        each = zip(alone.tolist(), memory.passages(first.tolist()), strict=True)
        self._tags = [speaker for speaker, it in each if not it.text.lstrip().startswith(it.speaker + ":")]
        self._user = [speaker for speaker, name in enumerate(names) if name.lower() == "user"]

    def of(self, number: int) -> Voice:
        """That of a passage's speaker."""
        speaker = int(self._memory.columns.speaker[number])
        return self._known.get(speaker) or self._known.setdefault(speaker, self._voice(speaker))

    def _voice(self, speaker: int) -> Voice:
        columns = self._memory.columns
        same = [speaker, *(self._tags if speaker in self._user else self._user * (speaker in self._tags))]
        own, is_addressed = np.isin(columns.speaker, same), np.isin(columns.person, [*same, -1])
        for name in names_in(columns.speakers[speaker])[:1]:
            holders = [it.passages for it in self._memory.postings(name).values()]
            is_addressed |= np.bincount(np.concatenate([*holders, []]).astype(int), None, len(columns)) == len(name)
        others = self._is_said & ~own & (self._in_company[columns.speaker] | (speaker not in self._user))
        return Voice(own & ~columns.is_tool, ~self._is_said & is_addressed, others)
