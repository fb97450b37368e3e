"""Writes ranked passages out for a reader model, which sees nothing but an item's content."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

import numpy as np

from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.messages import Evidence, Shown, StoredImage
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Ranking
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.group import Group, group_for
from minutebook_indexing.search.titles import openings_of
from minutebook_indexing.search.when import said_when_asked
from minutebook_indexing.search.writers.tasks import best_tasks, told
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.dates.calendar import DAY_MS, day_in_words, local_time, moment
from minutebook_indexing.text.dates.relative import annotate_dates
from minutebook_indexing.text.questions import Asks
from minutebook_indexing.text.quoting import quoted
from minutebook_indexing.text.speakers import LABEL_CHARS, ROLES, role_of, split_label
from minutebook_indexing.text.tokens import count_tokens

WORK_TOKENS = 4500
"""The most that a query for work to do gets."""
OTHER_ITEMS, OTHER_SHARE = 5, 8
SHOWN_REPEATS = 3
COUNTED_TEXTS, COUNTED_SHARE, STAMP_TOKENS = 5, 4, 8
"""For a count, so many of the best repeated texts each get one part in so many of the budget for their times."""
IMAGE_MARK = "[image]"
_ROLES = ("", *ROLES[1:])
MINUTE_MS = 60_000


class ReaderWriter(Unit):
    """Dates, labels, annotates and merges passages. To change its items, subclass it and define `finish`."""

    images: bool = True
    """Whether results hold the images themselves. If not, they hold captions and machine-read text only."""

    def write(self, ranking: Ranking, query: Query, memory: Memory, top_k: int, budget: int) -> Iterator[Evidence]:
        """An item for each of `group_passages`; or for work to do, for each of the best past tasks."""
        if heads := best_tasks(ranking)[:top_k]:
            yield from self._with_tasks(heads, ranking, query, memory, top_k, min(budget, WORK_TOKENS))
        else:
            yield from self._of_groups(ranking, query, memory, top_k, budget)

    def _with_tasks(
        self, heads: list[int], ranking: Ranking, query: Query, memory: Memory, top_k: int, budget: int
    ) -> Iterator[Evidence]:
        """After them comes the little else that stands out, such as a standing rule."""
        columns, count = memory.columns, 0
        others = ranking.only(~columns.in_trajectory)
        rest = list(self._of_groups(others, query, memory, OTHER_ITEMS, budget // OTHER_SHARE))
        budget -= sum(it.tokens for it in rest)
        layout = _Layout([Group(head, members=[head]) for head in heads], memory, self.images, (), {})
        scores = np.minimum.accumulate(ranking.scores[heads]).tolist()
        for head, score in zip(heads, scores, strict=True):
            (title, asked), passage = layout.openings[head], layout.passages[head]
            header = f"[{layout.stamp(head)}, task: {_inline(title)}]"
            room = WORK_TOKENS if count else budget  # Only the best is shortened to fit.
            lines, numbers = told(head, asked, memory, room - count_tokens(header) - 4)
            parts = ("\n".join([header, *lines]),)
            item = self.finish(
                Evidence(passage.id, parts, score, passage.session_id, passage.time, numbers=tuple(numbers))
            )
            if item.tokens <= budget:
                budget, count = budget - item.tokens, count + 1
                yield item
        yield from (replace(it, score=min(it.score, scores[-1])) for it in rest)

    def _of_groups(self, ranking: Ranking, query: Query, memory: Memory, top_k: int, budget: int) -> Iterator[Evidence]:
        groups = group_for(query.intent, ranking, memory.columns, top_k, budget)
        layout = _Layout(groups, memory, self.images, ranking.together, _shown_repeats(groups, query, memory, budget))
        scores = np.minimum.accumulate(ranking.scores[[group.best for group in groups]])  # A timeline stands first.
        for group, score in zip(groups, scores.tolist(), strict=True):
            first = layout.passages[group.best]
            while True:
                parts, numbers = layout.item(group), tuple(group.members)
                item = self.finish(Evidence(first.id, parts, score, first.session_id, first.time, numbers=numbers))
                if (cost := item.tokens) <= budget:
                    budget -= cost
                    yield item
                    break
                if not group.shrink(budget / cost):  # grouping went by an estimate
                    break

    def finish(self, item: Evidence) -> Evidence:
        """The item as it is sent. What a subclass adds here counts towards the budget."""
        return item


def _shown_repeats(groups: Sequence[Group], query: Query, memory: Memory, budget: int) -> dict[int, list[int]]:
    """For a passage, the repeats whose times are written out: first those in the period asked about."""
    columns, repeats = memory.columns, {number: again for group in groups for number, again in group.repeats.items()}
    is_counted = query.intent.asks is not Asks.FACT
    is_asked, shown = said_when_asked(query, columns), {}
    for place, (number, again) in enumerate(repeats.items()):
        most = budget // COUNTED_SHARE // STAMP_TOKENS if is_counted and place < COUNTED_TEXTS else 0
        chosen = np.array(again)[np.lexsort((columns.order[again], is_asked[again]))][-max(most, SHOWN_REPEATS) :]
        shown[number] = chosen[columns.order[chosen].argsort()].tolist()
    return shown


def body_of(passage: Passage, text: str, images: bool) -> Shown:
    """A note says that it is one, and an image stands for itself."""
    if passage.producer:
        source = "Machine-read from the image" if passage.image else "Derived from the conversation"
        return f"[{source} by {passage.producer}] {text}"
    if passage.image:
        return StoredImage(passage.image) if images else IMAGE_MARK
    return text


class _Said(str):
    """Stored text, among the marks that are written around it."""


class _Layout:
    """Lays out the items of one search, having fetched all their passages at once."""

    def __init__(
        self,
        groups: Sequence[Group],
        memory: Memory,
        images: bool,
        together: Container[int],
        repeats: Mapping[int, list[int]],
    ) -> None:
        self._shown_repeats = repeats
        self._images, self._alone, self._together = images, (_Layout, images), together
        columns = memory.columns
        self._tasks = {it.best: int(columns.task[it.best]) for it in groups if columns.in_trajectory[it.best]}
        self.openings = openings_of(sorted(set(self._tasks.values())), memory) if self._tasks else {}
        numbers = [
            *(member for group in groups for member in group.members),
            *(number for again in repeats.values() for number in again),
        ]
        self.passages: Mapping[int, Passage] = dict(zip(numbers, memory.passages(numbers), strict=True))
        traits, self._columns = columns.traits.take(chosen := np.array(numbers, np.intp)), columns
        relative = traits["cues"] & Cue.RELATIVE_DATE.value != 0
        rows = (columns.message[chosen], columns.document[chosen], columns.position[chosen], relative)
        self._message, self._document, self._position, self._relative, self._continues, self._role, self._offset = (
            dict(zip(numbers, row.tolist(), strict=True))
            for row in (*rows, traits["continues"], traits["role"], traits["utc_offset"])
        )

    def item(self, group: Group) -> tuple[Shown, ...]:
        if len(group.members) == 1 and not group.repeats and group.best not in self._tasks:  # as most are
            return self.passages[group.members[0]].remember(lambda _: self._parts(group), self._alone)
        return self._parts(group)

    def _parts(self, group: Group) -> tuple[Shown, ...]:
        pieces = list(_with_quotes(self._pieces(group)))
        if all(isinstance(piece, str) for piece in pieces):
            return ("".join(map(str, pieces)).strip(),)
        parts: list[Shown] = []
        for is_text, run in groupby(pieces, key=lambda piece: isinstance(piece, str)):
            alike = list(run)
            parts += ["".join(map(str, alike)).strip()] if is_text else alike
        return tuple(part for part in parts if part)

    def _pieces(self, group: Group) -> Iterator[Shown]:
        members = sorted(group.members)
        has_versions = any(number in self._together for number in members)
        if has_versions or len({self.passages[number].session_id for number in members}) > 1:
            members.sort(key=self._columns.order.__getitem__)
        yield f"[{self.stamp(members[0])}{self._task(group)}]"
        last = None
        written: list[str] = []
        for number in members:
            passage = self.passages[number]
            touches = last is not None and (
                self._position[number] == self._position[last] + 1
                or (self._columns.previous[number] == last and not self._continues[number])
            )
            same_message = last is not None and self._document[number] == self._document[last]
            if not same_message:
                written.clear()
            context = [quote for quote in passage.context if not any(quote in before for before in written)]
            written += [*context, passage.lead + passage.text]
            if touches and self._continues[number] and not context:
                yield _Said(self._annotated(number, ""))
            else:
                text = self._annotated(number, passage.lead)
                yield "\n" if touches or last is None else "\n…\n"
                if last is not None and (time := self._time_since(last, number)):
                    yield time
                if not (same_message or passage.producer):
                    yield self._who(number, context[0] if context else passage.lead + passage.text)
                if passage.producer or passage.image:
                    yield body_of(passage, "", self._images)
                for quote in context:
                    yield from (_Said(quote), "\n…\n")
                if self._continues[number] and not (same_message or context):
                    yield "…"
                yield _Said(text)
            if number in group.repeats:
                yield self._repeats(number, group.repeats[number])
            last = number

    def _annotated(self, number: int, lead: str) -> str:
        text, time = lead + self.passages[number].text, self._time(number)
        if not self._relative[number]:
            return text

        def annotated(_: Passage) -> str:
            return annotate_dates(
                text, None if time is None else moment(time).date(), self._columns.quotation_of(number)
            )

        return self.passages[number].remember(annotated, (annotate_dates, bool(lead)))

    def _who(self, number: int, opening: str) -> str:
        """A label may be a heading that looks like a name, so all but the user's words also get their role."""
        speaker, role = self.passages[number].speaker, _ROLES[self._role[number]]
        role = role or "user" * (speaker.lower() in ("system", "tool"))  # Some send the assistant's turns as "user".
        label = "" if _is_labelled(opening, speaker) else f"{_inline(speaker)}: "
        own = split_label(f"{opening[:LABEL_CHARS]} ")[0] if label else ""
        if own == speaker or (own and speaker[:1].isupper() and self._continues[number]):  # as a chat program wrote it
            return f"{role or 'user'}: "
        return f"{role}: {label}" if role and role_of(speaker) != role else label

    def _time(self, number: int) -> int | None:
        """By its speaker's own clock."""
        time, offset = self.passages[number].time, self._offset[number]
        return local_time(time, offset) if offset and time is not None else time

    def stamp(self, number: int) -> str:
        """When it was said. Without a time of day, the message's number tells the reader which came later."""
        time = self._time(number)
        if time is not None and time % DAY_MS:
            return f"{_day(time // DAY_MS)}, {_clock(time, self._offset[number])}"
        place = f"message {self._message[number] + 1}"
        return place if time is None else f"{_day(time // DAY_MS)}, {place}"

    def _time_since(self, last: int, number: int) -> str:
        """The new time, where it differs from that of the line before."""
        before, now = self._time(last), self._time(number)
        if now is None:
            is_apart = self.passages[last].session_id != self.passages[number].session_id or (
                number in self._together and self._message[number] > self._message[last] + 1
            )
            return "[undated] " if before is not None else f"[{self.stamp(number)}] " * is_apart
        if before is None or before // DAY_MS != now // DAY_MS:
            return f"[{self.stamp(number)}] "
        return "" if before // MINUTE_MS == now // MINUTE_MS else f"[{_clock(now, self._offset[number])}] "

    def _task(self, group: Group) -> str:
        task = self._tasks.get(group.best)
        if task is None or task in group.members:
            return ""
        return f", task: {_inline(title)}" if (title := self.openings[task].title) else ""

    def _repeats(self, number: int, again: Sequence[int]) -> str:
        """The same words said at other times are shown once, with those times."""
        stamps = dict.fromkeys(map(self.stamp, shown := self._shown_repeats[number]))
        stamps.pop(self.stamp(number), None)
        if not stamps or self.passages[number].producer or self._continues[number]:
            return ""
        more = f" and {len(again) - len(shown)} more" if len(again) > len(shown) else ""
        return f" [also: {'; '.join(stamps)}{more}]"


