"""The small words of English that a clause's shape is read from, and what can be told of a word by its look."""

from collections.abc import Sequence

from minutebook_indexing.text.english import IRREGULAR, STOP_WORDS
from minutebook_indexing.text.statements.lexicon import ATTRIBUTES
from minutebook_indexing.text.terms import stem

PERSONS = {"i": 1, "we": 1, "my": 1, "our": 1, "you": 2, "your": 2}
BE = {"is", "are", "am", "was", "were", "be", "been", "'m", "'re", "'s", "im", "isn't", "aren't", "remains", "became"}
HELPERS = {"has", "have", "'ve", "got", "do", "does", "don't", "doesn't", "will", "'ll"}
JOINTS = {"in", "at", "on", "for", "to", "of", "by", "with", "from", "as", "under", "near", "is", "was", "are"}
ARTICLES = {"a", "an", "the"}
CUES = {"now", "actually", "new", "updated", "latest", "longer", "anymore", "instead", "nowadays"}
IDLE = {"still", "just", "officially", "already", "finally", "recently", "current", "about", "around", "only"}
IDLE |= {"currently", "no", "not"}
DENIALS = {"not", "no", "don't", "doesn't", "isn't", "aren't"}
_NO_SUBJECT = """
    he she it they this that these those there here his her its their what which who when where why how so and but
    some any each every all both one another other someone everyone everything something nothing a an if please let's
    it's that's there's here's what's he's she's they're maybe perhaps suppose imagine
    in on at to for with by from as of after before during without like
"""
NO_SUBJECT = frozenset(_NO_SUBJECT.split())
"""A clause that opens with one of these does not say what it is about."""


def is_past(word: str) -> bool:
    return word.islower() and (word.endswith("ed") or word == "born" or (word in IRREGULAR and word != "goes"))


def is_inflected(word: str) -> bool:
    return word.islower() and word.isalpha() and word not in STOP_WORDS and (word.endswith("s") or is_past(word))


def stands_out(word: str) -> bool:
    """As a name, a number or a quotation does."""
    return not word.replace("-", "").replace("'", "").isalpha() or not word.islower() or word[0] == "'"


def is_named(subject: Sequence[str]) -> bool:
    """Neither "Rent" at the start of a clause nor "The rent" is a name."""
    if subject[0] != "the":
        return stem(subject[-1].lower()) not in ATTRIBUTES or any(map(stands_out, subject[1:])) or "'" in subject[0]
    return any(map(stands_out, subject[1:])) or "of" in subject
