"""A figure that was updated in passing, in other words: "45 sources in my library", "it has now reached 52"."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from minutebook_indexing import (
    DISTRUSTED,
    Kind,
    Memory,
    Passage,
    Query,
    Scores,
    Together,
    Unit,
    Withheld,
    asked_days,
    best_distinct,
    idf,
    matches,
    sentence_spans,
    terms,
)
from minutebook_indexing.search.filters.measures import COUNT, DATE, MONEY, SHARE, Measure, measures_in
from minutebook_indexing.search.filters.parts import taken_out
from minutebook_indexing.search.filters.tense import Tense, tense_of

READ = 16
ON_TOPIC = 0.3
"""A sentence answers the question if it has this share of what is rare in it."""
BRIEFLY = 0.33
"""Whoever reports a change names the thing in few words: this share of what the answer has of the question."""
FULLY = 0.9
"""A sentence with this share of that is about the very same thing, in whatever words."""
TOGETHER = 3

_ASKS_FOR = {
    DATE: re.compile(r"^\W*(?:by )?when\b|\b(?:what|which) (?:\w+ ){0,4}(?:date|deadline|day)\b", re.IGNORECASE),
    COUNT: re.compile(r"\bhow (?:many|long|far)\b", re.IGNORECASE),
    SHARE: re.compile(r"\b(?:percent\w*|accuracy)\b", re.IGNORECASE),
    MONEY: re.compile(r"\b(?:budget|cost|price|fee|salary|rent|spend|pay|earn)\b", re.IGNORECASE),
}
_ASKS_A_FIGURE = re.compile(
    r"^\W*(?:\w+ )?(?:what(?:'s| is| are)|what \w+(?: \w+)? (?:is|do|am|have|should)|how much)\b", re.I
)
_ADDS_UP = re.compile(r"\b(?:total|sum|combined|each|both|between|across|different)\b", re.IGNORECASE)
_SOLE = re.compile(r"\b(?:budget|deadline|target|goal|limit|ceiling|cap|quota|rate|salary|rent|fee)\b", re.IGNORECASE)
"""What a thing has one of at a time, so that a new figure needs no word of change."""
_OWN = re.compile(r"\b(?:i|my|we|our)\b", re.IGNORECASE)
_MEASURED = re.compile(
    r"\b(?:weigh\w*|pressure|glucose|pulse|heart rate|temperature|readings|reading(?! \w))\b", re.IGNORECASE
)
_WORD = re.compile(r"[^\W\d_]+(?:'\w+)?|[\d,.;]")
_NO_MODIFIER = re.compile(r"[\d,.;]|new|current|total|\w+(?:ed|ing|ly)|(?:i|we|it|that|what|there|let)'\w+")


class _Told(NamedTuple):
    """The figure with which a sentence answers the question."""

    number: int
    order: int
    passage: Passage
    span: tuple[int, int]
    measure: Measure
    others: frozenset[str]
    """The values of the sentence's figures."""
    shared: frozenset[str]
    """The terms that it has of the question."""

    @property
    def sentence(self) -> str:
        return self.passage.text[slice(*self.span)]


class Figures(Unit):
    """For a question about a figure now, withholds a speaker's sentence whose figure they later say has changed.

    Where they give another figure and do not say that, it shows both.
    """

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> Iterator[Withheld | Together]:
        question, columns = query.question, memory.columns
        kinds = {kind for kind, asks in _ASKS_FOR.items() if asks.search(question)}
        if not (kinds or _ASKS_A_FIGURE.search(question)) or _ADDS_UP.search(re.sub("(?:the|my) total", "", question)):
            return
        today = np.inf if columns.latest is None else np.floor(columns.local_day[columns.latest])
        is_of_then = any(last < today for _, last in asked_days(query, columns))
        if is_of_then or tense_of(question) not in (Tense.PRESENT, Tense.PERFECT):
            return
        found = {term: len(it.passages) for term, it in matches(query, memory)[0].items() if term.isalnum()}
        rarity = idf(np.array(list(found.values())), len(columns))
        weights = dict(zip(found, (rarity / rarity.sum()).tolist(), strict=True))
        top = best_distinct(scores, columns, READ)
        top = top[(columns.kind[top] == Kind.PROSE) & ~columns.by_assistant[top] & (scores[top] > DISTRUSTED)]
        numbers = top[np.argsort(columns.order[top])].tolist()
        asked = {it.value for it in measures_in(question)}
        told = [
            it
            for order, (number, passage) in enumerate(zip(numbers, memory.passages(numbers), strict=True))
            for it in _told(number, order, passage, kinds, asked, weights)
        ]
        if len(told) < 2:
            return
        answer = max(told, key=lambda it: (_weight(it.shared, weights), -it.order))
        if _weight(answer.shared, weights) < ON_TOPIC:
            return
        chain = [it for it in told if it is answer or _is_same_thing(answer, it, weights)]
        is_sole, standing = bool(_SOLE.search(question)), []
        for old in chain:
            later = (new for new in chain if new.order > old.order and _replaces(new, old, answer, is_sole, weights))
            if (new := next(later, None)) and not _MEASURED.search(question):
                yield from taken_out(old.number, old.passage, [old.span], "a later figure replaces it", [new.number])
            elif _covers(old, answer, weights) >= 2 * BRIEFLY or old.measure.is_changed:
                standing.append(old)
        if len(shown := {it.measure.value: it.number for it in standing}) > 1:
            yield Together(list(shown.values())[-TOGETHER:])


