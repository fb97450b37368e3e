"""Finds the words that gave a text its matching terms, by asking the analyser itself about ever wider spans."""

from collections.abc import Iterator, Set
from functools import cache

import regex

from minutebook_indexing.text.inflections import inflections
from minutebook_indexing.text.numbers import number_terms
from minutebook_indexing.text.terms import terms

WIDEST_ATOMS = 12
"""A term that no span of this many atoms gives, such as a long path, is laid to its whole run."""

# No term crosses a space, except one like "step 14", whose halves match anyway.
_RUN = regex.compile(r"\S+")
# The least that a term is made of: a hump of a word, a number, or one character of a script without spaces.
_ATOM = regex.compile(
    r"(?=[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}])\X"
    r"|(?:\p{Lu}\p{M}*)?(?:\p{Ll}\p{M}*)+|(?:\p{Lu}\p{M}*(?!\p{Ll}{2}))+\p{Ll}?|\d+|[\p{L}\p{M}]+"
    r"|\p{Extended_Pictographic}"
)


class Matcher:
    """Lives for one request, since it remembers text."""

    def __init__(self) -> None:
        self.terms = cache(lambda text: frozenset(terms(text)).union(number_terms(text), *inflections(text).values()))

    def split(self, text: str, wanted: Set[str]) -> list[str]:
        """The text in pieces, of which the second, the fourth and so on are matches."""
        spans = sorted(
            (run.start() + start, run.start() + end)
            for run in _RUN.finditer(text)
            for start, end in self._spans(run[0], wanted)
        )
        edges = [0]
        for start, end in spans:
            if len(edges) > 1 and start <= edges[-1]:
                edges[-1] = max(edges[-1], end)
            else:
                edges += [start, end]
        return [text[start:end] for start, end in zip(edges, [*edges[1:], None], strict=True)]

    def _spans(self, run: str, wanted: Set[str]) -> Iterator[tuple[int, int]]:
        """The narrowest spans that give each of the run's wanted terms."""
        if not (missing := set(self.terms(run) & wanted)):
            return
        atoms = [atom.span() for atom in _ATOM.finditer(run)] or [(0, len(run))]
        for width in range(WIDEST_ATOMS):
            found: set[str] = set()
            for (start, _), (_, end) in zip(atoms, atoms[width:], strict=False):
                if given := self.terms(run[start:end]) & missing:
                    found |= given
                    yield start, end
            if not (missing := missing - found):
                return
        yield atoms[0][0], atoms[-1][1]
