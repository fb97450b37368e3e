"""Chooses passages down the ranking until the budget is spent, and groups those that are shown together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from minutebook_indexing.data.arrays import NO_PASSAGE, Mask, Numbers, Scores
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.results import Ranking, Together
from minutebook_indexing.search.scales import best, best_distinct, standing_out
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.questions import Asks, Intent

CANDIDATES_AN_ITEM = 4
"""How far down the ranking to look, for each item asked for."""
MIN_CANDIDATES = 100
NEAR_TOKENS = 400
"""A passage joins an item that it touches unless that would move it far up the ranking. Far is more than this many
tokens, plus as many as stand before the item. Otherwise the first item would swallow its whole session."""
MISSES = 10
"""After this many passages that do not fit the budget, the rest are not tried."""
NOTE_SOURCES, NOTE_PIECES = 3, 5
ON_TOPIC = {Asks.TIMELINE: 0.3, Asks.SESSION: 0.8}
"""A passage is part of a timeline if it stands out by this share of what the best does."""
TIMELINE_TURNS = 200
TIMELINE_TOKENS, TIMELINE_SHARE = 2000, 4
"""A timeline takes so many tokens, or one part in so many of a larger budget. Weaker matches follow it, best first."""

# What writing a passage out may add to it, in tokens, at the generous end.
HEADER_TOKENS = 9
TASK_TOKENS = 28
LABEL_TOKENS = 3
ANNOTATION_TOKENS = 8

_Facts = tuple[int, int, int, int, bool, bool, int, bool]


@dataclass(slots=True, eq=False)
class Group:
    """The passages of one item."""

    best: int
    """The number of its best passage."""
    offset: int = 0
    """The tokens that stood before it when it began."""
    members: list[int] = field(default_factory=list)
    """The numbers of its passages, in the order in which they were chosen."""
    repeats: dict[int, list[int]] = field(default_factory=dict)
    """For a member, the passages left out because they say the very same."""

    def shrink(self, share: float) -> bool:
        """Keep that share of the members, those chosen first; at last, drop the repeats. False if nothing could go."""
        if len(self.members) > 1:
            del self.members[max(1, int(share * len(self.members))) :]
            return True
        return self.repeats.pop(self.best, None) is not None


def group_passages(ranking: Ranking, columns: Columns, top_k: int, budget: int) -> list[Group]:
    """The best passages that fit, as groups of those that touch, in the order of each group's best.

    No text is chosen twice. A short reply brings the turn before it, an image its captions, a note its messages,
    a message that was cut off its next words, and any passage those that belong `together` with it,
    unless they are withheld.
    """
    withheld, together, has_notes = ranking.withheld, ranking.together, len(columns.links.notes) > 0
    groups: list[Group] = []
    home: dict[int, Group] = {}
    said: set[int] = set()
    spent = misses = 0
    facts: dict[int, _Facts] = {}
    for number in _candidates(ranking.scores, columns, top_k, facts):
        if number in home:
            continue
        cost, wording, before, after, answers, pictured, header, is_cut = facts[number]
        if wording in said:
            continue

        company = _with_images(number, columns) if pictured else [before] if answers else []
        company += [after] * is_cut
        if has_notes and not pictured and columns.kind[number] == Kind.NOTE:
            company = _with_note(number, columns, ranking.scores)
        members, wordings = [number], {wording}
        for other in company:
            other_cost, other_wording, *_ = facts.get(other) or _facts(columns, np.array([other]))[other]
            if not (other in home or other_wording in said or other_wording in wordings or withheld[other]):
                members.append(other)
                wordings.add(other_wording)
                cost += other_cost
        versions = {other for it in members for other in together.get(it, ())} if together else set()
        # The latest first, so that the oldest is the first to go where they do not fit. It never shows alone.
        for other in sorted(versions.difference(members), key=lambda it: -columns.order[it]):
            other_cost, other_wording, *_ = facts.get(other) or _facts(columns, np.array([other]))[other]
            is_needed = columns.order[other] > columns.order[members].max()
            is_needed |= any(columns.source_of.get(it) == other for it in members)
            fits = len(members) < Together.MOST and spent + header + cost + other_cost + HEADER_TOKENS <= budget
            if (is_needed or fits) and not (other in home or withheld[other]):
                members.append(other)
                wordings.add(other_wording)
                cost += other_cost + HEADER_TOKENS

        homes = [home[other] for other in (*company, *sorted(versions)) if other in home]
        group = next((it for it in reversed(homes) if _may_join(it.members, members, together)), None)
        touched = [home[other] for other in (before, after) if other in home] if before in home or after in home else ()
        for near in touched:
            if group is None and spent <= 2 * near.offset + NEAR_TOKENS and _may_join(near.members, members, together):
                group = near

        if group is None:
            if len(groups) == top_k:
                break
            cost += header
        if spent + cost > budget:
            if (misses := misses + 1) == MISSES and groups:
                break
            continue
        if group is None:
            groups.append(group := Group(number, spent))
        spent += cost
        said |= wordings
        group.members += members
        home.update(dict.fromkeys(members, group))
        if touched:
            _bridge(group, touched, groups, home, together)
    _note_repeats(home, columns, withheld)
    return groups


def group_for(intent: Intent, ranking: Ranking, columns: Columns, top_k: int, budget: int) -> list[Group]:
    """For a question about a session or a course of events, what people said of it is one group, read in order."""
    if intent.asks not in (Asks.SESSION, Asks.TIMELINE):
        return group_passages(ranking, columns, top_k, budget)
    is_said = columns.by_assistant == intent.is_about_assistant
    is_in = is_said & (ranking.scores >= standing_out(ranking.scores[is_said], ON_TOPIC[intent.asks]))
    is_in[[other for number, others in ranking.together.items() if is_in[number] for other in others]] = True
    is_in = np.isin(columns.wording, columns.wording[is_in])
    room = max(budget // TIMELINE_SHARE, min(budget, TIMELINE_TOKENS))
    if not (turns := group_passages(ranking.only(is_in), columns, TIMELINE_TURNS, room)):
        return group_passages(ranking, columns, top_k, budget)
    members = [number for turn in turns for number in turn.members]
    timeline = Group(turns[0].best, 0, members, {at: again for turn in turns for at, again in turn.repeats.items()})
    # A weaker match follows it, as does a better one that is no part of it.
    rest = ranking.only(~np.isin(columns.wording, columns.wording[members]))
    spent = int(columns.tokens[members].sum()) + LABEL_TOKENS * len(members)
    return [timeline, *(group_passages(rest, columns, top_k - 1, budget - spent) if top_k > 1 else ())]


def _may_join(members: list[int], others: list[int], together: Mapping[int, object]) -> bool:
    return len(members) + len(others) <= Together.MOST or together.keys().isdisjoint([*members, *others])


def _candidates(scores: Scores, columns: Columns, top_k: int, facts: dict[int, _Facts]) -> Iterator[int]:
    """Best first, with their `facts` filled in. Most searches end among the first few."""
    most, done = max(MIN_CANDIDATES, CANDIDATES_AN_ITEM * top_k), 0
    for count in (min(most, top_k + top_k // 2 + MISSES), most):
        ranked, done = best_distinct(scores, columns, count)[done:], count
        facts |= _facts(columns, ranked)
        yield from ranked.tolist()


def _note_repeats(home: dict[int, Group], columns: Columns, withheld: Mask) -> None:
    """All of a chosen passage's copies, however low they rank."""
    chosen = np.array(list(home), np.intp)
    shown_as = np.full(len(columns), NO_PASSAGE)
    shown_as[columns.wording[chosen]] = chosen
    shown_as = shown_as[columns.wording]
    shown_as[chosen] = NO_PASSAGE
    copies = np.flatnonzero((shown_as != NO_PASSAGE) & ~withheld)
    for copy, member in zip(copies.tolist(), shown_as[copies].tolist(), strict=True):
        home[member].repeats.setdefault(member, []).append(copy)


