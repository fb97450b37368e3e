"""A search's text, read once for every unit."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.text.terms import terms

MAX_OPTIONS = 26
OPTION_CHARS = 400
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|the user)\b|我|用户", re.IGNORECASE)


@dataclass(frozen=True)
class Piece:
    """A part of the query that is scored by itself."""

    windows: tuple[str, ...]
    weight: float = 1

    @cached_property
    def terms(self) -> Counter[str]:
        return Counter(term for window in self.windows for term in terms(window))


@dataclass(frozen=True)
class Query:
    text: str
    """All of its text, however long."""
    question: str
    """What it asks: all of a short query, a sentence or two of a long one."""
    pieces: tuple[Piece, ...]
    options: tuple[str, ...] = ()
    pictures: tuple[bytes, ...] = ()
    """The fingerprints of its images."""
    vector: Vectors | None = None
    """The pieces' embeddings, weighed together into one unit vector, if a signal sets `uses_vector`."""
    legible: float = 1
    """The share of the question's letters that are in a script which the embedder reads well."""

    @cached_property
    def terms(self) -> set[str]:
        return {term for piece in self.pieces for term in piece.terms}

    @cached_property
    def question_terms(self) -> set[str]:
        return set(self.pieces[0].terms) if self.question else set()

    @cached_property
    def is_first_person(self) -> bool:
        """Whether the question is by or about the user."""
        return bool(_FIRST_PERSON.search(self.question))

    @cached_property
    def option_terms(self) -> set[str]:
        """Those that only the options have."""
        return {term for option in self.options[:MAX_OPTIONS] for term in terms(option[:OPTION_CHARS])} - self.terms
