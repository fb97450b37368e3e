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
    """Its text: all of it, or samples of a long one."""
    weight: float = 1
    """What it counts for, beside a question that counts for 1."""

    @cached_property
    def terms(self) -> Counter[str]:
        """How often it has each term."""
        return Counter(term for window in self.windows for term in terms(window))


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
    """The share of the question's letters that are in a script which the embedder reads well."""

    @cached_property
    def terms(self) -> set[str]:
        """The terms of all its pieces."""
        return {term for piece in self.pieces for term in piece.terms}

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
