"""A fact's versions in one item. Nothing cheap can tell a change from a second fact, so that is left to the reader."""

import re
from collections import defaultdict
from collections.abc import Iterator

from minutebook_indexing.data.arrays import NO_PASSAGE, Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Together, Withheld
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.filters.parts import reply_to, taken_out
from minutebook_indexing.search.filters.subjects import Said, under_other_titles
from minutebook_indexing.search.filters.tense import asks_how_it_was
from minutebook_indexing.search.filters.versions import Versions
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.questions import Asks
from minutebook_indexing.text.terms import terms

REASON = "a later fact repeats it with another value"
_NUMBERED = re.compile(r"(?:\w+:? )?\W?\d")


class Current(Unit):
    """Shows the versions of a fact in one item, oldest first, at the rank of the best."""

    hide: bool = False
    """Also withhold a fact about a named subject where a later one repeats its wording with another value."""

    @property
    def only_groups(self) -> bool:
        return not self.hide

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> Iterator[Withheld | Together]:
        versions = Versions(query, memory, scores)
        if self.hide:
            yield from _replaced(query, memory, versions)
        for numbers, reason in versions.sets() if query.intent.asks is not Asks.SESSION else ():
            yield Together(_item(query, memory, versions, numbers), reason)


def _item(query: Query, memory: Memory, versions: Versions, numbers: list[int]) -> list[int]:
    """The best, the latest and then the others; and while there is room, the turns that belong to those."""
    columns = memory.columns
    latest, last = (
        max(it, key=columns.order.__getitem__) for it in (numbers, [versions.copies(it)[-1] for it in numbers])
    )
    has_returned = columns.wording[last] != columns.wording[latest]
    chosen = list(dict.fromkeys([numbers[0], last if has_returned else latest, *numbers]))[: Together.MOST]
    turns = (it for number in chosen for it in _turns_of(number, query, memory))
    return list(dict.fromkeys([*chosen, *turns]))[: Together.MOST]


def _turns_of(number: int, query: Query, memory: Memory) -> Iterator[int]:
    """The question that it answers, and a short reply that repeats it, which would show an old value alone."""
    columns = memory.columns
    before = int(columns.previous[number])
    if before != NO_PASSAGE and columns.answers[number] and columns.traits["cues"][before] & Cue.ASKS.value:
        yield before
    if len(reply := reply_to(number, columns)) == 1:
        said, echo = (set(terms(it.text)) for it in memory.passages([number, *reply]))
        yield from reply if (said & echo) - query.question_terms else ()


def _replaced(query: Query, memory: Memory, versions: Versions) -> Iterator[Withheld]:
    columns = memory.columns
    gone: defaultdict[int, dict[tuple[int, int], int]] = defaultdict(dict)
    for facts in versions.repeats:
        places = {number: versions.copies(number)[-1] for number, _ in facts}
        holder, new = max(facts, key=lambda it: (columns.order[places[it[0]]], it[1].start))
        # One message that gives several values means them all, unless it numbers them.
        adds_up = len({columns.document[places[number]] for number, _ in facts}) < len(facts)
        if not adds_up or _NUMBERED.match(versions.passages[holder].text, new.start):
            for number, old in facts:
                if _gives_way(query, versions, (number, old), (holder, new)):
                    gone[number][old.start, old.end] = places[holder]
    for number, spans in gone.items():
        for copy in versions.copies(number):
            yield from taken_out(copy, versions.passages[number], spans, REASON, sorted(set(spans.values()) - {number}))


def _gives_way(query: Query, versions: Versions, *both: Said) -> bool:
    (_, old), (_, new) = both
    passages = [versions.passages[number] for number, _ in both]
    if not (old.is_named and all(it.is_state and it.is_listed for it in (old, new))):
        return False
    if under_other_titles(*passages):
        return False
    was, now = set(terms(old.value)), set(terms(new.value))
    # "Lyon, France" only says more than "Lyon", and whoever names the old value wants to see it.
    is_wanted = was <= query.question_terms.difference(terms(old.wording)) or asks_how_it_was(query.question, old)
    return not (was <= now or now <= was or is_wanted)
