"""Splits a short sentence or a JSON record in two: the value that it ends in, and the wording before that.

It knows no verbs and no attributes. Two facts with one wording are versions of each other, and that is all it can tell.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from minutebook_indexing.data.passages import Passage
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.cues import Cue, has_cue
from minutebook_indexing.text.english import STOP_WORDS, is_past
from minutebook_indexing.text.speakers import split_label
from minutebook_indexing.text.terms import terms

FACT_CHARS = 250
"""A longer sentence says more than one thing."""
VALUE_WORDS = 3
"""Of a value that is neither a name nor a number."""
LISTED = 0.75
"""A list has at least this share of its text in facts, the line that introduces it aside."""

_HEADING = re.compile(r"\A[^\n]{1,80}:\n")
_RECORD = re.compile(r'\{\s*"[^{}]{1,1000}\}')
_ATTRIBUTE = re.compile(r"[pr]|(?:rel|pred|attr|prop)\w*|field|key|属性|关系", re.IGNORECASE)
_VALUE = re.compile(r"[ov]|(?:obj|val)\w*|tail|target|值", re.IGNORECASE)
_IDENTITY = re.compile(r"\w*name|title|subject|entity|姓名|名称", re.IGNORECASE)
_WHEN = re.compile(r"(?:valid_?)?(?:from|to|start|end|until|since)\w*|year|period|season", re.IGNORECASE)
_PERIOD = re.compile(r"\b(?:from|since|until|in|on|between) .*\d{4}|\d{4} ?[-–] ?\d")
"""With either, a fact says for itself when it holds, and the order in which it was told says nothing."""
# A list's number or bullet, a label of one word ("Ana:", "Update:"), or a word aside ("Actually,").
_LEAD_IN = re.compile(
    r"(?:(?:\w+ )?[#\[(]?\d+[.):\]] +|[-*•] +|\[\w+\] +|\w+(?:: +| - |, )(?=\S+ \S+ \S)|\w{1,4}："
    r"|By the way, |Note that )*"
)
_LABEL = re.compile(r"([^:.]{1,30}): +")
_NOW = re.compile(r" (?:now|currently)\b")
_ARTICLES = ("the", "a", "an")
_FORMS_OF_BE = {"is", "are", "was", "were", "has"}
_MADE = re.compile(
    r"(?:creat|found|develop|perform|produc|design|compos|direct|invent|discover|publish|paint|manufactur)ed by"
    r"|(?:written|made|built|sung) by"
)
_PERSONAL = re.compile(
    r"\b(?:I|i|my|me|we|our|your?)\b|^(?:My|We|Our|Your?|He|She|It|They|His|Her|Its|Their|Th[ia][st])\b"
)
_SETTING = re.compile(r"""(?<!\w)['"`‘“]\S{1,40}?['"`’”](?!\w)|\b\d+\b|(?<=[a-z] )(?!I\b)[A-Z]\w+(?: [A-Z]\w+){0,2}""")
_ADDS = re.compile(r"\b(?:add|includ|import|avoid|never|not\b)|n['’]t\b", re.IGNORECASE)
"""Such rules add up, where others set how a thing is done."""
_PLACES = re.compile(r"\b(?:start|begin|end|prefix|suffix)\w*", re.IGNORECASE)
_CHINESE = re.compile(r"(?P<wording>[^，；]{2,40}[是为在叫])(?P<value>[^，；]{1,30})")
_CHINESE_ATTRIBUTE = re.compile(r"(?!本人)[^我你您他她它这那]+的[^我你您他她它]+[是为]")


@dataclass(frozen=True, slots=True)
class Fact:
    """A sentence or a record that ends in a value: "The capital of Peru is" and "Lima"."""

    wording: str
    """All that comes before the value, in lower case, without a label or a list's number."""
    value: str
    """As it was written."""
    start: int
    """Where its sentence or record starts."""
    end: int
    """Where that ends."""
    is_named: bool = False
    """Whether it names its subject, so that it means the same wherever it stands. "I" and "the port" do not."""
    is_state: bool = False
    """Whether it says how something is, and not what happened: "works at", and not "called at"."""
    is_rule: bool = False
    """Whether it is a standing rule that sets a value: "Always answer in French"."""
    is_listed: bool = False
    """Whether its passage says little but named facts, so that nothing around it can change what it is about."""


def facts_in(passage: Passage) -> list[Fact]:
    """In order. Their offsets are in its `text`."""
    text = passage.text
    if passage.lead or "```" in text:
        return []
    if records := list(_RECORD.finditer(text)):
        facts = [fact for record in records for fact in _of_record(record)]
    else:
        facts = [fact for span in sentence_spans(text) for fact in _of_sentence(text, *span)]
    named, said = sum(it.end - it.start for it in facts if it.is_named), len(_HEADING.sub("", split_label(text)[1]))
    return [replace(it, is_listed=True) for it in facts] if named > LISTED * said else facts