def _bridge(
    group: Group, touched: Sequence[Group], groups: list[Group], home: dict[int, Group], together: Mapping[int, object]
) -> None:
    """A passage that lands between two items near each other in rank makes them one."""
    for other in touched:
        first, second = sorted((group, other), key=lambda item: item.offset)
        is_near = first is not second and second.offset <= 2 * first.offset + NEAR_TOKENS and second in groups
        if is_near and _may_join(first.members, second.members, together):
            first.members += second.members
            home.update(dict.fromkeys(second.members, first))
            groups.remove(second)


def _facts(columns: Columns, numbers: Numbers) -> dict[int, _Facts]:
    """Read in one go, since picking single values out of arrays would take most of a search's time."""
    traits, before, answers = columns.traits.take(numbers), columns.previous[numbers], columns.answers[numbers]
    tokens, wording = traits["tokens"].astype(int), columns.wording[numbers]
    cost = tokens + LABEL_TOKENS + ANNOTATION_TOKENS * (traits["cues"] & Cue.RELATIVE_DATE.value != 0)
    header = HEADER_TOKENS + TASK_TOKENS * columns.in_trajectory[numbers] + traits["context_tokens"].astype(int)
    after = columns.next[numbers]
    is_cut = (after != NO_PASSAGE) & columns.resumes[after]
    rows = (cost, wording, before, after, answers, columns.beside_image[numbers], header, is_cut)
    return dict(zip(numbers.tolist(), zip(*(row.tolist() for row in rows), strict=True), strict=True))


