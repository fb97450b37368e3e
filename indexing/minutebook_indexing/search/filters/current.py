"""What is true now, or was on the day asked about: a value that was plainly replaced is withheld."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count, groupby
from weakref import WeakKeyDictionary

import numpy as np

from minutebook_indexing import (
    DISTRUSTED,
    NO_PASSAGE,
    Columns,
    Memory,
    Passage,
    Query,
    Scores,
    Together,
    Unit,
    Withheld,
    asked_days,
    best,
    sentence_spans,
    statements,
)
from minutebook_indexing.search.filters.parts import reply_to, taken_out
from minutebook_indexing.search.filters.succession import Said, Succession, succession
from minutebook_indexing.search.filters.tense import Tense, tense_of

DEPTH = 400
"""Of the passages whose slot has several values, this many of the best are read. The rest are not shown."""
LATEST = 8
"""So many of the latest statements of a slot are read with those, however low they rank."""
TOGETHER = 6
"""The most values that share an item."""
ECHO_CHARS = 2
"""A single digit in a reply may be anything."""
KEPT_PASSAGES = 10_000
"""Of all users together. When so many have been read, all are dropped."""

_read: WeakKeyDictionary[Columns, dict[int, list[tuple[int, Said]]]] = WeakKeyDictionary()
"""Each passage's statements with their slots. They go with the columns, at the user's next Add or their deletion."""
_readings = count(1)


class Current(Unit):
    """Withholds a value that a later statement replaces. Where that is unsure, or history is asked for, shows both."""

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> Iterator[Withheld | Together]:
        if not len(memory.columns.contested.passages):
            return
        question = _Question(query, memory.columns)
        gone: defaultdict[int, list[tuple[tuple[int, int], list[int]]]] = defaultdict(list)
        passages, answered = dict[int, Passage](), dict[Said, Said]()
        for stated in _slots(memory, scores, question.days):
            found = succession([it for it in stated if scores[it.number] > DISTRUSTED])
            stale, shown = question.judge(found)
            is_asked = question.touches(stated[0])
            for said, successor in stale.items():
                span = said.statement.start, said.statement.end
                gone[said.number].append((span, [successor.number] * (is_asked or _is_mostly(said))))
                passages[said.number] = said.passage
            if is_asked:
                answered |= stale
            if is_asked and len(numbers := list(dict.fromkeys(it.number for it in shown))) > 1:
                yield Together(numbers[-TOGETHER:])
        for number, passage, span, successor in _echoes(memory, answered):
            if not any(start < span[1] and span[0] < end for (start, end), _ in gone[number]):
                gone[number].append((span, [successor.number]))
                passages[number] = passage
        reason = "it did not hold on the date asked about" if question.days else "a later statement replaces it"
        for number, each in gone.items():
            instead = [other for _, successors in each for other in successors if other != number]
            yield from taken_out(number, passages[number], (span for span, _ in each), reason, instead)


class _Question:
    def __init__(self, query: Query, columns: Columns) -> None:
        self._query = query
        self.days = asked_days(query, columns) if columns.latest is not None else []
        if (
            len(self.days) > 1 and columns.latest is not None and self._tense == Tense.PAST
        ):  # "on 12 May" is no later one
            self.days = [it for it in self.days if it[0] <= columns.local_day[columns.latest]] or self.days

    @cached_property
    def _tense(self) -> Tense:
        return tense_of(self._query.question)

    def touches(self, said: Said) -> bool:
        return not self._query.question_terms.isdisjoint([*said.statement.key.split(), *said.value])

    def judge(self, found: Succession) -> tuple[dict[Said, Said], list[Said]]:
        """What to withhold, each with what to show instead; and what to show together, oldest first."""
        if not found.replaced:
            return {}, found.rivals
        history = sorted({*found.replaced, *found.replaced.values(), *found.rivals}, key=lambda it: it.order)
        current = {old: found.last(old) for old in found.replaced}
        asked = self._query.question_terms
        names_old = any(
            old.value != new.value and old.value <= asked and not old.value.issubset(old.statement.key.split())
            for old, new in current.items()
        )
        if self._tense == Tense.HISTORY or names_old:
            return {}, history
        if self.days:
            held = [it for it in history if self._held(it, found.replaced.get(it))]
            others = [it for it in history if it not in held and not math.isnan(it.begins)]
            return (dict.fromkeys(others, held[-1]), held) if held else ({}, history)
        latest = history[-1].statement
        has_its_verb = not latest.timeless and not asked.isdisjoint(latest.key.partition("|")[2].split())
        if self._tense in (Tense.PAST, Tense.PERFECT) or (self._tense == Tense.PASSIVE and has_its_verb):
            return {}, history
        return current, found.rivals

    def _held(self, said: Said, successor: Said | None) -> bool:
        ends = np.inf if successor is None else successor.begins
        return any(said.begins <= last and ends >= first for first, last in self.days)


def _echoes(memory: Memory, stale: dict[Said, Said]) -> Iterator[tuple[int, Passage, tuple[int, int], Said]]:
    """The sentences in which an assistant's reply repeats a stale value, each with what replaced that."""
    pairs = [(old, reply) for old in stale if not old.by_assistant for reply in reply_to(old.number, memory.columns)]
    for (old, number), passage in zip(pairs, memory.passages([number for _, number in pairs]), strict=True):
        new = stale[old]
        if len(old.statement.value) >= ECHO_CHARS and not old.value <= new.value:
            repeated = re.compile(rf"(?<![A-Za-z\d]){re.escape(old.statement.value)}(?![A-Za-z\d])")
            for start, end in sentence_spans(passage.text.partition("```")[0]):
                if repeated.search(said := passage.text[start:end]) and new.statement.value not in said:
                    yield number, passage, (start, end), new


