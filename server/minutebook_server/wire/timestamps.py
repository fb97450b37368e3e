"""Reads a message's time into Unix milliseconds."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from minutebook_indexing.text.dates.calendar import EARLIEST, EPOCH, LATEST
from minutebook_server.wire.policy import Flaw, Review

SECONDS = (1e9, 4e9)
"""As milliseconds these are weeks in early 1970; as seconds, the years 2001 to 2096."""
_NUMBER = re.compile(r"[-+]?\d{1,20}(?:\.\d{1,20})?")


def read_timestamp(value: Any, place: str, review: Review, zone: tzinfo | None) -> int | None:
    """`zone` is that of an ISO 8601 time which names none."""
    if value is None:
        return None
    if (time := milliseconds(value, zone)) is None:
        reason = f"{place} must be Unix milliseconds within the years 1 to 9999"
        review.found(Flaw.TIMESTAMP, reason, "the message is kept undated")
        return None
    if time != value:
        review.found(Flaw.TIMESTAMP, f"{place} must be a whole number of Unix milliseconds", "it is converted")
    return time


def milliseconds(value: Any, zone: tzinfo | None = None) -> int | None:
    """None if it is unreadable or out of range."""
    time = None
    if (number := _number(value)) is not None:
        time = round(number * 1000 if is_seconds(number) else number)
    elif moment := _iso(value, zone):
        time = (moment - EPOCH) // timedelta(milliseconds=1)
    return time if time is not None and EARLIEST <= time <= LATEST else None


def utc_offset(value: Any, zone: tzinfo | None = None) -> int | None:
    """In minutes, of an ISO 8601 time. Programs write UTC wherever their user is, so that says nothing."""
    moment = _iso(value, zone) if _number(value) is None else None
    return (moment and (moment.utcoffset() or timedelta()) // timedelta(minutes=1)) or None


def _iso(value: Any, zone: tzinfo | None) -> datetime | None:
    with suppress(ValueError):
        if isinstance(value, str):
            moment = datetime.fromisoformat(value.strip().upper())
            has_time = len(value.strip()) > len("2023-05-08")
            return moment.replace(tzinfo=moment.tzinfo or (zone if has_time else None) or UTC)
    return None


def is_seconds(value: Any) -> bool:
    return (number := _number(value)) is not None and SECONDS[0] <= number <= SECONDS[1]


def _number(value: Any) -> float | None:
    if isinstance(value, str):
        return float(value) if _NUMBER.fullmatch(value.strip()) else None
    return value if type(value) is int or (type(value) is float and math.isfinite(value)) else None
