"""When the leaderboard sends a request again, and how long it waits first."""

from __future__ import annotations

import random
import time
from email.utils import mktime_tz, parsedate_tz

RETRIES = 32
LONGEST_WAIT = 60.0
REQUEST_SECONDS = 1800.0
SEARCH_RETRIED = frozenset({408, 425, 429, 500, 502, 503, 504})
ADD_RETRIED = SEARCH_RETRIED | {409, 524}

# Without Retry-After the wait doubles between these, so 32 retries outlast a restart of a minute or two.
_FIRST_PAUSE, _LAST_PAUSE = 0.2, 5.0


def pause(retry_after: str, attempt: int, jitter: bool) -> float:
    """The seconds before the next attempt. Jitter keeps workers that failed together from coming back together."""
    asked = retry_after.strip()
    if asked.replace(".", "", 1).isdecimal():
        return min(float(asked), LONGEST_WAIT)
    if date := parsedate_tz(asked):
        return min(max(mktime_tz(date) - time.time(), 0.0), LONGEST_WAIT)
    return min(_FIRST_PAUSE * 2.0 ** min(attempt, 10), _LAST_PAUSE) * (random.uniform(0.5, 1) if jitter else 1)
