"""Sorts the best passages of one search into sets, each of which may be the versions of one fact."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from minutebook_indexing.data.arrays import Mask, Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Together
from minutebook_indexing.meaning.facts import facts_in
from minutebook_indexing.search.copies import copies_in
from minutebook_indexing.search.filters.likeness import HITS, Likeness
from minutebook_indexing.search.filters.subjects import Said, Subjects
from minutebook_indexing.search.scales import DISTRUSTED, best_distinct
from minutebook_indexing.search.when import asked_days
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.terms import terms

DEPTH = 200
"""So many of the best passages are read, which is more than a Search shows."""
LATEST = 4
"""With them, so many of the latest that match as the best does, however low they rank."""
REPEATED = "they repeat one wording with another value"
ALIKE = "one speaker said them about what was asked, and they are alike in words or meaning"


class Versions:
    """Only what people said counts. An assistant has no facts of its own, and a step or a caption stands alone."""

    def __init__(self, query: Query, memory: Memory, scores: Scores) -> None:
        self._query, self._memory, self._scores, self._columns = query, memory, scores, memory.columns
        columns, self._subjects = memory.columns, Subjects(query, memory)
        self._is_fit: Mask = ~columns.by_assistant & ~columns.in_trajectory & (columns.kind == Kind.PROSE)
        self._is_fit &= (
            ~columns.has(Cue.STEP)
            & ~columns.beside_image
            & (scores > DISTRUSTED)
            & ~(columns.local_day >= self._day_after())
        )
        self._is_fit[list(copies_in(memory))] = False
        numbers = best_distinct(np.where(self._is_fit, scores, -np.inf), columns, DEPTH).tolist()
        numbers += self._latest_like(numbers[0]) if len(numbers) == DEPTH else []
        self.passages: dict[int, Passage] = dict(zip(numbers, memory.passages(numbers), strict=True))
        """Best first."""
        self.repeats = list(self._repeats())
        """Facts of one speaker that have one wording and several values: the best, then from the latest backwards."""

    def sets(self) -> list[tuple[list[int], str]]:
        """Each has its best passage first, and then the likeliest. None is in two. With the reason."""
        home: dict[int, list[int]] = {}
        reasons: dict[int, str] = {}
        # A passage with several facts goes with the versions of the one that is asked about.
        asked = self._query.question_terms
        for facts in sorted(self.repeats, key=lambda it: -len(asked.intersection(terms(it[0][1].wording)))):
            if len(numbers := [number for number in dict(facts) if number not in home]) > 1:
                home |= dict.fromkeys(numbers, numbers)
                reasons[numbers[0]] = REPEATED
        if len(self.passages) < 2:
            return []
        likeness = Likeness(self._query, self._memory, self._scores, self.passages)
        for hit in likeness.hits():
            if len(home.get(hit, ())) >= Together.MOST:
                continue
            found = likeness.versions_of(hit)
            # Where a better hit has taken its likeliest version, it goes there too.
            numbers = home.get(hit) or home.get(found[0] if found else hit, [hit])
            others = (it for it in (hit, *found) if it not in home and it not in numbers)
            others = (it for it in others if not any(self._subjects.part(own, it) for own in {hit, numbers[0]} - {it}))
            if more := list(islice(others, Together.MOST)):
                home |= dict.fromkeys(numbers := numbers + more, numbers)
                reasons[numbers[0]] = ALIKE
        return [(home[first], reason) for first, reason in reasons.items()]

    def copies(self, number: int) -> list[int]:
        """The passages that say the very same, itself included, oldest first."""
        return self._copies[self._columns.wording[number]]

    @cached_property
    def _copies(self) -> dict[int, list[int]]:
        wording, found = self._columns.wording, defaultdict(list)
        numbers = np.flatnonzero(np.isin(wording, wording[list(self.passages)], kind="table") & self._is_fit)
        numbers = numbers[self._columns.order[numbers].argsort()]
        for number, said in zip(numbers.tolist(), wording[numbers].tolist(), strict=True):
            found[said].append(number)
        return found

    def _day_after(self) -> float:
        """After the period asked about, so that an item's last mention is the one that held then."""
        columns = self._columns
        if columns.latest is None or not (days := asked_days(self._query, columns)):
            return np.inf
        first, latest = np.nanmin(columns.local_day), columns.local_day[columns.latest]
        return max((last + 1 for start, last in days if start <= latest and last + 1 >= first), default=np.inf)

    def _latest_like(self, hit: int) -> list[int]:
        asked = self._query.question_terms.intersection(terms(self._memory.passages([hit])[0].text))
        counts = np.zeros(len(self._columns), int)
        for postings in self._memory.postings(asked).values():
            counts[postings.passages] += 1
        alike = np.flatnonzero((counts == max(len(asked), 1)) & self._is_fit)
        return list(alike[self._columns.order[alike].argsort()[-LATEST:]].tolist())

    def _repeats(self) -> Iterator[list[Said]]:
        by_wording: defaultdict[tuple[str, str], list[Said]] = defaultdict(list)
        for number, passage in self.passages.items():
            for fact in passage.remember(facts_in):
                by_wording[passage.speaker, fact.wording].append((number, fact))
        hits, asked = list(self.passages)[:HITS], self._query.question_terms
        for first, *others in (each for each in by_wording.values() if len(each) > 1):
            best, fact = first
            # "That sounds great" and "That sounds fun" repeat a wording too.
            is_own = fact.is_state and fact.wording.startswith(("my ", "our "))
            if fact.is_named or fact.is_rule or is_own or (best in hits and not asked.isdisjoint(terms(fact.wording))):
                others = [it for it in others if fact.is_rule or not self._subjects.part_repeats(first, it)]
                others.sort(key=lambda it: -self._columns.order[it[0]])
                # A request brings many rules, and all their old forms would crowd out the rest.
                if any(it.value != fact.value for _, it in others):
                    yield [first, *others[: 1 if fact.is_rule else None]]
