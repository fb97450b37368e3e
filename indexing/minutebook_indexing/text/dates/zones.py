"""Time zones as people name them, and the offset that one has at a moment."""

import re
from contextlib import suppress
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from minutebook_indexing.text.dates.calendar import DAY_MS, moment

ZONE_FORMS = 'give a name such as "Europe/Oslo", or an offset such as "-07:00"'
_OFFSET = re.compile(r"(?:utc|gmt)? ?(?P<sign>[-+−])(?P<hours>[01]?\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?", re.ASCII)


def zone_named(name: str) -> tzinfo | None:
    name = name.strip().lower()
    if offset := _OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
        return timezone(size if offset["sign"] == "+" else -size)
    known = _names().get("utc" if name == "z" else name.replace(" ", "_"))
    return ZoneInfo(known) if known else None


def offset_in(zone: tzinfo, time: int) -> int:
    """Minutes ahead of UTC. A time at midnight in UTC is how a date without a time is sent, and stays on its day."""
    with suppress(OverflowError):
        if time % DAY_MS:
            return (moment(time).astimezone(zone).utcoffset() or timedelta()) // timedelta(minutes=1)
    return 0


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
