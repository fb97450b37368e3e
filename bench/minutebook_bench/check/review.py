"""Checks that read the replies which the others collected. A fault common to all replies is thus reported once."""

import re
from collections import Counter
from datetime import datetime
from itertools import pairwise

from minutebook_bench.check.exchange import Breach, Exchange, NotExercised
from minutebook_bench.check.findings import advised, required
from minutebook_bench.check.probe import Probe
from minutebook_bench.check.replies import add_fault, search_fault
from minutebook_common import retrying

PROXY_SECONDS = 100.0


@required
def add_reply(probe: Probe) -> None:
    """Add answers {"success": true} with request_id, user_id and session_id echoed byte for byte, on a retry too."""
    for added in _answered(probe, "add"):
        if fault := add_fault(added.body, added.reply):
            raise Breach(fault, added)


@required
def search_reply(probe: Probe) -> None:
    """Search answers up to top_k items, each with a string id, content that is not empty, and any score as a number."""
    for found in _answered(probe, "search"):
        if fault := search_fault(found.body, found.reply):
            raise Breach(fault, found)


@required
def created_at(probe: Probe) -> None:
    """created_at is optional. Where given, it is an ISO 8601 time such as 2023-05-08T13:56:00Z."""
    given = [
        (found, item["created_at"])
        for found in _answered(probe, "search")
        for item in found.items
        if isinstance(item.get("created_at"), str)
    ]
    if not given:
        raise NotExercised("no item had created_at.")
    for found, text in given:
        if not _is_iso(text):
            raise Breach(f"An item's created_at is {text!r}.", found)


@required
def score_order(probe: Probe) -> None:
    """score is optional. Where given, it agrees with the order: best first."""
    pairs = [
        (found, above, below)
        for found in _answered(probe, "search")
        for above, below in pairwise(item["score"] for item in found.items if type(item.get("score")) in (int, float))
    ]
    if not pairs:
        raise NotExercised("no reply had two scores.")
    for found, above, below in pairs:
        if below > above:
            raise Breach(f"A score of {above} stands before one of {below}.", found)


@advised
def unique_ids(probe: Probe) -> None:
    """No id appears twice in one reply. Entrants report that the leaderboard fails a repeated one."""
    for found in _answered(probe, "search"):
        for name, count in Counter(repr(item["id"]) for item in found.items if item.get("id")).items():
            if count > 1:
                raise Breach(f"The id {name} appears {count} times.", found)


@advised
def retry_after(probe: Probe) -> None:
    """A 429 carries Retry-After in whole seconds. The leaderboard honours up to 60, and retries only 32 times."""
    refusals = [exchange for exchange in probe.exchanges if exchange.status == 429]
    if not refusals:
        raise NotExercised("no request got a 429.")
    for refusal in refusals:
        if not refusal.retry_after.isdecimal() or float(refusal.retry_after) > retrying.LONGEST_WAIT:
            raise Breach("A 429 has no Retry-After of 0 to 60 seconds.", refusal)


@advised
def server_errors(probe: Probe) -> None:
    """No request needs a retry to get past a 500. The leaderboard retries, but meets far more load than this."""
    succeeded = {id(exchange.body) for exchange in probe.exchanges if exchange.status == 200}
    for exchange in probe.exchanges:
        if exchange.status in (500, 502, 504) and id(exchange.body) in succeeded:
            raise Breach(f"{exchange.route.title()} answered {exchange.status}, and 200 at another attempt.", exchange)


@advised
def slow_requests(probe: Probe) -> None:
    """A request may take 30 minutes, but proxies have cut requests at about 100 s and sent them again."""
    slowest = max(probe.exchanges, key=lambda exchange: exchange.seconds)
    if slowest.seconds > PROXY_SECONDS:
        raise Breach(f"{slowest.route.title()} took {slowest.seconds:.0f} s.", slowest)


def _answered(probe: Probe, route: str) -> list[Exchange]:
    answered = [exchange for exchange in probe.binding if exchange.route == route and exchange.status == 200]
    if not answered:
        raise NotExercised(f"no {route.title()} was answered 200.")
    return answered


def _is_iso(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return bool(re.match(r"\d{4}-\d\d-\d\d", text))  # Python also reads bare digits, such as some Unix times
