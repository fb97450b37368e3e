"""Where a query's words occur, in whatever form they were written."""

from collections.abc import Iterable, Mapping

import numpy as np

from minutebook_indexing.data.memory import Memory, Postings
from minutebook_indexing.data.query import Query
from minutebook_indexing.text.misspellings import halves, one_slip_away, spelt_words
from minutebook_indexing.text.terms import stem

OTHER_FORM = 0.7
"""What another form of a word counts for, beside 1 for the word itself."""
SLIP = 0.4
"""The same for a word that is only spelt alike."""
MISSING_WORDS = 4
"""So many of a question's words that the memory lacks are tried as slips. Each is some hundreds of look-ups."""
_KEPT = "_matches"
"""On the query, as its cached properties are."""


def matches(query: Query, memory: Memory) -> list[dict[str, Postings]]:
    """For each of the query's pieces, the postings of its terms, with those of their other forms merged in.

    A word of the question that the memory has in no form is taken for a slip, or for two words typed as one.
    Several signals ask, and get the same dictionaries: do not change them.
    """
    columns, each = vars(query).get(_KEPT, (None, []))
    if columns is not memory.columns:
        vars(query)[_KEPT] = memory.columns, (each := _matches(query, memory))
    return list(each)


def _matches(query: Query, memory: Memory) -> list[dict[str, Postings]]:
    each, known = [], memory.postings(query.sought)  # at once, since for a large user it is a round trip
    for piece in query.pieces:
        found = {term: known[term] for term in piece.terms if term in known}
        for term, forms in piece.forms.items():
            if alike := [known[form] for form in sorted(forms) if form in known]:
                found[term] = _merged(found.get(term), alike, OTHER_FORM)
        each.append(found)
    if query.question:
        each[0] |= _guessed([word for word in spelt_words(query.question) if stem(word) not in each[0]], memory)
    return each


def _guessed(words: list[str], memory: Memory) -> Mapping[str, Postings]:
    words = sorted(words, key=len, reverse=True)[:MISSING_WORDS]
    parts = {part for word in words for pair in halves(word) for part in pair}
    known = memory.postings(parts.union(*map(one_slip_away, words))) if words else {}
    guesses = {}
    for word in words:
        alike = [known[term] for term in sorted(one_slip_away(word).intersection(known))]
        for first, second in halves(word):
            if first in known and second in known and first != second:
                both = np.intersect1d(known[first].passages, known[second].passages)
                alike += [Postings(both, np.ones(len(both), np.float32))] * bool(len(both))
        if alike:
            guesses[stem(word)] = _merged(None, alike, SLIP)
    return guesses


def _merged(exact: Postings | None, others: Iterable[Postings], worth: float) -> Postings:
    """A passage that has the word itself keeps its count."""
    each = [*([exact] if exact else []), *(Postings(it.passages, worth * it.counts) for it in others)]
    passages, first = np.unique(np.concatenate([it.passages for it in each]), return_index=True)
    return Postings(passages, np.concatenate([it.counts for it in each])[first].astype(np.float32))
