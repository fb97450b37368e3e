"""The day on which a query says that it is asked: "Today is 20 June 2025.", "Current date: 2024/06/07 (Fri) 20:00"."""

import re
from datetime import date

from minutebook_indexing.text.dates.calendar import MONTHS
from minutebook_indexing.text.dates.named import named_dates

SOUGHT_CHARS = 2000
"""It is looked for this near to either end."""

_WEEKDAY = r"(?:[(（]?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\b|(?:星期|周)[一二三四五六日天])[)）]?)"
_MONTH = rf"(?:{'|'.join(name[:3] for name in MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_STATED = re.compile(
    r"(?:(?P<bracket>^\[)|[\[(]?(?:\b(?:today(?:['’]s date)?|(?:the )?(?:current|question|query) (?:date|time|day)"
    r"(?: and time)?|(?:right )?now|the date(?: today)?)(?: is\b:?|['’]s| ?[:=])|\bit(?: is|['’]s) (?:now|today)|^date:"
    r"|^it(?: is|['’]s)|\bas of today,?|\basked on|(?:今天|今日|现在|当前)的?(?:日期|时间)?(?:是|为|[:：])))"
    rf" {{0,3}}(?:{_WEEKDAY},? )?(?:the )?(?P<day>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}} ?年 ?\d\d? ?月 ?\d\d? ?[日号]"
    rf"|{_DAY} (?:of )?{_MONTH},? \d{{4}}|{_MONTH} {_DAY},? \d{{4}})"
    rf"(?:[,，]? ?{_WEEKDAY})?(?:(?:,? (?:at )?|T)\d\d?:\d\d[\d:.+-]{{0,16}}(?: ?(?:[ap]m|utc|z)\b)?)?"
    r"(?(bracket)\])[\])]?[.,;。，]?\s{0,4}",
    re.IGNORECASE | re.MULTILINE,
)


def stated_today(text: str) -> tuple[date | None, str]:
    """That day, and the text without it: it is not what the query asks about."""
    tail = max(len(text) - SOUGHT_CHARS, SOUGHT_CHARS)
    for match in (*_STATED.finditer(text, tail), *_STATED.finditer(text, 0, SOUGHT_CHARS)):
        rest = text[: match.start()] + text[match.end() :]
        # A date in brackets may open any line of a pasted log.
        if rest.strip() and not (match["bracket"] and match.start()):
            for named in named_dates(match["day"]):
                if (period := named.in_year(0)) and period.first == period.last:
                    return period.first, rest
    return None, text
