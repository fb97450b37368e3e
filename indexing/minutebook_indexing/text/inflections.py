"""Stems in languages other than English, with no setting that says which language a text is in.

A few words seldom show their language. So a word gets a stem from each Snowball stemmer for its script, and two words
match if they share any. These stems are terms of their own, marked with a tilde, and English text has none.
"""

import threading
import unicodedata
from functools import cache, lru_cache

import regex
import Stemmer

from minutebook_indexing.text.english import STOP_WORDS
from minutebook_indexing.text.terms import plain, terms

LANGUAGES = {
    "Latin": ("german", "french", "spanish", "portuguese", "italian", "dutch", "turkish", "swedish", "polish"),
    "Cyrillic": ("russian",),
    "Arabic": ("arabic",),
    "Greek": ("greek",),
    "Devanagari": ("hindi",),
    "Tamil": ("tamil",),
    "Armenian": ("armenian",),
}
LEAST_STEM = 3
MARK = "~"

_WORD = regex.compile(r"(?<![\w/@.-])[\p{L}\p{M}]{2,40}(?![\w/@]|\.\w)")
_SCRIPT = regex.compile("|".join(rf"(?P<{script}>\p{{{script}}})" for script in LANGUAGES))
_NOT_PROSE = regex.compile(r"[\d|{}=<>_/\\]")
# English function words that are common words elsewhere too.
_ENGLISH = STOP_WORDS - {
    "a",
    "i",
    "in",
    "an",
    "am",
    "so",
    "no",
    "me",
    "do",
    "as",
    "was",
    "on",
    "is",
    "her",
    "he",
    "also",
}
_ENGLISH -= {"has", "to", "we", "of", "had", "over", "be", "at", "for", "my", "or", "all", "by", "on"}
_ARABIC_PREFIX = regex.compile(r"^[وف]?(?:[بك]?ال|لل|[بلك])?")
_ARABIC_OWNER = regex.compile(r"ت(?:ي|ك|ه|ها|نا|كم|هم)$")
_FLEETING = regex.compile(r"(?<=\w[^аеёиоуыэюя])[ео](?=[кцлн]$)")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})

_lock = threading.Lock()


def inflections(text: str) -> dict[str, tuple[str, ...]]:
    """For each word that has any, the further terms by which its other forms are found."""
    if text.isascii() and 40 * len(_ENGLISH.intersection(spaced := text.split())) > len(spaced):
        return {}
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)
    words = _WORD.findall(text)
    lower = [word.replace("İ", "i").lower() for word in words]
    english = sum(word in _ENGLISH for word in lower)
    accented = sum(not word.isascii() and word.islower() and _script(word) == "Latin" for word in words)
    # Rows and code have no function words either.
    is_foreign = accented > english or (
        20 * english <= len(words) / 2 and len(_NOT_PROSE.findall(text)) <= len(words) / 2
    )
    found = ((word, _forms(word, is_foreign)) for word in dict.fromkeys(lower) if is_foreign or not word.isascii())
    return {word: forms for word, forms in found if forms}


@lru_cache(maxsize=50_000)
def _forms(word: str, is_foreign: bool) -> tuple[str, ...]:
    script = _script(word)
    spelt = terms(spelling) if (spelling := word.translate(_UMLAUTS)) != word else []
    if script is None or word in STOP_WORDS or (script == "Latin" and len(word) < LEAST_STEM):
        return ()
    if script == "Latin" and not is_foreign:
        return tuple(spelt)
    bases = [word]
    if script == "Arabic":  # its stemmer misses a preposition before a name, and a feminine noun before its owner
        bases += [_ARABIC_PREFIX.sub("", word)]
        bases += [_ARABIC_OWNER.sub("ة", base) for base in bases]
    with _lock:
        stems = [_stemmer(language).stemWord(base) for language in LANGUAGES[script] for base in bases]
    if script == "Cyrillic":  # its stemmer keeps a vowel that drops out: ребёнок, ребёнка
        stems += [_FLEETING.sub("", stem) for stem in stems]
    least = min(LEAST_STEM, len(word))
    return tuple(dict.fromkeys([*spelt, *(MARK + it for it in map(plain, stems) if len(it) >= least)]))


def _script(word: str) -> str | None:
    return found.lastgroup if (found := _SCRIPT.match(word)) else None


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)
