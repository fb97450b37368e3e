"""What a word that a memory lacks may have been meant as."""

from functools import lru_cache

import regex

from minutebook_indexing.text.english import STOP_WORDS
from minutebook_indexing.text.terms import plain, stem

LEAST_LETTERS = 4
ANY_EDIT_LETTERS = 5
"""In a shorter word nearly every other letter makes another word, so only two letters may have changed places."""
FIRST_LETTER_FROM = 7
"""People seldom get the first letter wrong: "house" is not a slip for "mouse"."""
MOST_LETTERS = 24
LEAST_PART = 3

_ALPHABETS = ("abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщъыьэюя", "αβγδεζηθικλμνξοπρστυφχψω")
_WORD = regex.compile(
    rf"(?<![\w/@.-])[\p{{Latin}}\p{{Cyrillic}}\p{{Greek}}]{{{LEAST_LETTERS},{MOST_LETTERS}}}(?![\w/@])"
)


def spelt_words(text: str) -> list[str]:
    """Those long enough to be recognised with a slip in them."""
    return [word for word in dict.fromkeys(_WORD.findall(plain(text).casefold())) if word not in STOP_WORDS]


@lru_cache(maxsize=256)
def one_slip_away(word: str) -> frozenset[str]:
    """The terms of the words with one letter more, less, other or in its neighbour's place."""
    letters = next((alphabet for alphabet in _ALPHABETS if word[0] in alphabet), "")
    cuts = [(word[:at], word[at:]) for at in range(0 if len(word) >= FIRST_LETTER_FROM else 1, len(word) + 1)]
    near = {head + tail[1::-1] + tail[2:] for head, tail in cuts}
    if len(word) >= ANY_EDIT_LETTERS:
        near |= {head + letter + rest for head, tail in cuts for rest in (tail, tail[1:]) for letter in ("", *letters)}
    return frozenset(stem(it) for it in near - STOP_WORDS - {word})


def halves(word: str) -> list[tuple[str, str]]:
    """The terms of each two words that may have been typed as this one."""
    return [(stem(word[:at]), stem(word[at:])) for at in range(LEAST_PART, len(word) - LEAST_PART + 1)]
