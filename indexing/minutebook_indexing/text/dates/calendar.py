"""Periods of whole days, and their names in words."""

from calendar import monthrange
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY_MS = 86_400_000
EARLIEST, LATEST = -62_135_596_800_000, 253_402_300_799_999
"""The years 1 to 9999."""
_CHINESE_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}


class Period(NamedTuple):
    first: date
    last: date

    @classmethod
    def month(cls, year: int, month: int) -> "Period":
        """A month past 12 or below 1 falls in another year."""
        year, month = year + (month - 1) // 12, (month - 1) % 12 + 1
        return cls(date(year, month, 1), date(year, month, monthrange(year, month)[1]))

    @classmethod
    def year(cls, year: int) -> "Period":
        return cls(date(year, 1, 1), date(year, 12, 31))

    @property
    def days(self) -> tuple[int, int]:
        """Its first and last day, counted from 1970."""
        return (self.first - EPOCH.date()).days, (self.last - EPOCH.date()).days

    def __str__(self) -> str:
        first, last = self
        if first == last:
            return day_in_words(first)
        if self == Period.year(first.year):
            return str(first.year)
        if self == Period.month(first.year, first.month):
            return f"{MONTHS[first.month - 1]} {first.year}"
        if (first.year, first.month) == (last.year, last.month):
            return f"{first.day}–{day_in_words(last)}"
        return f"{day_in_words(first).removesuffix(f' {last.year}')} – {day_in_words(last)}"


def moment(time: int) -> datetime:
    """Unix milliseconds as a time in UTC, for any year from 1 to 9999."""
    return EPOCH + timedelta(milliseconds=time)


def local_time(time: int, utc_offset: int | None) -> int:
    """What a clock showed that is so many minutes ahead of UTC, in milliseconds since 1970 and within the calendar."""
    return min(max(time + 60_000 * (utc_offset or 0), EARLIEST), LATEST)


def day_in_words(day: date, weekday: bool = False) -> str:
    """As in "8 May 2023" or "Mon 8 May 2023", whatever the locale."""
    return f"{WEEKDAYS[day.weekday()][:3]} " * weekday + f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def chinese_number(text: str) -> int:
    """A number below 100, in digits or in Chinese numerals."""
    if text.isdecimal():
        return int(text)
    tens, ten, units = text.rpartition("十")
    return (10 * _CHINESE_DIGITS.get(tens, 1) if ten else 0) + _CHINESE_DIGITS.get(units, 0)
