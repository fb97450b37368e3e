"""Asks the filters, and gives the later steps a ranking and a memory from which the withheld text is gone.

No later unit has to know of filters, and none can get round one.
"""

import copy
import logging
import operator
import re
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
from minutebook_indexing.data.only import Only
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Asked, Omission, Ranking, Together, Withheld
from minutebook_indexing.errors import MemoryUnavailable, ModelUnavailable, failure_of
from minutebook_indexing.protocols import Filter
from minutebook_indexing.search.rank import add_share
from minutebook_indexing.search.scales import DISTRUSTED
from minutebook_indexing.text.terms import terms

logger = logging.getLogger(__name__)

GAP = "[…]"
EXPLAINED = 100
Part = tuple[str, int | None]
"""Some text of a passage, and where it starts if only one occurrence is meant."""


class Shown(NamedTuple):
    """What the later steps of a search pass on."""

    query: Query
    ranking: Ranking
    memory: Memory
    screen: "Screen"
    reasons: Mapping[int, tuple[str, str]]
    """For a passage that is shown together with others, the filter that asked for it and why."""
    asked: Sequence[Asked] = ()


def withhold(query: Query, memory: Memory, ranking: Ranking, filters: Mapping[str, Filter], only: Only | None) -> Shown:
    return Screen(query, memory, ranking, filters, only).apply()


class _Verdict(NamedTuple):
    """A `Withheld` that has been checked."""

    place: str
    reason: str
    passages: tuple[int, ...]
    text: str
    start: int | None
    instead: tuple[int, ...]
    notes: tuple[int, ...]
    """Those that rest on the passages' messages."""


class Screen:
    """The filters of one search. What they have once withheld stays so, while what goes together is asked anew."""

    def __init__(
        self, query: Query, memory: Memory, ranking: Ranking, filters: Mapping[str, Filter], only: Only | None
    ) -> None:
        self._filters, self._query = filters, query
        self.memory, self.ranking = memory, ranking
        """With nothing taken out. When a rewriter has lifted this ranking, `apply` asks the filters again."""
        self._asked_with = ranking.scores
        self._outside = np.flatnonzero(only.outside(memory.columns) if only else ())
        self._verdicts: dict[_Verdict, None] = {}
        self._together: dict[int, tuple[int, ...]] = {}
        self._reasons: dict[int, tuple[str, str]] = {}

    def apply(self) -> Shown:
        ranking = self.ranking
        if len(self._outside):  # Filters read the best passages, which must be those that may be shown.
            ranking = replace(ranking, scores=ranking.scores.copy())
            ranking.scores[self._outside] = min(ranking.scores.min(), DISTRUSTED) - 1
        self._together, self._reasons = {}, {}
        self._asked_with = ranking.scores
        for name, unit in self._filters.items():
            if not getattr(unit, "only_groups", False):
                self._verdicts.update(dict.fromkeys(self._ask(f"filters.{name}", unit, ranking.scores)))
        if not (self._verdicts or len(self._outside)):
            return Shown(self._query, replace(ranking, together=self._together), self.memory, self, self._reasons)

        shown = Ranking(ranking.scores.copy(), dict(ranking.shares), self._together)
        hidden, parts = np.zeros(len(ranking.scores), bool), defaultdict(set)
        gone: list[int] = []
        for place, verdicts in groupby(self._verdicts, lambda verdict: verdict.place):
            raised = shown.scores.copy()
            for _, _, passages, text, start, instead, notes in verdicts:
                gone += notes if text else passages + notes
                for number in passages if text else ():
                    parts[number].add((text, start))
                for number in instead:
                    raised[number] = max(raised[other] for other in (number, *passages, *notes))
            if (gains := raised - shown.scores).any():
                add_share(shown, place, 1, gains)
        hidden[gone] = hidden[self._outside] = True
        losses = np.zeros_like(shown.scores)
        for (number, texts), passage in zip(parts.items(), self.memory.passages(list(parts)), strict=True):
            left = _without(passage.text, texts)
            hidden[number] |= not (all(_places(passage.text, part) for part in texts) and left.strip(f"{GAP} \n"))
            # What is left must not rank for words that are gone.
            had, has = (len(self._query.question_terms.intersection(terms(it))) for it in (passage.text, left))
            losses[number] = min(ranking.scores[number], 0) - ranking.scores[number]
            losses[number] *= max((had - has) / (had + 1), 1 - len(left) / max(len(passage.text), 1))
        losses[[number for verdict in self._verdicts for number in verdict.instead]] = 0
        if losses.any():
            add_share(shown, "filters", 1, losses)
        shown.scores[hidden] = -np.inf
        return Shown(self._query, shown, cast(Memory, _Screened(self.memory, hidden, parts)), self, self._reasons)

    def group(self) -> None:
        """Asks the filters that hide nothing, once the rewriters are done. It adds to the last `Shown`."""
        for name, unit in self._filters.items():
            if getattr(unit, "only_groups", False) and self._ask(f"filters.{name}", unit, self._asked_with):
                raise ModelUnavailable(f"filters.{name} withheld something, though it sets only_groups")

    def omissions(self) -> list[Omission]:
        """The best of what was withheld, by the scores that it had."""
        scores, rows = self.ranking.scores, dict[tuple[str, int, str], str]()
        for place, reason, passages, text, _, _, notes in self._verdicts:
            rows |= {(place, number, ""): f"its source is withheld: {reason}" for number in notes}
            rows |= {(place, number, text): reason for number in passages}
        outside = set(self._outside.tolist())
        top = sorted((row for row in rows if row[1] not in outside), key=lambda row: -scores[row[1]])[:EXPLAINED]
        passages_read = self.memory.passages([number for _, number, _ in top])
        return [
            Omission(place.removeprefix("filters."), rows[place, number, text], passage, float(scores[number]), text)
            for (place, number, text), passage in zip(top, passages_read, strict=True)
        ]

    def _ask(self, place: str, unit: Filter, scores: Scores) -> list[_Verdict]:
        frozen = scores.view()
        frozen.flags.writeable = False
        try:
            verdicts = []
            for said in unit.withhold(self._query, seen_by(place, self.memory), frozen):
                if isinstance(said, Together):
                    self._join(_numbers(said.passages, len(scores)), (place.removeprefix("filters."), str(said.reason)))
                elif (verdict := _checked(place, said, self.memory.columns)).passages:
                    verdicts.append(verdict)
            return verdicts
        except (ModelUnavailable, MemoryUnavailable):
            raise
        except Exception as error:
            logger.error("a filter failed", exc_info=True, extra={"unit": place})
            raise ModelUnavailable(f"{failure_of(place, unit, error)}, so nothing can be shown") from None

    def _join(self, numbers: tuple[int, ...], why: tuple[str, str]) -> None:
        """Not transitive, or one item could swallow the memory."""
        for number in numbers:
            self._together[number] = tuple(sorted({*numbers, *self._together.get(number, ())}))
            self._reasons.setdefault(number, why)


