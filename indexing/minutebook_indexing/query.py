"""A search's text, read once for all signals. A long one is reduced to its question and a bounded sample."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from minutebook_indexing.models import Vectors
from minutebook_indexing.passages import PASSAGE_TOKENS, slices
from minutebook_indexing.terms import terms
from minutebook_indexing.tokens import count_tokens

SHORT_TOKENS = 100
"""A query up to this size is one question."""
WINDOWS = 4
"""How many windows of a longer query are read beside its question: the first, the last, and some between."""
DOCUMENT_CHARS = 8000
"""Up to this size a query is one document, such as an issue. Beyond it, it is a question after pasted material."""
PASTED_WEIGHT = 0.25
"""What pasted material counts for, beside a question that counts for 1."""
SOUGHT_CHARS = 2000
"""The question is looked for this near to either end."""
FEW_TERMS = 3
"""A sentence with fewer terms than this may need the one before it: "Why?", "When did I buy it?"."""
MAX_OPTIONS = 26
OPTION_CHARS = 400

SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_ASKS = re.compile(r"[?？]\W{0,3}$|^\W*(?:question|问题)\s*[:：]", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|the user)\b|我|用户", re.IGNORECASE)
_LEANS = re.compile(r"^\W*\w+(?: \w+)?\W*$|\b(?:it|that|this|they|them|he|she|him|her|there)\b", re.IGNORECASE)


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


def read(text: str, pictured: Sequence[str] = ()) -> tuple[str, tuple[Piece, ...]]:
    """The question in a query's text, and its pieces. `pictured` is text that was read from its images."""
    text = text.strip()
    if len(text) <= 4 * SHORT_TOKENS and count_tokens(text) <= SHORT_TOKENS:
        question, pieces = text, [Piece((text,))] if text else []
    else:
        question = _question_in(text)
        pieces = [Piece((question,)), Piece(_windows(text), 1 if len(text) <= DOCUMENT_CHARS else PASTED_WEIGHT)]
    if seen := "\n".join(pictured).strip():
        pieces.append(Piece(_windows(seen)))
    return question, tuple(pieces)


def _question_in(text: str) -> str:
    """The last sentence that asks; or else a document's title, or the words that follow pasted material."""
    opening, ending = (
        [sentence for sentence in SENTENCE_BREAK.split(part) if sentence.strip()]
        for part in (text[:SOUGHT_CHARS], text[-SOUGHT_CHARS:])
    )
    asking = [index for index, sentence in enumerate(ending) if _ASKS.search(sentence)]
    if not asking and (len(text) <= DOCUMENT_CHARS or _ASKS.search(opening[0])):
        return opening[0][: 4 * SHORT_TOKENS]
    last = asking[-1] if asking else len(ending) - 1
    first = last - 1 if last and len(terms(ending[last])) < FEW_TERMS and _LEANS.search(ending[last]) else last
    return " ".join(ending[first : last + 1])[-4 * SHORT_TOKENS :]


def _windows(text: str) -> tuple[str, ...]:
    size = 4 * PASSAGE_TOKENS
    if len(text) > DOCUMENT_CHARS:
        starts = (index * (len(text) - size) // (WINDOWS - 1) for index in range(WINDOWS))
        return tuple(window for start in starts if (window := text[start : start + size].strip()))
    windows = [window for _, window in slices(text)]
    if len(windows) > WINDOWS:
        windows = [windows[index * (len(windows) - 1) // (WINDOWS - 1)] for index in range(WINDOWS)]
    return tuple(windows)