def _of_record(found: re.Match[str]) -> Iterator[Fact]:
    """Of a triple only its three fields count. Another record must repeat all but its last."""
    try:
        record: dict[str, Any] = json.loads(found[0])
    except (ValueError, RecursionError):
        return
    fields = list(record.items())
    names = list(record)
    places = range(1, len(names) - 1)
    middle = next((it for it in places if _ATTRIBUTE.fullmatch(names[it]) or _VALUE.fullmatch(names[it + 1])), 0)
    *about, (name, value) = fields[middle - 1 : middle + 2] if middle else fields
    if not (about and isinstance(value, str | int | float)):
        return
    key, subject = next(((key, it) for key, it in about if isinstance(it, str)), ("", ""))
    # Every table has a row 1 and a level "error", and a name is no attribute of an id.
    is_named = bool(subject) and bool(middle or not subject.islower() or _IDENTITY.fullmatch(key))
    is_named &= not (_IDENTITY.fullmatch(name) or subject.lower() in ("i", "me", "we", "user"))
    verb, *joints = str(about[-1][1]).split() or [""]
    is_event = is_past(verb) and joints[-1:] != ["by"]
    is_state = not (is_event or any(map(_WHEN.fullmatch, record)))
    wording = json.dumps(dict(about) | {name: None}, ensure_ascii=False).casefold()
    yield Fact(wording, str(value), *found.span(), is_named, is_state)


def _of_sentence(text: str, start: int, end: int) -> Iterator[Fact]:
    if end - start > FACT_CHARS or text[end - 1] in "?？:：":
        return
    said = _LEAD_IN.sub("", split_label(text[start:end])[1], 1).rstrip(".!。！；")
    if (label := _LABEL.match(said)) and has_cue(label[1], Cue.REVISES):  # Any other may tell what it is about.
        said = said[label.end() :]
    if has_cue(said, Cue.RULE) and (found := _SETTING.search(said)) and not _ADDS.search(said, 0, found.start()):
        yield Fact(_rule_of(found), found[0], start, end, is_rule=True)
        return
    if chinese := _CHINESE.fullmatch(said):
        is_plain = bool(_CHINESE_ATTRIBUTE.fullmatch(chinese["wording"]))
        yield Fact(chinese["wording"], chinese["value"], start, end, is_plain, is_plain)
        return
    words = _NOW.sub("", said).split()
    # The value is the longest ending that can be one, after a word that can say how it is related.
    related = next((place for place, word in enumerate(words) if place and _is_plain(word)), len(words))
    cut = next((cut for cut in range(related + 1, len(words)) if _is_value(words[cut - 1], words[cut:])), None)
    if cut is not None:
        wording, own = " ".join(words[:cut]), words[:cut]
        is_bare = own[0].lower() not in STOP_WORDS and (own[0][0].isupper() or not _FORMS_OF_BE.isdisjoint(own))
        has_name = is_bare or not all(map(str.islower, own[1:]))
        is_named = has_name and not _PERSONAL.search(wording) and not re.search(r"(?:^\w+|\b[a-z]+),", wording)
        value = " ".join(words[cut:])
        yield Fact(wording.casefold(), value, start, end, is_named, _is_state(own) and not _PERIOD.search(value))


def _rule_of(value: re.Match[str]) -> str:
    """A standing rule is seldom put twice in the same words. It is known by the last two before its value, and by
    the value's shape: a prefix such as 'fn_' gives way to 'do_', and not to the suffix '_v2'.
    """
    clause = _PLACES.sub("", value.string[: value.start()].rpartition(",")[2])
    before = [term for term in terms(clause) if " " not in term]
    return " ".join([*before[-2:], re.sub(r"[^\W_]+", "x", value[0].strip("'\"`‘’“”"))])


def _is_plain(word: str) -> bool:
    """Neither a name, a number nor a small word."""
    return word.islower() and word[0].isalpha() and word not in STOP_WORDS


def _is_value(before: str, words: list[str]) -> bool:
    """A name or a number, of which only the last word may be plain; or a few plain words after a small one."""
    words = words[1:] if words[0] in _ARTICLES and len(words) > 1 else words
    if not before.islower() or before.endswith(",") or not _FORMS_OF_BE.isdisjoint(words):
        return False
    if all(map(_is_plain, words)):
        return len(words) <= (VALUE_WORDS if before in STOP_WORDS else 1)
    inner = (word for word in words[:-1] if len(word) > 3)  # shorter ones may be a name's: "de", "van"
    return (
        not (words[0].islower() and words[0].isalpha())
        and not any(map(_is_plain, inner))
        and words[-1] not in STOP_WORDS
    )


def _is_state(wording: list[str]) -> bool:
    """The present tense; or "was" with an attribute or a maker, of which a thing has one for good."""
    plain = [word for word in wording[1:] if _is_plain(word)]
    if any(word.endswith("ing") for before, word in pairwise(wording) if before in _FORMS_OF_BE):
        return False
    if {"is", "are"}.intersection(wording):
        return True
    if {"was", "were"}.intersection(wording):
        return wording[-1] == "of" or bool(_MADE.fullmatch(" ".join(wording[-2:])))
    return not any(map(is_past, plain)) and plain[0].endswith("s")
