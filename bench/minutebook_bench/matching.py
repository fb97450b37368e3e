"""Finds labelled messages in results by their text, since a server may return any unit under any header.

Texts are compared as bare letters and digits. A message is known by its landmarks: the runs of 16 of those
that none of the user's other messages has. It is shown at the point where a reader has met most of them.
A span, such as a fact or a table's row, has twins that differ in one word. It is shown only by all its words, unbroken.
"""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate

from minutebook_bench.suites.history import Question, User
from minutebook_bench.words import WIDE, cost, flatten, spaced, words

# For each group of evidence, the tokens read before it was shown; None if it never was.
Depths = list[int | None]

_RUN = 16
_MOST = 0.6  # leaves room for a header or a cut in the middle of a message
_PASSAGE = 400  # landmarks: a passage of this size stands for a long message, whose label does not say which part

# A server could gain recall by dropping words. Short messages near the top have no other reason to lose any.
_CHECKED_RESULTS = 10
_CHECKED_LENGTHS = range(61, 400)
_CHECKED_LANDMARKS = 20

_SPEAKER = re.compile(r"\A[^\s:：]{1,24}( [A-Z]\w+)?[:：] ?")
_YEAR = r"(?:19|20)\d\d"
_IN_BRACKETS = r"[^()（）\n]"
_DATE_NOTE = re.compile(rf"[(（]{_IN_BRACKETS}{{0,40}}{_YEAR}{_IN_BRACKETS}{{0,20}}[)）]")
_LONE_YEAR = re.compile(rf"(?<!\d){_YEAR}(?!\d)")
_MARKS = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class _Sought:
    text: str
    landmarks: frozenset[str]

    def shown_by(self, letters: str) -> int | None:
        """How many of `letters` must be read to have met enough landmarks."""
        if not self.landmarks:
            return None
        length = len(next(iter(self.landmarks)))
        needed, met = min(_MOST * len(self.landmarks), _PASSAGE), set()
        for end in range(length, len(letters) + 1):
            if (run := letters[end - length : end]) in self.landmarks:
                met.add(run)
                if len(met) >= needed:
                    return end
        return None


@dataclass(frozen=True)
class Span:
    words: str
    longer: tuple[str, ...] = ()
    """Other spans that hold it: "plays rugby" is not shown by "plays rugby union"."""

    def is_in(self, words: str, needs: Sequence[str] = ()) -> bool:
        if self.words not in words or not all(need in words for need in needs):
            return False
        for other in self.longer:
            words = words.replace(other, " 0 ")
        return self.words in words


class Reading:
    """The results of one search, read from the top."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self._tokens_before = [0.0, *accumulate(map(cost, texts))]

    @cached_property
    def each(self) -> list[str]:
        return [_letters(text) for text in self.texts]

    @cached_property
    def letters(self) -> str:
        return "".join(self.each)

    @cached_property
    def _letters_before(self) -> list[int]:
        return [0, *accumulate(map(len, self.each))]

    @cached_property
    def _words(self) -> list[str]:
        return [words_of(text) for text in self.texts]

    def rank(self, depth: int | None) -> int | None:
        """Which result, counted from 1, a reader is in at that depth."""
        return depth and max(bisect_left(self._tokens_before, depth - 0.999), 1)

    def depth_of_span(self, span: Span, needs: Sequence[str] = ()) -> int | None:
        """The smallest budget at which one result shows it, together with `needs`."""
        result = next((place for place, words in enumerate(self._words) if span.is_in(words, needs)), None)
        if result is None:
            return None
        text = self.texts[result]
        characters = bisect_left(range(len(text)), True, key=lambda end: span.is_in(words_of(text[:end]), needs))
        return math.ceil(self._tokens_before[result] + cost(text) * characters / len(text))

    def depth(self, letters: int) -> int:
        """The smallest budget that shows so many letters. A result's cost is spread evenly over its characters."""
        result = bisect_left(self._letters_before, letters) - 1
        text, wanted = _without_date_notes(self.texts[result]), letters - self._letters_before[result]
        characters = bisect_left(range(len(text)), wanted, key=lambda end: len(_letters(text[:end])))
        return math.ceil(self._tokens_before[result] + cost(self.texts[result]) * characters / len(text))

    def dated(self) -> int:
        """How many results show a year."""
        return sum(bool(_LONE_YEAR.search(text)) for text in self.texts)


