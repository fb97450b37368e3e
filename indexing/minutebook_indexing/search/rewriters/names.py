"""The names in a passage, by which it may lead to another."""

import re
from typing import NamedTuple

from minutebook_indexing.data.passages import Passage
from minutebook_indexing.meaning.facts import facts_in
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.speakers import split_label
from minutebook_indexing.text.terms import word_terms

SUBJECT_CHARS = 80
FACT_CHARS = 200
"""In a passage no longer than this, or a list of facts, a value in lower case is a name too: "a goalkeeper"."""

_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-ŽА-Я][\w'’&#+-]*(?:\.\w+)*"
_NAME = re.compile(rf"(?<![\w'’]){_CAPITALISED}(?:(?:(?<=\b[A-Z])\.)? (?:(?:of|de|la|van|von|der) )?{_CAPITALISED})*")
_IDENTIFIER = re.compile(r"(?<![\w./-])[a-z]{2,20}(?:[-_][a-z]{1,20}){0,4}(?:[-_]?\d\w{0,20}|_[a-z]{1,20})\b")
_REFERENCE = re.compile(r"(?<![\w-])[A-Z]{1,8}-?\d{3,12}\b")
_HAN = re.compile(r"[\u4e00-\u9fff]{2,}")
_HAN_JOINTS = re.compile("[的是在和与了叫由于为跟把被给到]|负责|担任|工作|住")
_NO_NAME = re.compile(
    r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|(?:Jan|Febr)uary|March|April|May|June|July|August|October"
    r"|(?:Sept|Nov|Dec)ember|I['’]\w+|\w)s?"
)
_BEFORE_SUBJECT = re.compile(r'\W*(?:\w+: |\d+\. |\w* ?\{"\w+": ?)*')
_AFTER_SUBJECT = re.compile(
    r'\n|\b(?:I|[Ww]e) | \(| (?:is|are|was|were|has|have|had|[a-z]+ed|[a-z]{3,}s)\b|[是在住由]|",'
)


class Name(NamedTuple):
    text: str
    terms: frozenset[str]
    sentence: str


def values_in(passage: Passage) -> list[Name]:
    """The values that it states, other than numbers and dates; and in a short passage, references like PX9931."""
    references = _REFERENCE.findall(passage.text) if len(passage.text) <= FACT_CHARS else []
    return [Name(it, words_of(it), passage.text) for it in references] + [
        Name(it.value, words, passage.text[it.start : it.end] if len(passage.text) > FACT_CHARS else passage.text)
        for it in passage.remember(facts_in)
        if (it.is_named or not it.value.islower())
        and (words := words_of(it.value))
        and not it.value[0].isdigit()
        and not _NO_NAME.fullmatch(it.value)
    ]


def names_in(passage: Passage) -> list[Name]:
    text = split_label(passage.text)[1]
    is_list = any(it.is_listed for it in passage.remember(facts_in))
    found = {name.terms: name for name in values_in(passage)} if len(text) <= FACT_CHARS or is_list else {}
    values = frozenset[str]().union(*found)
    for start, end in sentence_spans(text):
        sentence = text[start:end]
        for name in (*proper_names(sentence), *_other_names(sentence) * (len(text) <= FACT_CHARS)):
            if not (words := words_of(name)) <= values:
                found.setdefault(words, Name(name, words, sentence))
    return list(found.values())


def proper_names(sentence: str) -> list[str]:
    """Any word has a capital at the start."""
    return [it[0] for it in _NAME.finditer(sentence) if (it.start() or " " in it[0]) and not _NO_NAME.fullmatch(it[0])]


def _other_names(sentence: str) -> list[str]:
    """Chinese has no capitals, so whatever lies between its small words is tried."""
    parts = (part for run in _HAN.findall(sentence) for part in _HAN_JOINTS.split(run))
    return [*_IDENTIFIER.findall(sentence), *(part for part in parts if 2 <= len(part) <= 8)]


def subject_of(passage: Passage) -> frozenset[str]:
    """The terms of its title, or of its first words up to a verb."""
    title = passage.context[0] if passage.context and len(passage.context[0]) < SUBJECT_CHARS else ""
    opening = _BEFORE_SUBJECT.sub("", passage.text[: 2 * SUBJECT_CHARS], 1)
    return words_of(split_label(title)[1]) | words_of(_AFTER_SUBJECT.split(opening, 1)[0][:SUBJECT_CHARS])


def words_of(text: str) -> frozenset[str]:
    return frozenset(word_terms(text))