def _with_note(number: int, columns: Columns, scores: Scores) -> list[int]:
    """A note comes with its own message, with the latest others of its session that it rests on, and whole."""
    links, continues = columns.links, columns.traits["continues"]
    first = last = number
    while continues[first] and number - first < NOTE_PIECES:
        first -= 1
    while last + 1 < len(columns) and columns.kind[last + 1] == Kind.NOTE and continues[last + 1]:
        last += 1
    said = [columns.source_of[number]] if number in columns.source_of else []
    for message in links.messages[links.notes == number][::-1][1:NOTE_SOURCES].tolist():
        numbers = columns.passages_of(message)
        numbers = numbers[(columns.kind[numbers] != Kind.NOTE) & (columns.session[numbers] == columns.session[number])]
        said += numbers[best(scores[numbers], 1)].tolist()
    return [*said, *(it for it in range(first, min(last + 1, first + NOTE_PIECES)) if it != number)]


def _with_images(number: int, columns: Columns) -> list[int]:
    """An image comes with its notes and the text on either side of it; any of those comes with the image."""

    def step(start: int, direction: int) -> int:
        """The nearest passage of the same message that is not a note."""
        here = start + direction
        while 0 <= here < len(columns) and columns.message[here] == columns.message[start]:
            if columns.kind[here] != Kind.NOTE:
                return here
            here += direction
        return NO_PASSAGE

    def is_image(other: int) -> bool:
        return other != NO_PASSAGE and bool(columns.kind[other] == Kind.IMAGE)

    sides = {Kind.IMAGE: [number], Kind.NOTE: [step(number, -1)]}.get(
        Kind(columns.kind[number]), [step(number, -1), step(number, 1)]
    )
    company: list[int] = []
    for image in filter(is_image, sides):
        captions = [other for other in (step(image, -1), step(image, 1)) if other != NO_PASSAGE and not is_image(other)]
        notes = range(image + 1, len(columns))
        stop = next((other for other in notes if columns.kind[other] != Kind.NOTE), len(columns))
        company += [
            image,
            *captions,
            *(note for note in range(image + 1, stop) if not columns.traits["continues"][note]),
        ]
    return [other for other in company if other != number]