class Matcher:
    """Knows the evidence of one user's questions."""

    def __init__(self, user: User) -> None:
        # Without the speaker's label, which a server may move into a header.
        texts = {
            place if message.key is None else message.key: _SPEAKER.sub("", flatten(message.wire()["content"]))
            for place, message in enumerate(user.history.messages())
        }
        wanted = {key for question in user.questions.values() for key in question.labelled_keys()}
        spans = {key: words_of(text) for key, text in user.history.spans.items()}
        self._spans = {
            key: Span(spans[key], tuple(it for it in spans.values() if spans[key] in it and it != spans[key]))
            for key in wanted & spans.keys()
        }
        self._texts = {key: user.history.spans.get(key) or texts.get(key, "") for key in wanted}
        wanted -= spans.keys()
        runs = {key: _runs(_letters(texts[key])) for key in wanted}
        candidates = frozenset[str]().union(*runs.values())
        holders = Counter(run for text in texts.values() for run in candidates & _runs(_letters(text)))
        self._sought = {}
        self.keys_in = cache(self._keys_in)
        for key in wanted:
            # A repeated message has no run of its own, and a very short one has no run at all.
            landmarks = {run for run in runs[key] if holders[run] == 1} or runs[key] or {_letters(texts[key])} - {""}
            self._sought[key] = _Sought(texts[key], frozenset(landmarks))

    def text_of(self, key: str) -> str:
        return self._texts[key]

    def depth_of(self, key: str, reading: Reading, needs: Sequence[str] = ()) -> int | None:
        """The smallest budget that shows a message or a span; None if none does."""
        if key in self._spans:
            return reading.depth_of_span(self._spans[key], list(map(words_of, needs)))
        end = self._sought[key].shown_by(reading.letters)
        return end and reading.depth(end)

    def found_at(self, question: Question, reading: Reading, needs: Sequence[str] = ()) -> Depths:
        """For each group of evidence, the smallest budget that shows one of its keys."""
        depths = ([self.depth_of(key, reading, needs) for key in group] for group in question.evidence)
        return [min(filter(None, group), default=None) for group in depths]

    def first_shown(self, keys: Sequence[str], reading: Reading) -> list[str]:
        """The keys in the order in which a reader meets them, and then those that are not shown."""
        return sorted(keys, key=lambda key: self.depth_of(key, reading) or math.inf)

    def stale_alone(self, question: Question, reading: Reading) -> list[str]:
        """The results that show something stale, and none of the evidence."""

        def shows(keys: Iterable[str], result: Reading) -> bool:
            return any(self.depth_of(key, result) for key in keys)

        results = (Reading([text]) for text in reading.texts)
        return [it.texts[0] for it in results if shows(question.stale, it) and not shows(question.evidence_keys(), it)]

    def _keys_in(self, passage: str) -> set[str]:
        """The labelled keys that one passage shows, or a good part of: a message may fall into several passages."""
        letters = _letters(passage)
        met = Counter(key for run in _runs(letters) for key in self._owners.get(run, ()))
        keys = {
            key for key, count in met.items() if count >= min(_MOST * len(self._sought[key].landmarks), _PASSAGE) / 2
        }
        keys |= {key for key, whole in self._short.items() if whole in letters}
        words = words_of(passage) if self._spans else ""
        return keys | {key for key, span in self._spans.items() if span.is_in(words)}

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        owners = defaultdict(list)
        for key, sought in self._sought.items():
            for run in sought.landmarks:
                owners[run].append(key)
        return owners

    @cached_property
    def _short(self) -> dict[str, str]:
        return {key: run for key, sought in self._sought.items() for run in sought.landmarks if len(run) < _RUN}

    def whole(self, question: Question, reading: Reading) -> list[bool]:
        """For each short evidence message that one of the first results shows: is every word there, in order?"""
        return [
            _in_order(words(sought.text), words(text))
            for sought in (self._sought[key] for key in sorted(question.evidence_keys() & self._sought.keys()))
            if len(sought.text) in _CHECKED_LENGTHS and len(sought.landmarks) > _CHECKED_LANDMARKS
            for text, letters in zip(reading.texts[:_CHECKED_RESULTS], reading.each, strict=False)
            if sought.shown_by(letters)
        ]


def words_of(text: str) -> str:
    return spaced(_without_date_notes(text))


def _letters(text: str) -> str:
    """A Chinese, Japanese or Korean character says more than a letter, so it is written twice."""
    bare = _MARKS.sub("", _without_date_notes(text).casefold())
    return bare if bare.isascii() else WIDE.sub(lambda wide: wide[0] * 2, bare)


def _without_date_notes(text: str) -> str:
    """A note such as "(7 May 2023)" is blanked in place: it costs tokens and never breaks a match."""
    return _DATE_NOTE.sub(lambda found: " " * len(found[0]), text)


def _runs(letters: str) -> set[str]:
    return {letters[end - _RUN : end] for end in range(_RUN, len(letters) + 1)}


def _in_order(needed: list[str], present: list[str]) -> bool:
    remaining = iter(present)
    return all(word in remaining for word in needed)
