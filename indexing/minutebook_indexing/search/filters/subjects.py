"""Whether two texts that are much alike are about different things."""

import re
from collections.abc import Sequence, Set
from functools import lru_cache
from itertools import pairwise

from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.meaning.facts import Fact, facts_in
from minutebook_indexing.search.matching import matches
from minutebook_indexing.text.cues import Cue, has_cue
from minutebook_indexing.text.speakers import split_label
from minutebook_indexing.text.terms import terms, word_terms

Said = tuple[int, Fact]
"""A fact, and the number of its passage."""

_WORD = r"(?:[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+(?:['’]\w+)?|[,.;:!?，。；：！？])"
_WORDS = re.compile(rf"{_WORD}|\n")
# Three words, and after them a name or a number, or whatever follows "is".
_LEADS_UP = re.compile(
    rf"(?<![A-Za-z\d'’])(?=((?:(?>{_WORD}) ?){{3}})(?:(?=[A-HJ-Z\d])|(?<=\bis )|(?<=\bare )|(?<=是))(?:the )?({_WORD}))"
)
_NAME = re.compile(r"(?<=\w )(?!I\b)\w*[A-Z]\w*")
_TITLE = re.compile(r"[^\n]{1,80}(?:(?<![.!?。,])(?=\n\n)|(?<=:)(?=\n))")
_STILL = re.compile(r"\bstill\b|还[是在]")
_TESTS_A_VALUE = re.compile(r"^\W*(?:is|are|am|was|were|do|does|did|ha[sv]e?)\b|\b(?:before|after)\b|吗", re.IGNORECASE)
_NEGATES = re.compile(r"\b(?:not|never|nicht|kein\w*|pas|nunca|не)\b|\Bn['’]?t\b(?<![eaiu]nt)|[不没]", re.IGNORECASE)


class Subjects:
    """What one question names, and which passages have that."""

    def __init__(self, query: Query, memory: Memory) -> None:
        self._question, self._nouns, self._memory = query.question, nouns_in(query.question), memory
        self._names = set(terms(" ".join(_NAME.findall(query.question))))
        # "Is it still Monday?" names an old value, and not a subject.
        found = matches(query, memory)[0] if query.question and not _STILL.search(query.question) else {}
        asked = words_in(query.question) + [it for it in found if not it.isalpha() and " " not in it]
        self._holders = {term: found[term].passages for term in asked if term in found}
        self._is_negated, self._has = bool(_NEGATES.search(query.question)), dict[int, set[str]]()

    def part_repeats(self, one: Said, other: Said) -> bool:
        """Whether the question names what only one of two facts with the same wording has, or has around it."""
        if one[1].is_listed and other[1].is_listed:
            return False
        if under_other_titles(*self._memory.passages([one[0], other[0]])):
            return True
        values = (terms(fact.value) for _, fact in (one, other)) if _TESTS_A_VALUE.search(self._question) else ()
        return bool((self._in(one[0]) ^ self._in(other[0])).difference(*values))

    def part(self, *numbers: int) -> bool:
        """Whether the question names what only one of two passages is about.

        An update often lacks a word of the question, since it is put in other words. So that alone is not enough: the
        other must also show that it has a subject of its own.
        """
        columns = self._memory.columns
        passages = dict(zip(numbers, self._memory.passages(numbers), strict=True))
        if under_other_titles(*passages.values()):
            return True
        is_change = columns.traits["cues"][max(numbers, key=columns.order.__getitem__)] & Cue.REVISES.value
        for first, second in (numbers, numbers[::-1]):
            one, other, has, others = passages[first], passages[second], self._in(first), self._in(second)
            if not (only := has - others):
                continue
            is_listed = any(it.is_listed for it in other.remember(facts_in))
            if only & self._names and (is_listed or not (is_change or self._names & others)):
                return True
            if others < has and names_another([*self._nouns, "", *one.remember(_nouns)], other.remember(_nouns), only):
                return True
            if _are_twins(one.text, other.text) or _repeats_after(one, other, only, others):
                return True
        return False

    def _in(self, number: int) -> set[str]:
        if number not in self._has:
            self._has[number] = {term for term, holders in self._holders.items() if (holders == number).any()}
            if self._is_negated and _NEGATES.search(self._memory.passages([number])[0].text):
                self._has[number].add("not")
        return self._has[number]


def _are_twins(one: str, other: str) -> bool:
    """Whether they differ only in one place, of a few words: "Ana is coming", "Ida is not coming"."""
    start = _in_common(one, other)
    end = _in_common(one[start:][::-1], other[start:][::-1])
    gaps = [it[start : len(it) - end] for it in (one, other)]
    return 3 * (start + end) >= min(len(one), len(other)) and all(it.count(" ") < 3 for it in gaps)


def _in_common(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def words_in(text: str) -> list[str]:
    """Without the Chinese pronouns and particles that would join them into false pairs."""
    return word_terms(re.sub("[我你][们家]?的?|[的是]", " ", text))


def title_of(passage: Passage) -> str:
    """That of its article, or the line that introduces its list; or "". Numbers are left out, as in "Part 2"."""
    opening = _TITLE.match(split_label(passage.text)[1])
    return re.sub(r"\d", "", split_label(passage.context[0])[1] if passage.context else opening[0] if opening else "")


def under_other_titles(one: Passage, other: Passage) -> bool:
    titles = {one.remember(title_of), other.remember(title_of)}
    return len(titles - {""}) == 2 and not any(has_cue(title, Cue.REVISES) for title in titles)


def names_another(named: Sequence[str], others: Sequence[str], only: Set[str]) -> bool:
    """Whether the other has a word of its own where the first has one of `only`: "gym code", and "door code"."""
    nouns = {noun for sort, noun in pairwise(named) if noun and sort in only and sort not in others}
    sort = next((sort for sort, noun in pairwise(["", *others]) if noun in nouns), "")
    return bool(sort) and sort not in named


def nouns_in(text: str) -> list[str]:
    """A text as `names_another` takes it."""
    return list(map(_noun, _WORDS.findall(text.lower())))


def _nouns(passage: Passage) -> list[str]:
    return nouns_in(passage.text)


@lru_cache(maxsize=20_000)
def _noun(word: str) -> str:
    """Its term; or "" for a mark, a small word, or one that only tells of a change, which parts those beside it."""
    is_idle = word in ("new", "old", "current") or word.endswith("ed") or not (word.isascii() and word[0].isalpha())
    return "" if is_idle else [*terms(f"{word} x")[:-1], ""][0]  # Alone, a small word would count as a term.


def _repeats_after(one: Passage, other: Passage, only: Set[str], shared: Set[str]) -> bool:
    """Whether the first names its subject, and only then leads up to another value in the very words of the other."""
    values, others = one.remember(_values), other.remember(_values)
    for run in values.keys() & others.keys():
        start, value = values[run]
        if value != others[run][1] and not (only.isdisjoint(terms(one.text[:start])) or shared.isdisjoint(terms(run))):
            return True
    return False


def _values(passage: Passage) -> dict[str, tuple[int, str]]:
    return {found[1].lower(): (found.start(), found[2]) for found in _LEADS_UP.finditer(passage.text)}
