"""Writes ranked passages out for a reader model, which sees nothing but an item's content."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.messages import Evidence, Shown, StoredImage
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search import group as grouping
from minutebook_indexing.search import scales
from minutebook_indexing.search.group import Group
from minutebook_indexing.search.rank import Ranking
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.dates.calendar import DAY_MS, WEEKDAYS, day_in_words, moment
from minutebook_indexing.text.dates.relative import annotate
from minutebook_indexing.text.speakers import split_label

CANDIDATES_AN_ITEM = 4
"""How far down the ranking to look, for each item asked for."""
MIN_CANDIDATES = 100
TASK_CHARS = 100
SHOWN_REPEATS = 3
IMAGE_MARK = "[image]"
MINUTE_MS = 60_000


class EvidenceStyle(Unit):
    style: Literal["reader", "raw"] = "reader"
    """`reader` dates, labels, annotates and merges passages. `raw` returns each one unaltered and unmerged."""
    max_tokens: PositiveInt = 16_000
    """The budget for a search's results, unless the search gives its own."""
    images: bool = True
    """Whether results hold the images themselves. If not, they hold captions and machine-read text only."""


def write_evidence(
    ranking: Ranking, memory: Memory, style: EvidenceStyle, top_k: int, budget: int, explain: bool
) -> list[Evidence]:
    """The best passages as at most `top_k` items within the budget, best first."""
    columns, depth = memory.columns, max(MIN_CANDIDATES, CANDIDATES_AN_ITEM * top_k)
    if style.style == "raw":
        groups = grouping.singly(scales.best(ranking.scores, depth), columns, top_k, budget)
    else:
        groups = grouping.merged(scales.best_distinct(ranking.scores, columns, depth), columns, top_k, budget)
    writer = _Writer(groups, memory, style)
    items: list[Evidence] = []
    for group, score in zip(groups, ranking.scores[[group.best for group in groups]].tolist(), strict=True):
        best = writer.passages[group.best]
        shares = ranking.explain(group.best) if explain else {}
        while True:
            parts = (writer.body(group.best, best.text),) if style.style == "raw" else writer.item(group)
            stored = {writer.passages[n].id: writer.passages[n].text for n in group.members} if explain else {}
            item = Evidence(best.id, parts, score, best.session_id, best.time, shares, stored)
            if (cost := item.tokens) <= budget:
                budget -= cost
                items.append(item)
                break
            if not group.shrink(budget / cost):  # grouping went by an estimate
                break
    return items


class _Writer:
    """Lays out the items of one search, having fetched all their passages at once."""

    def __init__(self, groups: Sequence[Group], memory: Memory, style: EvidenceStyle) -> None:
        self._style = style
        columns = memory.columns
        best = np.array([group.best for group in groups], np.intp)
        best = best[columns.in_trajectory[best]]
        self._tasks = dict(zip(best.tolist(), columns.task_of(best).tolist(), strict=True))
        numbers = [
            *(member for group in groups for member in group.members),
            *(
                number
                for group in groups
                for again in group.repeats.values()
                for number in sorted(again)[-SHOWN_REPEATS:]
            ),
            *self._tasks.values(),
        ]
        self.passages: Mapping[int, Passage] = dict(zip(numbers, memory.passages(numbers), strict=True))
        traits = columns.traits[numbers]
        relative = traits["cues"] & Cue.RELATIVE_DATE.value != 0
        rows = (columns.message[numbers], columns.position[numbers], traits["continues"], relative)
        self._message, self._position, self._continues, self._relative = (
            dict(zip(numbers, row.tolist(), strict=True)) for row in rows
        )

    def body(self, number: int, text: str) -> Shown:
        passage = self.passages[number]
        if passage.producer:
            source = "Machine-read from the image" if passage.image else "Derived from the conversation"
            return f"[{source} by {passage.producer}] {text}"
        if passage.image:
            return StoredImage(passage.image) if self._style.images else IMAGE_MARK
        return text

    def item(self, group: Group) -> tuple[Shown, ...]:
        pieces = list(self._pieces(group))
        if all(isinstance(piece, str) for piece in pieces):
            return ("".join(map(str, pieces)).strip(),)
        parts: list[Shown] = []
        for is_text, run in groupby(pieces, key=lambda piece: isinstance(piece, str)):
            alike = list(run)
            parts += ["".join(map(str, alike)).strip()] if is_text else alike
        return tuple(part for part in parts if part)

    def _pieces(self, group: Group) -> Iterator[Shown]:
        members = sorted(group.members)
        yield f"[{self._stamp(members[0])}{self._task(group)}]"
        last = None
        for number in members:
            passage = self.passages[number]
            text = passage.text
            if self._relative[number] and passage.time is not None:
                text = annotate(text, moment(passage.time).date())

            touches = last is not None and self._position[number] == self._position[last] + 1
            same_message = last is not None and self._message[number] == self._message[last]
            if touches and self._continues[number]:
                yield text
            else:
                yield "\n" if touches or last is None else "\n…\n"
                if last is not None:
                    yield self._time_since(last, number)
                if not same_message and not _is_labelled(passage):
                    yield f"{passage.speaker}: "
                yield self.body(number, f"…{text}" if self._continues[number] else text)
            if number in group.repeats:
                yield self._repeats(number, group.repeats[number])
            last = number

    def _stamp(self, number: int) -> str:
        """When it was said. Without a time of day, the message's number tells the reader which came later."""
        time = self.passages[number].time
        if time is not None and time % DAY_MS:
            return f"{_day(time // DAY_MS)}, {_clock(time)}"
        place = f"message {self._message[number] + 1}"
        return place if time is None else f"{_day(time // DAY_MS)}, {place}"

    def _time_since(self, last: int, number: int) -> str:
        """The new time, where it differs from that of the line before."""
        before, now = self.passages[last].time, self.passages[number].time
        if now is None:
            return "" if before is None else "[undated] "
        if before is None or before // DAY_MS != now // DAY_MS:
            return f"[{self._stamp(number)}] "
        return "" if before // MINUTE_MS == now // MINUTE_MS else f"[{_clock(now)}] "

    def _task(self, group: Group) -> str:
        task = self._tasks.get(group.best)
        if task is None or task in group.members:
            return ""
        title = split_label(self.passages[task].text)[1].strip().partition("\n")[0].strip()
        return f", task: {title[:TASK_CHARS]}{'…' * (len(title) > TASK_CHARS)}" if title else ""

    def _repeats(self, number: int, again: Sequence[int]) -> str:
        """The same words said at other times are shown once, with those times."""
        stamps = dict.fromkeys(map(self._stamp, sorted(again)[-SHOWN_REPEATS:]))
        stamps.pop(self._stamp(number), None)
        if not stamps or self.passages[number].producer or self._continues[number]:
            return ""
        more = f" and {len(again) - SHOWN_REPEATS} more" if len(again) > SHOWN_REPEATS else ""
        return f" [also: {'; '.join(stamps)}{more}]"


def _is_labelled(passage: Passage) -> bool:
    opening = passage.text.lstrip()
    return opening.startswith(passage.speaker) and opening[len(passage.speaker) :].startswith((":", "："))


@lru_cache(maxsize=4096)
def _day(days: int) -> str:
    day = moment(days * DAY_MS).date()
    return f"{WEEKDAYS[day.weekday()][:3]} {day_in_words(day)}"


def _clock(time: int) -> str:
    hour, minute = divmod(time % DAY_MS // MINUTE_MS, 60)
    return f"{hour:02}:{minute:02}"
