"""The figures in a sentence: amounts, percentages, dates and counts, each with the words around it."""

import re
from typing import NamedTuple

from minutebook_indexing import terms

MONEY, SHARE, DATE, COUNT = "money", "share", "date", "count"

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_AMOUNT = r"\d+(?:[,.]\d+)*(?:[-–]\d+(?:[,.]\d+)*)?"
_FIGURE = re.compile(
    rf"(?<![\w.:/-])(?:(?P<{DATE}>{_MONTH} \d\d?(?:st|nd|rd|th)?\b|\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}"
    rf"|\d{{4}}-\d\d-\d\d)"
    rf"(?:,? \d{{4}})?|(?P<{MONEY}>[$€£¥]{_AMOUNT}[kK]?|{_AMOUNT} ?(?:dollars|euros|USD|EUR|GBP))"
    rf"|(?P<{SHARE}>{_AMOUNT} ?(?:%|percent))|(?!(?:19|20)\d\d\b)(?P<{COUNT}>{_AMOUNT})(?![:/.]?\d| ?[AaPp][Mm]\b))"
)
_UNIT = re.compile(r"[ -]?([A-Za-z]+(?: (?!and|to|of|on|in|for|with|from|so|but|by|at|per|a\b)[a-z-]+)?)")
_CHANGES = (
    r"(?:in|de)creas|rais|lower|reduc|cut|extend|shorten|adjust|chang|mov|push|postpon|reschedul|updat|revis|bump|grow|grew"
    r"|ris|rose|drop|fell|fall|improv|expand|went (?:up|down)|gone (?:up|down)|up|down"
)
_CHANGED = re.compile(
    rf"(?:\b(?:{_CHANGES})\w*\b[^,.;?]{{0,60}} to|\b(?:now|revised|updated|extended|adjusted|rescheduled|increased"
    r"|reduced|reached)\b[^,.;?\d]{0,32}?|\bnew(?: \w+){0,3}) (?:about |around |only |just |over )?$",
    re.IGNORECASE,
)
_NOT_YET = re.compile(
    r"\b(?:if|whether|should|could|would|maybe|want(?:ed)? to|hop(?:e|ing) to|plan(?:ning)? to"
    r"|how (?:can|do|to)|considering|thinking (?:of|about))\b[^,.;?]{0,50}$",
    re.IGNORECASE,
)
_EARLIER = re.compile(r"\b(?:from|was|were|than|instead of|not|since|previous(?:ly)?|old|original(?:ly)?) (?:\w+ )?$")


class Measure(NamedTuple):
    kind: str
    value: str
    unit: frozenset[str]
    """The terms of what a count counts."""
    start: int
    is_changed: bool
    """Whether the sentence says that this is what something has become."""
    is_asserted: bool
    """Not a wish, a question or what there was before."""


def measures_in(sentence: str) -> list[Measure]:
    found = []
    for match in _FIGURE.finditer(sentence):
        kind, before = str(match.lastgroup), sentence[max(match.start() - 100, 0) : match.start()]
        unit = _UNIT.match(sentence, match.end()) if kind == COUNT else None
        value = re.sub(r"(?<=\d)(?:st|nd|rd|th)|,|(?<=[A-Z][a-z]{2})[a-z.]+", "", match[kind])
        is_asserted = not (_NOT_YET.search(before) or _EARLIER.search(before))
        counted = frozenset(terms(unit[1])) if unit else frozenset[str]()
        found.append(Measure(kind, value, counted, match.start(), bool(_CHANGED.search(before)), is_asserted))
    return found
