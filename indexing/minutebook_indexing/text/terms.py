"""Text in any script becomes the terms that BM25 counts."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

import opencc
import regex
import Stemmer

from minutebook_indexing.text.english import IRREGULAR, STOP_WORDS

MAX_TERM_CHARS = 120
"""Longer terms keep their end, where a path has its file name."""

_WIDE = r"\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}_]--[{_WIDE}{_UNSPACED}]]+"
_JOINT = r"(?:[-./\\@']|::|(?<=\d)[:,](?=\d))"
_NUMBER = r"(?= #?(\d{1,6})\b)"
_TOKEN = regex.compile(
    rf"([[{_WIDE}]&&{_LETTER}]+)|([[{_UNSPACED}]&&{_LETTER}]+)"
    rf"|({_WORD}(?>{_JOINT}{_WORD})*+)(?:(?<=\p{{L}}){_NUMBER})?"
    r"|(\p{Emoji_Presentation}|\p{Extended_Pictographic})",
    regex.V1,
)
# The same for ASCII, at five times the pace.
_ASCII_TOKEN = re.compile(rf"(?=\w)()()(\w+(?>{_JOINT}\w+)*+)(?:(?<=[A-Za-z]){_NUMBER})?()", re.ASCII)
# Marks that writers often leave out, and characters that cannot be seen. Indic and Thai marks are letters, and stay.
_OPTIONAL = regex.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u0640\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f]+")
_PLAIN_LETTERS = str.maketrans("’øØłŁđĐı", "'oOlLdDi")
_SEPARATOR = regex.compile(r"[-./\\@:,]+")
_HUMP = regex.compile(
    r"_+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})", regex.V1
)
_CLITIC = regex.compile(r"'(?:s|m|d|ve|ll|re)$|^(?:l|d|j|qu)'", regex.I)
_CLUSTER = regex.compile(r"\P{M}\p{M}*")
_GROUPED_NUMBER = regex.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")

# A version without its "v", an address without its port, a host without its user or path.
_VERSION = regex.compile(r"(?<![\d.])\d+(?:\.\d+)+")
_DOTTED = regex.compile(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)+")
_HOST = regex.compile(r"(?<![\w.-])(?:[\w-]+\.){2,}\p{L}{2,}(?![\w.-])")
_HYPHENATED = regex.compile(r"\p{L}+-\p{L}+|\p{L}+-\d+")

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def terms(text: str) -> list[str]:
    """The terms of a text, with repeats. Stop words count only where there is nothing else."""
    found: list[str] = []
    stopped: list[str] = []
    text = plain(text)
    for wide, unspaced, word, number, emoji in (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text):
        if word:
            word = word[-2 * MAX_TERM_CHARS :]
            if forms := _word_terms(word):
                found += forms
                if number:  # "step 14" and "room 5" are names, though each half is common
                    found.append(f"{forms[0]} {number}")
            else:
                stopped.append(word.casefold())
        elif wide:
            characters = list(map(_simplified, wide))
            found += [*characters, *_pairs(characters)]
        elif unspaced:
            clusters = _CLUSTER.findall(unspaced)
            found += [term[:MAX_TERM_CHARS] for term in (*clusters, *_pairs(clusters))]
        else:
            found.append(emoji)
    return found or stopped


def word_terms(text: str) -> list[str]:
    """Its terms, with Chinese as pairs of characters, and without the pairs of a word and a number."""
    return [term for term in terms(text) if " " not in term and (term.isascii() or len(term) > 1)]


def is_unspaced(term: str) -> bool:
    """Whether it is in a script that is matched by characters and their pairs."""
    return bool((found := _TOKEN.match(term)) and (found[1] or found[2]))


def plain(text: str) -> str:
    """Without the marks that writers often leave out."""
    if text.isascii():
        return text
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text)).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", bare)


@cache
def _simplified(character: str) -> str:
    """One character at a time, so that it becomes the same term in any company."""
    return str(_converter().convert(character))


@cache
def _converter() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def _pairs(characters: list[str]) -> list[str]:
    """Scripts without spaces are matched by overlapping pairs, which needs no dictionary."""
    return [first + second for first, second in pairwise(characters)]


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    """A word's stem; for a path or an identifier, the whole, then each name in it, then their parts."""
    word = _CLITIC.sub("", word)
    if _GROUPED_NUMBER.fullmatch(word):
        word = word.replace(",", "")
    forms = [word.replace("\\", "/")]
    names = _SEPARATOR.split(word)
    if len(names) > 1:
        forms += [forms[0].rpartition("/")[2], *_VERSION.findall(word), *_DOTTED.findall(word), *names]
        forms += [host.partition(".")[2] for host in _HOST.findall(word) if host.count(".") > 1]
        forms += ["".join(names)] * bool(_HYPHENATED.fullmatch(word))
    forms += [part for name in names for part in _HUMP.split(name)]
    folded = (form.casefold() for form in forms)
    return tuple(dict.fromkeys(stem(form)[-MAX_TERM_CHARS:] for form in folded if form and form not in STOP_WORDS))


def stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    with _stemmer_lock:
        return str(_stemmer.stemWord(IRREGULAR.get(word, word)))
