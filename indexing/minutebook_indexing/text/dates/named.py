"""Dates that a text names outright, in English, Chinese or digits: "7 May 2023", "in June", "1月中旬"."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from minutebook_indexing.text.dates.calendar import MONTHS, Period, chinese_number

_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}
_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|Sept)\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>\d{4,})\b"
_PART = (
    r"(?:(?P<part>early|mid|late|beginning|start|middle|end|(?:first|second|third|last) week(?:end)?)(?: of |[ -]))?"
)
# Tried from every digit of a long number, this would take quadratic time.
_HAN_YEAR = r"(?<!\d)(?P<year>\d{4,}+)"
_HAN = r"(?:\d{1,2}|[一二三四五六七八九十]{1,3})"
_PART_DAYS = {
    **dict.fromkeys(("early", "beginning", "start", "上旬", "初"), (1, 10)),
    **dict.fromkeys(("mid", "middle", "中旬"), (11, 20)),
    **dict.fromkeys(("late", "end", "last", "下旬", "底", "末"), (21, 31)),
    "first": (1, 7),
    "second": (8, 14),
    "third": (15, 21),
}
_SEASON_MONTHS = {
    "spring": (3, 5),
    "summer": (6, 8),
    "autumn": (9, 11),
    "fall": (9, 11),
    "winter": (12, 14),
    "上半年": (1, 6),
    "下半年": (7, 12),
}

# Most exact first: text that one pattern has read is hidden from the rest.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<![\d.])(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        r"(?<![\d.-])(?P<year>\d{4})-(?P<month>\d\d)(?![\d-])",
        rf"(?:{_HAN_YEAR} ?年 ?)?(?<!\d)(?P<month>{_HAN}) ?[月월]份?"
        rf" ?(?:(?P<day>{_HAN}) ?[日号일]|(?P<part>[上中下]旬|初|底|末))?",
        rf"(?:{_HAN_YEAR}年)?(?P<season>[上下]半年)",
        rf"{_HAN_YEAR} ?年",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?",
        rf"\b{_PART}{_MONTH},? (?:of )?{_YEAR}",
        # Alone, "may" and "march" are mostly verbs, and "June" may be a person.
        rf"\b(?:(?:in|during|since|of|by|until|last|this|between|and) |(?=early|mid|late))"
        rf"(?:the )?{_PART}{_MONTH}(?!')",
        rf"\b(?:in|during|over|last|this) (?:the )?(?P<season>spring|summer|autumn|fall|winter)\b(?: (?:of )?{_YEAR})?",
        rf"\b(?P<season>spring|summer|autumn|fall|winter) (?:of )?{_YEAR}",
        rf"\b(?:in|during|of|year) {_YEAR}",
    )
]
_MAY_NAME_ONE = re.compile(rf"\d{{4}}|[月월]|半年|\b(?:{_MONTH}|spring|summer|autumn|fall|winter)", re.IGNORECASE)


@dataclass(frozen=True)
class NamedDate:
    year: int | None
    months: tuple[int, int] = (1, 12)
    days: tuple[int, int] | None = None

    def in_year(self, year: int) -> Period | None:
        """The days that it covers, taking `year` if it names none. None if there is no such date."""
        year = year if self.year is None else self.year
        with suppress(ValueError, OverflowError):
            first, last = Period.month(year, self.months[0]).first, Period.month(year, self.months[1]).last
            if self.days:
                return Period(first.replace(day=self.days[0]), date(year, first.month, min(self.days[1], last.day)))
            return Period(first, last)
        return None


def named_dates(text: str) -> list[NamedDate]:
    """Every date named in the text, most exact first. An absurd one, such as a 13th month, is left out.

    Each one's `in_year(year)` gives its `first` and `last` day, in that year if it names none; or None.
    """
    found: list[NamedDate] = []
    if _MAY_NAME_ONE.search(text):
        for pattern in _PATTERNS:
            if matches := [match.groupdict() for match in pattern.finditer(text)]:
                found += filter(None, map(_read, matches))
                text = pattern.sub("\n", text)
    return found


def _read(fields: dict[str, str | None]) -> NamedDate | None:
    year = int(digits[:5]) if (digits := fields.get("year")) else None
    if season := fields.get("season"):
        return NamedDate(year, _SEASON_MONTHS.get(season.lower(), (1, 12)))
    if not (name := fields.get("month")):
        return NamedDate(year)
    month = _MONTH_NUMBERS.get(name[:3].lower()) or chinese_number(name)
    if day := fields.get("day"):
        days: tuple[int, int] | None = (chinese_number(day),) * 2
    else:
        days = _PART_DAYS.get((fields.get("part") or "").lower().partition(" ")[0])
    return NamedDate(year, (month, month), days) if 1 <= month <= 12 else None