def _replaces(new: _Told, old: _Told, answer: _Told, is_sole: bool, weights: Mapping[str, float]) -> bool:
    if new.measure.value in old.others:
        return False
    is_first_figure = old.measure.value == answer.measure.value and not answer.measure.is_changed
    is_fully = _covers(new, answer, weights) >= FULLY and _covers(old, answer, weights) >= 2 * BRIEFLY
    if new.measure.is_changed:
        return is_first_figure or is_fully or old.measure.value in new.others
    is_fully &= len(old.shared & new.shared) > 1  # "my budget" may be for anything
    return is_sole and is_fully and not old.measure.is_changed and old.measure.value not in new.others


def _covers(one: _Told, other: _Told, weights: Mapping[str, float]) -> float:
    """The share that one has of what the other has of the question."""
    return _weight(one.shared & other.shared, weights) / _weight(other.shared, weights)


def _told(
    number: int, order: int, passage: Passage, kinds: set[str], asked: set[str], weights: Mapping[str, float]
) -> Iterator[_Told]:
    text = passage.text.partition("```")[0]
    for start, end in sentence_spans(text):
        sentence = text[start:end]
        if not re.search(r"\d", sentence) or not _OWN.search(sentence):
            continue
        shared = frozenset(weights).intersection(terms(sentence))
        if _weight(shared, weights) < ON_TOPIC * BRIEFLY:
            continue
        measures = measures_in(sentence)
        fitting = [it for it in measures if it.is_asserted and it.value not in asked and _fits(it, kinds)]
        if fitting:
            places = [
                (it.start(), weights.get(terms(it[0])[0], 0))
                for it in re.finditer(r"[^\W_]+", sentence)
                if terms(it[0])
            ]
            nearness = [
                sum(weight / (20 + abs(at - it.start)) for at, weight in places)
                * (1 + it.is_changed + (not it.unit.isdisjoint(weights)))
                for it in fitting
            ]
            measure = fitting[nearness.index(max(nearness))]
            yield _Told(number, order, passage, (start, end), measure, frozenset(it.value for it in measures), shared)


def _fits(measure: Measure, kinds: set[str]) -> bool:
    if DATE in kinds or measure.kind == DATE:
        return DATE in kinds and measure.kind == DATE
    return measure.kind in kinds if kinds else measure.kind != COUNT or bool(measure.unit)


def _is_same_thing(one: _Told, other: _Told, weights: Mapping[str, float]) -> bool:
    first, second = one.measure, other.measure
    if one.passage.speaker != other.passage.speaker or first.kind != second.kind:
        return False
    if first.kind == COUNT and first.unit.isdisjoint(second.unit) and not (second.is_changed and not second.unit):
        return False
    both = one.shared & other.shared
    if _covers(other, one, weights) < BRIEFLY or len(both) < min(2, len(one.shared)):
        return False
    # "my grocery budget" is not "my travel budget", nor "Ana's budget".
    ones, others = (_modifiers(it.sentence, both) for it in (one, other))
    own, theirs = (set(terms(it.sentence)) for it in (one, other))
    for term in both:
        is_own, is_theirs = (
            bool(word) and words.isdisjoint(terms(word))
            for word, words in ((ones.get(term, ""), theirs), (others.get(term, ""), own))
        )
        if (is_own and is_theirs) or (is_own and "'" in ones[term]) or (is_theirs and "'" in others[term]):
            return False
    return True


def _modifiers(sentence: str, shared: frozenset[str]) -> dict[str, str]:
    """The noun, adjective or owner that stands before each of these terms."""
    words = _WORD.findall(sentence.lower().replace("’", "'"))
    # Beside a word, a stop word gives no term.
    pairs = (
        (before, terms(f"{before} {word}")) for before, word in pairwise(words) if not _NO_MODIFIER.fullmatch(before)
    )
    return {both[1]: before for before, both in reversed(list(pairs)) if len(both) == 2 and both[1] in shared}


def _weight(shared: frozenset[str], weights: Mapping[str, float]) -> float:
    return sum(map(weights.__getitem__, sorted(shared)))