def _is_mostly(said: Said) -> bool:
    """Whether its passage ranks where it does for this statement's sake."""
    return said.statement.key.startswith("rule |") or 2 * (said.statement.end - said.statement.start) > len(
        said.passage.text
    )


def _slots(memory: Memory, scores: Scores, days: list[tuple[int, int]]) -> list[list[Said]]:
    """The statements of each slot that a passage near the top states."""
    columns = memory.columns
    passages, slots = columns.contested
    following = columns.next[passages]  # A short reply would bring the passage with it.
    nearness = np.where(columns.answers[following] & (following != NO_PASSAGE), scores[following], -np.inf)
    is_near = np.zeros(len(passages), bool)
    is_near[best(np.maximum(scores[passages], nearness), DEPTH)] = True
    if not is_near.all():
        places = np.flatnonzero(np.isin(slots, slots[is_near]))
        places = places[np.lexsort((columns.order[passages[places]], slots[places]))]
        is_near[places[_is_among_last(slots[places])]] = True
        if days:
            places = places[columns.local_day[passages[places]] < days[-1][1] + 1]
            is_near[places[_is_among_last(slots[places])]] = True
    wanted = list(zip(slots[is_near].tolist(), passages[is_near].tolist(), strict=True))
    read = _statements(memory, {number for _, number in wanted})
    each = (
        [said for _, number in dict.fromkeys(group) for own, said in read[number] if own == slot]
        for slot, group in groupby(wanted, lambda pair: pair[0])
    )
    return [stated for stated in each if len(stated) > 1]


def _is_among_last(slots: np.typing.NDArray[np.intp]) -> np.typing.NDArray[np.bool_]:
    return np.asarray(slots.searchsorted(slots, "right") - np.arange(len(slots)) <= LATEST)


def _statements(memory: Memory, numbers: set[int]) -> dict[int, list[tuple[int, Said]]]:
    columns = memory.columns
    kept = _read.setdefault(columns, {})
    found = {number: kept[number] for number in numbers if number in kept}
    missing = sorted(numbers.difference(found))
    for number, passage in zip(missing, memory.passages(missing), strict=True):
        by_assistant = bool(columns.by_assistant[number])
        before = columns.previous[columns.message.searchsorted(columns.message[number])]
        # An assistant has no facts of its own, and its "you" is whoever it answers.
        owners: dict[int, int | None] = {3: None}
        if not by_assistant:
            owners[1] = int(columns.speaker[number])
        elif len(people := [before] if before != NO_PASSAGE else np.flatnonzero(columns.traits["by_user"])[:1]):
            owners[2] = int(columns.speaker[people[0]])
        place = int(columns.order[number]), int(columns.document[number]), float(np.floor(columns.local_day[number]))
        manner = by_assistant, bool(columns.in_trajectory[number]), bool(before == NO_PASSAGE)
        found[number] = [
            (it.slot, Said(it, number, passage, *place, owners[it.person], *manner))
            for it in passage.remember(statements)
            if it.person in owners
        ]
        kept[number] = found[number]
        if not next(_readings) % KEPT_PASSAGES:
            _read.clear()
    return found
