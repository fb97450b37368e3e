"""Asks the filters, and gives the later steps a ranking and a memory from which the withheld text is gone.

No later unit has to know of filters, and none can get round one.
"""

import copy
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import NamedTuple, cast

import numpy as np

from minutebook_indexing.data.arrays import Mask, Numbers, Scores
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import Memory, View, seen_by
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Omission, Ranking, Withheld
from minutebook_indexing.errors import MemoryUnavailable, ModelUnavailable
from minutebook_indexing.protocols import Filter
from minutebook_indexing.search.rank import add_share

logger = logging.getLogger(__name__)

GAP = "[…]"
EXPLAINED = 100


class Shown(NamedTuple):
    ranking: Ranking
    memory: Memory


class _Verdict(NamedTuple):
    """A `Withheld` that has been checked."""

    place: str
    reason: str
    passages: tuple[int, ...]
    text: str
    instead: tuple[int, ...]
    notes: tuple[int, ...]
    """Those that rest on the passages' messages."""


class Screen:
    """The filters of one search. What they have once withheld stays so."""

    def __init__(self, filters: Mapping[str, Filter], query: Query, memory: Memory) -> None:
        self._filters, self._query, self._memory = filters, query, memory
        self._verdicts: dict[_Verdict, None] = {}

    def apply(self, ranking: Ranking) -> Shown:
        for name, unit in self._filters.items():
            self._verdicts.update(dict.fromkeys(self._ask(f"filters.{name}", unit, ranking.scores)))
        if not self._verdicts:
            return Shown(ranking, self._memory)

        shown = Ranking(ranking.scores.copy(), dict(ranking.shares))
        hidden, parts = np.zeros(len(ranking.scores), bool), defaultdict(set)
        for place, verdicts in groupby(self._verdicts, lambda verdict: verdict.place):
            raised = shown.scores.copy()
            for _, _, passages, text, instead, notes in verdicts:
                hidden[list(notes if text else passages + notes)] = True
                for number in passages if text else ():
                    parts[number].add(text)
                if instead:
                    raised[list(instead)] = raised[list(instead)].clip(raised[list(passages + notes)].max())
            if (gains := raised - shown.scores).any():
                add_share(shown, place, 1, gains)
        for (number, texts), passage in zip(parts.items(), self._memory.passages(list(parts)), strict=True):
            is_left = all(text in passage.text for text in texts) and _without(passage.text, texts).strip(f"{GAP} \n")
            hidden[number] |= not is_left
        shown.scores[hidden] = -np.inf
        return Shown(shown, cast(Memory, _Screened(self._memory, hidden, parts)))

    def omissions(self, scores: Scores) -> list[Omission]:
        """The best of what was withheld, by the scores that it had."""
        rows: dict[tuple[str, int, str], str] = {}
        for place, reason, passages, text, _, notes in self._verdicts:
            rows |= {(place, number, ""): f"its source is withheld: {reason}" for number in notes}
            rows |= {(place, number, text): reason for number in passages}
        top = sorted(rows, key=lambda row: -scores[row[1]])[:EXPLAINED]
        passages_read = self._memory.passages([number for _, number, _ in top])
        return [
            Omission(place.removeprefix("filters."), rows[place, number, text], passage, float(scores[number]), text)
            for (place, number, text), passage in zip(top, passages_read, strict=True)
        ]

    def _ask(self, place: str, unit: Filter, scores: Scores) -> list[_Verdict]:
        frozen = scores.view()
        frozen.flags.writeable = False
        try:
            said = unit.withhold(self._query, seen_by(place, self._memory), frozen)
            return [verdict for one in said if (verdict := _checked(place, one, self._memory.columns)).passages]
        except (ModelUnavailable, MemoryUnavailable):
            raise
        except Exception as error:
            logger.error("a filter failed", exc_info=True, extra={"unit": place})
            raise ModelUnavailable(f"{place} failed ({type(error).__name__}), so nothing can be shown") from None