def _checked(place: str, withheld: Withheld, columns: Columns) -> _Verdict:
    go, stay = _numbers(withheld.passages, len(columns)), _numbers(withheld.instead, len(columns))
    if not isinstance(withheld.text, str):
        raise TypeError("text must be a string")
    notes: set[int] = set()
    if len((links := columns.links).notes):
        passages = np.array(go, np.intp)
        messages = np.unique(columns.message[passages[columns.kind[passages] != Kind.NOTE]])
        for first, end in links.messages.searchsorted([messages, messages + 1]).T.tolist():
            notes.update(links.notes[first:end].tolist())
    start = None if withheld.start is None else operator.index(withheld.start)
    return _Verdict(place, str(withheld.reason), go, withheld.text, start, stay, tuple(sorted(notes.difference(stay))))


def _numbers(given: Sequence[int] | Numbers, count: int) -> tuple[int, ...]:
    numbers = given.tolist() if isinstance(given, np.ndarray) else list(given)
    # As numbers, a mask would name the first two passages.
    if len(numbers) == count and all(isinstance(it, bool | np.bool_) for it in numbers):
        return tuple(np.flatnonzero(numbers).tolist())
    if not all(not isinstance(it, bool) and 0 <= operator.index(it) < count for it in numbers):
        raise IndexError("these are not the numbers of passages")
    return tuple(map(int, numbers))


def _places(text: str, part: Part) -> list[int]:
    words, start = part
    if start is not None:
        return [start] if start >= 0 and text.startswith(words, start) else []
    return [found.start() for found in re.finditer(f"(?={re.escape(words)})", text)]


def _without(text: str, parts: set[Part]) -> str:
    """Parts may overlap, so each is looked for in the whole. Those with only spaces between them leave one gap."""
    left, end = list[str](), 0
    for start, stop in sorted((at, at + len(part[0])) for part in parts for at in _places(text, part)):
        if not left or text[end:start].strip():
            left += [text[end:start], GAP]
        end = max(end, stop)
    return "".join([*left, text[end:]])


class _Screened(View):
    def __init__(self, memory: Memory, hidden: Mask, parts: Mapping[int, set[Part]]) -> None:
        super().__init__(memory)
        self._hidden, self._parts = hidden, parts
        if parts:  # A passage with a gap no longer says what its whole copies say.
            wording, fresh = self.columns.wording.copy(), dict[tuple[int, frozenset[Part]], int]()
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
