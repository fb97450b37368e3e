"""A text's terms as a few bits, by which two short texts can be compared without reading them."""

import re
from collections.abc import Iterable
from zlib import crc32

from minutebook_indexing.text.english import STOP_WORDS

GIST_TERMS = 24
"""A passage with more has no gist: it says more than one thing, and would fill its bits."""
_CAPITALISED = re.compile(r"(?!\A\w+,)\b[A-ZÀ-ÞА-Я]\w+")


def gist(text: str, its_terms: Iterable[str]) -> tuple[int, int, int]:
    """128 bits for its terms, and 64 for its names. Numbers are left out, as routine reports differ only in those."""
    said = _bits((term for term in its_terms if term.isalpha()), 128)
    names = (name for word in _CAPITALISED.findall(text) if (name := word.casefold()) not in STOP_WORDS)
    return said >> 64, said & (2**64 - 1), _bits(names, 64)


def _bits(found: Iterable[str], size: int) -> int:
    return sum({1 << crc32(term.encode(errors="surrogatepass")) % size for term in found})