def _with_quotes(pieces: Iterable[Shown]) -> Iterator[Shown]:
    """Passages that touch are one text, and a line may lie in two of them."""
    before: Shown = ""
    for is_said, run in groupby(pieces, key=lambda piece: isinstance(piece, _Said)):
        if is_said:
            # After a speaker, even one that the text itself begins with, it is on a line of ours.
            yield quoted("".join(map(str, run)), opens_a_line=not isinstance(before, str) or before.endswith("\n"))
        else:
            *_, before = marks = list(run)
            yield from marks


def _inline(text: str) -> str:
    """For text that stands inside a mark of ours, which it must not close or leave."""
    return " ".join(text.split()).replace("[", "\\[").replace("]", "\\]")


def _is_labelled(text: str, speaker: str) -> bool:
    opening = text.lstrip()
    return opening.startswith(speaker) and opening[len(speaker) :].startswith((":", "："))


@lru_cache(maxsize=4096)
def _day(days: int) -> str:
    return day_in_words(moment(days * DAY_MS).date(), weekday=True)


def _clock(time: int, utc_offset: int) -> str:
    hour, minute = divmod(time % DAY_MS // MINUTE_MS, 60)
    zone = " {}{:02}:{:02}".format("+-"[utc_offset < 0], *divmod(abs(utc_offset), 60)) if utc_offset else ""
    return f"{hour:02}:{minute:02}{zone}"
