"""Dates relative to when they were said, in English and Chinese: "yesterday", "two weeks ago", "上个月"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from minutebook_indexing.text.dates.calendar import WEEKDAYS, Period, chinese_number
from minutebook_indexing.text.dates.quoted import Quotation, quotation_at, quotations

_DAYS = {
    **dict.fromkeys(("day before yesterday", "前天"), -2),
    **dict.fromkeys(("yesterday", "last night", "昨天", "昨日", "昨晚"), -1),
    **dict.fromkeys(("tomorrow", "明天", "明日", "明早", "明晚"), 1),
    **dict.fromkeys(("day after tomorrow", "后天"), 2),
    "大前天": -3,
    "大后天": 3,
}
_STEPS = {
    "last": -1,
    "this past": -1,
    "this": 0,
    "next": 1,
    "前": -2,
    "上上": -2,
    "上": -1,
    "去": -1,
    "这": 0,
    "本": 0,
    "下": 1,
    "明": 1,
    "下下": 2,
}
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: count for count, word in enumerate(_NUMBER_WORDS, 1)} | {"a": 1}
_WEEKDAY_NUMBERS = {
    **{name.lower(): number for number, name in enumerate(WEEKDAYS)},
    **{name[:3].lower(): number for number, name in enumerate(WEEKDAYS)},
    "tues": 1,
    "thurs": 3,
}
_CHINESE_WEEKDAYS = {name: number for number, name in enumerate("一二三四五六日")} | {"天": 6}

# "The last week of May" and "my last year at school" say nothing about now. Nor does a name in code.
_ENGLISH = re.compile(
    r"(?<![\w./'\"`$-])(?:(?P<day>day before yesterday|day after tomorrow|yesterday|tomorrow|(?<!the )last night)"
    r"|(?<!the )(?<!my )(?<!our )(?<!his )(?<!her )(?<!their )(?P<step>last|this past|next|this(?= weekend)) "
    rf"(?P<unit>weekend|week|month|year|{'|'.join(_WEEKDAY_NUMBERS)})(?! of\b)"
    rf"|(?<!half )(?<!\d,)(?<!twenty )(?<!thirty )(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
    r" (?P<span>day|week|month|year)s? ago)(?:['’]s)?(?![\w(/-]|\.\w| ?=)",
    re.IGNORECASE | re.ASCII,
)
_PRESENT = re.compile(
    r"(?P<day>\b(?:today|tonight|this (?:morning|afternoon|evening))\b|今[天日早晚])"
    r"|(?P<week>\bthis week\b)|(?P<month>\bthis month\b)|(?P<year>\bthis year\b|今年)",
    re.IGNORECASE,
)
_MAY_HAVE_ONE = re.compile(r"yesterday|tomorrow|last |next |this | ago")
# Chinese has no spaces, so each guard names a word that merely ends in the same character: 然后 (then), 马上 (at once).
_CHINESE = re.compile(
    r"(?<![然之以最目提说证聪])(?P<day>大?[前后]天|昨[天日晚]|明[天日早晚])"
    r"|(?<![马晚早以加线一剩楼过失之提目说证])"
    r"(?:(?P<step>上上|下下|[上下这本])个?(?P<unit>周|星期|礼拜|月)(?:(?<!月)(?P<weekday>[一二三四五六日天末])(?![起直下些共]))?"
    r"|(?P<year>[去前明])年)"
    r"|(?<![\d一二三四五六七八九十百零.])(?P<count>\d{1,2}|[一二两三四五六七八九十]{1,3})"
    r"(?:个?(?P<span>天|周|星期)|个(?P<months>月)|(?P<years>年))前"
)


def relative_dates(text: str, today: date | None, begun: Quotation | None = None) -> Iterator[tuple[int, Period]]:
    """Where each relative date ends in the text, and the days that it means.

    One in quoted or forwarded words counts from their own day, and is left out if that is not stated.
    """
    matches = list(_ENGLISH.finditer(text)) if _MAY_HAVE_ONE.search(text.lower()) else []
    if not text.isascii():
        matches = sorted([*matches, *_CHINESE.finditer(text)], key=re.Match.end)
    quoted = quotations(text, begun) if matches else []
    for match in matches:
        if day := within.day if (within := quotation_at(quoted, match.start())) else today:
            with suppress(ValueError, OverflowError):  # the edge of the calendar
                yield match.end(), _resolve({name: words.lower() for name, words in match.groupdict("").items()}, day)


def present_periods(question: str, today: date) -> list[Period]:
    """What a question means by "today" or "this week". In a message they need no note, since its date is shown."""
    with suppress(ValueError, OverflowError):
        return [_shifted(today, str(match.lastgroup), 0) for match in _PRESENT.finditer(question)]
    return []


def annotate_dates(text: str, today: date | None, begun: Quotation | None = None) -> str:
    """Keep the wording of each relative date, and put its days after it: "yesterday (7 May 2023)".

    Quoted words get their own day or no note. `begun` is `columns.quotation_of` the passage.
    """
    for end, period in reversed(list(relative_dates(text, today, begun))):
        text = f"{text[:end]} ({period}){text[end:]}"
    return text


def _resolve(said: dict[str, str], today: date) -> Period:
    if said["day"]:
        return _shifted(today, "day", _DAYS[said["day"]])
    if said.get("year"):
        return _shifted(today, "year", _STEPS[said["year"]])
    if said["count"]:
        span = said["span"] or said["months"] or said["years"]
        return _shifted(today, _UNITS.get(span, span), -(_COUNTS.get(said["count"]) or chinese_number(said["count"])))

    step, unit, weekday = _STEPS[said["step"]], _UNITS.get(said["unit"], said["unit"]), said.get("weekday")
    if unit == "weekend" or weekday == "末":
        sunday = _shifted(today, "week", step).last
        return Period(sunday - timedelta(1), sunday)
    if weekday:  # 上周三 is the Wednesday of last week
        return _shifted(_shifted(today, "week", step).first, "day", _CHINESE_WEEKDAYS[weekday])
    if unit in _WEEKDAY_NUMBERS:  # "last Wednesday" is the nearest one before today
        return _shifted(today, "day", step * ((step * (_WEEKDAY_NUMBERS[unit] - today.weekday())) % 7 or 7))
    return _shifted(today, unit, step)


def _shifted(today: date, unit: str, count: int) -> Period:
    """The day, week (from Monday), month or year that is `count` of them away."""
    if unit == "year":
        return Period.year(today.year + count)
    if unit == "month":
        return Period.month(today.year, today.month + count)
    if unit == "week":
        monday = today + timedelta(7 * count - today.weekday())
        return Period(monday, monday + timedelta(6))
    return Period(today + timedelta(count), today + timedelta(count))
