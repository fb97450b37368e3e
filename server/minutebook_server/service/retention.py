"""Deletes, unattended, the users who have not written for the retention period."""

import logging
import threading
from contextlib import AbstractContextManager, closing
from functools import partial

from minutebook_server.background import background
from minutebook_server.store.database import Database
from minutebook_server.store.deleting import forget
from minutebook_server.store.roster import Selection, chosen_users, days_ago

logger = logging.getLogger(__name__)

DAY_SECONDS = 86_400
SWEEPS_A_PERIOD = 100
"""So a user outstays the period by about 1% of it, within the bounds below."""
PAUSE_SECONDS = (1, 600)
_STOP_SECONDS = 5


def retention(url: str, days: float) -> AbstractContextManager[None]:
    """Sweep in the background until the block ends. Several servers may do so at once."""
    return background("retention", partial(_keep_sweeping, url, days), _STOP_SECONDS)


def _keep_sweeping(url: str, days: float, stopping: threading.Event) -> None:
    shortest, longest = PAUSE_SECONDS
    pause = min(max(days * DAY_SECONDS / SWEEPS_A_PERIOD, shortest), longest)
    while not stopping.is_set():
        try:
            with closing(Database(url, 1)) as database:
                _sweep(database, days, stopping)
        except Exception:  # an outage must not end the retention for good
            logger.exception("retention failed")
        stopping.wait(pause)


def _sweep(database: Database, days: float, stopping: threading.Event) -> None:
    idle_since = days_ago(database, days)
    for user in chosen_users(database, Selection(idle_since=idle_since)):
        if stopping.is_set():
            return
        counts = forget(database, user.key, "retention", idle_since)
        if counts["requests"]:
            logger.info("retention deleted a user", extra=counts)
