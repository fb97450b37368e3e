"""A search's text, read once for every unit."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Protocol

import regex

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.only import Only
from minutebook_indexing.text.english import STOP_WORDS
from minutebook_indexing.text.inflections import inflections
from minutebook_indexing.text.languages import function_words
from minutebook_indexing.text.numbers import number_terms
from minutebook_indexing.text.questions import Intent
from minutebook_indexing.text.terms import terms

MAX_OPTIONS = 26
OPTION_CHARS = 400
JOINED_CHARS = 400
_NEIGHBOURS = regex.compile(r"\b([a-zA-Z]{2,12}) ([a-zA-Z]{2,12}|\d{1,6})\b")
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|the user)\b|我|用户", re.IGNORECASE)


class Embed(Hashable, Protocol):
    def __call__(self, texts: Sequence[str], as_passages: bool = False) -> Vectors: ...


@dataclass(frozen=True)
class Piece:
    """A part of the query that is scored by itself."""

    windows: tuple[str, ...]
    """Its text: all of it, or samples of a long one."""
    weight: float = 1
    """What it counts for, beside a question that counts for 1."""

    @cached_property
    def terms(self) -> Counter[str]:
        """How often it has each term."""
        found = Counter(term for window in self.windows for term in (*terms(window), *number_terms(window)))
        idle = {term for window in self.windows for word in function_words(window) for term in terms(word)}
        return Counter({term: count for term, count in found.items() if term not in idle}) or found

    @cached_property
    def forms(self) -> dict[str, set[str]]:
        """For a term, the other terms that stand for the same word: inflected, or joined to its neighbour."""
        forms: defaultdict[str, set[str]] = defaultdict(set)
        for window in self.windows:
            for word, others in inflections(window).items():
                for term in terms(word)[:1]:
                    forms[term].update(others)
            for first, second in _NEIGHBOURS.findall(window, overlapped=True) if len(window) <= JOINED_CHARS else ():
                for term in (
                    terms(f"{first} {second}") if STOP_WORDS.isdisjoint((first.lower(), second.lower())) else ()
                ):
                    forms[term].update(terms(f"{first}{second}".lower())[:1])
        return {term: others for term, others in forms.items() if term in self.terms}


@dataclass(frozen=True)
class Query:
    """A search's question, read once for every unit."""

    text: str
    """All of its text, however long."""
    question: str
    """What it asks: all of a short query, a sentence or two of a long one."""
    pieces: tuple[Piece, ...]
    """The question, then the rest of a long query, then the text in its images. Each has `terms`, `weight`."""
    options: tuple[str, ...] = ()
    """The choices of a multiple-choice question."""
    pictures: tuple[bytes, ...] = ()
    """The fingerprints of its images."""
    vector: Vectors | None = None
    """The pieces' embeddings, weighed together into one unit vector, if a signal sets `uses_vector`."""
    legible: float = 1
    """How well the embedder reads the question, from 0 to 1, by its scripts and its language."""
    today: date | None = None
    """The day on which it is asked, if its text states that."""
    now: int | None = None
    """When it is asked, in Unix milliseconds, if the Search says."""
    utc_offset: int | None = None
    """How many minutes the asker's clock is ahead of UTC, if `now` says."""
    embed: Embed | None = None
    """Gives vectors for other texts, or zeros, as in `embed(texts, as_passages=False)`. None without an embedder."""
    intent: Intent = field(default_factory=Intent)
    """What kind of question it is."""
    only: Only | None = None
    """What the Search keeps to. `only.outside(columns)` has the passages that will not be shown."""

    @cached_property
    def terms(self) -> set[str]:
        """The terms of all its pieces."""
        return {term for piece in self.pieces for term in piece.terms}

    @cached_property
    def sought(self) -> set[str]:
        """Every term that the built-in signals are sure to look up: `terms`, their other forms, and `option_terms`."""
        return self.terms.union(self.option_terms, *(it for piece in self.pieces for it in piece.forms.values()))

    @cached_property
    def question_terms(self) -> set[str]:
        """The terms of the question alone."""
        return set(self.pieces[0].terms) if self.question else set()

    @cached_property
    def is_first_person(self) -> bool:
        """Whether the question is by or about the user."""
        return bool(_FIRST_PERSON.search(self.question))

    @cached_property
    def option_terms(self) -> set[str]:
        """The terms that only the options have."""
        return {term for option in self.options[:MAX_OPTIONS] for term in terms(option[:OPTION_CHARS])} - self.terms