def _checked(place: str, withheld: Withheld, columns: Columns) -> _Verdict:
    passages, instead = (_numbers(given, len(columns)) for given in (withheld.passages, withheld.instead))
    if not isinstance(withheld.text, str):
        raise TypeError("text must be a string")
    notes: set[int] = set()
    if len((links := columns.links).notes):
        messages = np.unique(columns.message[passages[columns.kind[passages] != Kind.NOTE]])
        for start, end in links.messages.searchsorted([messages, messages + 1]).T.tolist():
            notes.update(links.notes[start:end].tolist())
    stay, go = tuple(instead.tolist()), tuple(passages.tolist())
    return _Verdict(place, str(withheld.reason), go, withheld.text, stay, tuple(sorted(notes.difference(stay))))


def _numbers(given: Sequence[int] | Numbers, count: int) -> Numbers:
    numbers = np.array(list(given))
    if numbers.dtype == bool and numbers.shape == (count,):  # as numbers, a mask would name the first two passages
        return np.flatnonzero(numbers)
    if len(numbers) and not (
        numbers.dtype.kind in "iu" and numbers.ndim == 1 and 0 <= numbers.min() <= numbers.max() < count
    ):
        raise IndexError("these are not the numbers of passages")
    return numbers.astype(np.intp)


def _without(text: str, parts: set[str]) -> str:
    """Parts may overlap, so each is looked for in the whole."""
    gone = np.zeros(len(text), bool)
    for part in parts:
        start = -1
        while (start := text.find(part, start + 1)) >= 0:
            gone[start : start + len(part)] = True
    runs = groupby(zip(text, gone.tolist(), strict=True), lambda pair: pair[1])
    return "".join(GAP if is_gone else "".join(character for character, _ in run) for is_gone, run in runs)


class _Screened(View):
    def __init__(self, memory: Memory, hidden: Mask, parts: Mapping[int, set[str]]) -> None:
        super().__init__(memory)
        self._hidden, self._parts = hidden, parts
        if parts:  # A passage with a gap no longer says what its whole copies say.
            wording, fresh = self.columns.wording.copy(), dict[tuple[int, frozenset[str]], int]()
            for number, texts in parts.items():
                wording[number] = fresh.setdefault((wording[number], frozenset(texts)), len(wording) + len(fresh))
            self.columns = copy.copy(self.columns)
            self.columns.wording = np.unique(wording, return_inverse=True)[1]

    def passages(self, numbers: Sequence[int]) -> list[Passage]:
        found = [self._screened(*both) for both in zip(numbers, self._memory.passages(numbers), strict=True)]
        left = cache(self._left_of)
        for index, (number, passage) in enumerate(zip(numbers, found, strict=True)):
            # Context is quoted from anywhere in the message, so only what may still be read there may be quoted.
            if (passage.context or passage.lead) and (text := left(int(self.columns.document[number]))) is not None:
                context = tuple(quote for quote in passage.context if _unspaced(quote) in text)
                found[index] = replace(passage, context=context, lead=passage.lead * (_unspaced(passage.lead) in text))
        return found

    def _screened(self, number: int, passage: Passage) -> Passage:
        if self._hidden[number]:
            return Passage(passage.id, passage.session_id, "", None, "")
        if not (parts := self._parts.get(number)):
            return passage
        text = _without(passage.text, parts)
        lost_its_label = passage.speaker in passage.text and passage.speaker not in text
        return replace(passage, text=text, speaker=GAP if lost_its_label else passage.speaker)

    def _left_of(self, document: int) -> str | None:
        """What remains of a message, without its spaces; None if that is all of it."""
        numbers = np.flatnonzero(self.columns.document == document).tolist()
        if not self._hidden[numbers].any() and self._parts.keys().isdisjoint(numbers):
            return None
        each = zip(numbers, self._memory.passages(numbers), strict=True)
        return "".join(_unspaced(self._screened(number, passage).text) or GAP for number, passage in each)


def _unspaced(text: str) -> str:
    return "".join(text.split())
