"""Reads JSON records as statements: a triple gives one, and a record of one thing gives one for each field."""

import json
import re
from collections.abc import Iterator
from typing import Any

from minutebook_indexing.text.statements.lexicon import ADDING_VERBS, ATTRIBUTES, HAPPENINGS, READINGS, SEVERAL_NOUNS
from minutebook_indexing.text.statements.statement import Holds, Statement, key_words
from minutebook_indexing.text.terms import terms

MAX_FIELDS = 24
MAX_TRIES = 64
"""Braces in one passage. Code is full of those that open no record."""

_OPENS = re.compile(r'\{\s*"')
_ABOUT_THE_RECORD = re.compile(
    r"(?:(?:fact|record|row|entry|line|edit|rev\w*)_?)?(?:no|num|n|i|idx|index|seq\w*|serial)|(?:fact|record|row|entry)_?id"
    r"|ts|time(?:stamp)?|date|\w+_(?:at|on)|\w+edat|as_?of|rev(?:ision)?|source|confidence|op(?:eration)?|updated?|时间|序号",
    re.IGNORECASE,
)
_PERIOD = re.compile(r"(?:valid_?)?(?:from|to|start|end|until|since)(?:_?(?:date|year|time))?|year|period|season", re.I)
_NAMES_ATTRIBUTE = re.compile(r"p|r|k|rel\w*|pred\w*|attr\w*|prop\w*|field|key|slot|setting|metric|属性|关系", re.I)
_NAMES_VALUE = re.compile(r"o|v|obj\w*|(?:new_?)?val\w*|tail|target\w*|answer|值", re.IGNORECASE)
_NAMES_THING = re.compile(
    r"\w*(?:id|name)|s|subj\w*|entity|user|person|who|employee|account|service|project|ticket|device|key|姓名|名称|用户",
    re.IGNORECASE,
)
_IDENTIFIES = re.compile(r"(?:\w+_)?(?:id|no|uuid)|[a-z]+Id")
_CUE = re.compile(r"updat|correct|chang|edit|replac|revis|更[新正]|修改", re.IGNORECASE)
_decoder = json.JSONDecoder()


def records_in(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Each innermost or whole record, with its start and end."""
    end = 0
    for _, opening in zip(range(MAX_TRIES), _OPENS.finditer(text), strict=False):
        if opening.start() >= end:
            try:
                record, stop = _decoder.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            if not any(isinstance(it, list) and any(isinstance(one, dict) for one in it) for it in record.values()):
                yield opening.start(), (end := stop), record


def record_statements(text: str, start: int, end: int, record: dict[str, Any]) -> Iterator[Statement]:
    fields = {name: value for name, value in _flat(record) if not _ABOUT_THE_RECORD.fullmatch(name)}
    if not 2 <= len(fields) <= MAX_FIELDS or any(map(_PERIOD.fullmatch, fields)):
        return
    before = text[text.rfind("\n", 0, start) + 1 : start][-40:]
    asides = [f"{name if value == 'true' else ''} {value}" for name, value in _flat(record) if name not in fields]
    cued = bool(_CUE.search(" ".join([before, *asides])))
    if triple := _triple(fields):
        subject, attribute, value = triple
        if (holds := _holds(attribute, Holds.ONE)) is not None:
            key = " ".join([*key_words(subject), "|", *terms(attribute)])
            yield Statement(key, value, start, end, holds, cued=cued, timeless=True, listed=True)
        return
    (identity, thing), *others = fields.items()
    # Two people may have one name.
    thing += "".join(f" {value}" for name, value in others if _IDENTIFIES.fullmatch(name))
    others = [(name, value) for name, value in others if not _IDENTIFIES.fullmatch(name)] or others
    if any(not HAPPENINGS.isdisjoint(terms(name)[-1:]) for name, _ in others):
        return
    if not (_NAMES_THING.fullmatch(identity) or cued or len(others) == 1):
        return
    for name, value in others:
        is_plain = len(others) == 1 or not ATTRIBUTES.isdisjoint(terms(name))
        holds = _holds(name, Holds.ONE if is_plain and not _NAMES_VALUE.fullmatch(name) else Holds.UNSURE)
        field = re.compile(rf'"{re.escape(name.rpartition(".")[2])}"\s*:\s*(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)')
        if holds is not None and len(found := list(field.finditer(text, start, end))) == 1:
            key = " ".join([*key_words(thing), "|", *terms(name), "field"])
            span = (start, end) if len(others) == 1 else found[0].span()
            yield Statement(key, value, *span, holds, cued=cued, timeless=True)


def _flat(record: dict[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    """A list adds up, and is left out."""
    for name, value in record.items():
        if isinstance(value, dict) and path.count(".") < 2:
            yield from _flat(value, f"{path}{name}." * (len(record) > 1))
        elif isinstance(value, str | int | float):
            yield path + name, value if isinstance(value, str) else json.dumps(value)


def _triple(fields: dict[str, str]) -> tuple[str, str, str] | None:
    """Subject, attribute and value, by the names of the last two or else by the look of three."""
    fields = {name: value for name, value in fields.items() if name != "id" or len(fields) <= 3}
    attributes = [name for name in fields if _NAMES_ATTRIBUTE.fullmatch(name)]
    values = [name for name in fields if _NAMES_VALUE.fullmatch(name)]
    names = list(fields)
    if len(names) == 3 and not attributes and re.fullmatch(r"[a-z][a-z_ /]+", fields[names[1]]):
        is_attribute = values == names[2:] or ATTRIBUTES.isdisjoint(terms(" ".join(names[1:])))
        attributes = names[1:2] * (is_attribute and HAPPENINGS.isdisjoint(terms(names[1])))
    if not attributes or not (values or len(names) == 3):
        return None
    attribute = attributes[-1]
    value = values[-1] if values else next(name for name in reversed(names) if name != attribute)
    subject = " ".join(fields[name] for name in names if name not in (attribute, value) and not name.startswith("old"))
    return subject, fields[attribute], fields[value]


def _holds(attribute: str, otherwise: Holds) -> Holds | None:
    found = terms(attribute)
    if not found or found[-1] in READINGS - {"valu"} or (len(found) == 1 and found[0] in ADDING_VERBS):
        return None
    return Holds.SEVERAL if found[-1] in SEVERAL_NOUNS else otherwise
