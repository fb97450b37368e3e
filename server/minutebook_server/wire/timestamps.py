"""Reads a message's time into Unix milliseconds."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from minutebook_indexing.dates.calendar import EPOCH
from minutebook_server.wire.policy import Flaw, Review

EARLIEST, LATEST = -62_135_596_800_000, 253_402_300_799_999
"""The years 1 to 9999."""
SECONDS = (1e9, 4e9)
"""As milliseconds these are weeks in early 1970; as seconds, the years 2001 to 2096."""
_NUMBER = re.compile(r"[-+]?\d{1,20}(?:\.\d{1,20})?")


def read_timestamp(value: Any, place: str, review: Review) -> int | None:
    if value is None:
        return None
    time = _milliseconds(value)
    if time is None or not EARLIEST <= time <= LATEST:
        reason = f"{place} must be Unix milliseconds within the years 1 to 9999"
        review.found(Flaw.TIMESTAMP, reason, "the message is kept undated")
        return None
    if time != value:
        review.found(Flaw.TIMESTAMP, f"{place} must be a whole number of Unix milliseconds", "it is converted")
    return time


def _milliseconds(value: Any) -> int | None:
    if isinstance(value, str):
        if not _NUMBER.fullmatch(value := value.strip()):
            with suppress(ValueError):
                moment = datetime.fromisoformat(value.upper())
                return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(milliseconds=1)
            return None
        value = float(value)
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return round(value * 1000 if SECONDS[0] <= value <= SECONDS[1] else value)
    return None
