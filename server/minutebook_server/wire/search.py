"""Reads a Search."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from minutebook_indexing.data.messages import storable
from minutebook_indexing.data.only import Only
from minutebook_indexing.data.requests import Search
from minutebook_indexing.profile.tables import MAX_WEIGHT
from minutebook_server.errors import Invalid
from minutebook_server.wire.body import check_names, read_id, read_object, read_session
from minutebook_server.wire.content import as_text, read_parts
from minutebook_server.wire.policy import Flaw, Review
from minutebook_server.wire.timestamps import milliseconds, utc_offset

DEFAULT_TOP_K = 100
MAX_TOP_K = 1000
_SWITCHES = ("withhold", "raw", "explain", "relevant")
_FIELDS = ("query", "options", "user_id", "top_k", "max_tokens", "weights", "now", "only", *_SWITCHES)
_CONDITIONS = ("session_id", "speaker", "since", "before")
_DIGITS = re.compile(r"\s*-?\d{1,12}\s*")


@dataclass(frozen=True, kw_only=True)
class SearchRequest(Search):
    user_id: str
    is_array: bool


def read_search(body: bytes, review: Review, max_pixels: int, signals: Mapping[str, float]) -> SearchRequest:
    fields = read_object(body, review)
    user_id, query = read_id(fields, "user_id"), fields.get("query")
    check_names(fields, _FIELDS, "the request", review)
    top_k = _read_top_k(fields.get("top_k"), review)
    max_tokens = _read_max_tokens(fields.get("max_tokens"), review)
    withhold, *switches = (_read_switch(fields.get(name), name, review) for name in _SWITCHES)
    now, offset = _read_now(fields.get("now"), review)
    weights = _read_weights(fields.get("weights"), signals)
    options = _read_options(fields.get("options"), review)
    if not (parts := read_parts(query, "query", review, max_pixels)):
        skipped_image = isinstance(query, list) and any(isinstance(p, dict) and "image_url" in p for p in query)
        flaw = Flaw.IMAGE if skipped_image else Flaw.UNWORKABLE
        review.found(flaw, "query must hold text or an image", "nothing is found")
    only = _read_only(fields.get("only"), review)
    search = parts, options, top_k, max_tokens, weights, now, offset, only, withhold
    raw, explain, relevant = map(bool, switches)
    return SearchRequest(*search, raw, explain, relevant, user_id=user_id, is_array=isinstance(query, list))


def _read_only(value: Any, review: Review) -> Only | None:
    """No policy forgives a flaw here: results from outside it would pass for what was asked."""
    if value is None:
        return None
    if not isinstance(value, dict):
        raise Invalid(f"only must be an object with any of {', '.join(_CONDITIONS)}")
    check_names(value, _CONDITIONS, "only", review, Flaw.UNHEEDED)
    session_id, speaker, *period = map(value.get, _CONDITIONS)
    if not (speaker is None or (isinstance(speaker, str) and speaker.strip())):
        raise Invalid("only.speaker must be a name or a role")
    since, before = times = [milliseconds(time) for time in period]
    if times.count(None) != period.count(None):
        raise Invalid("only.since and only.before must be Unix milliseconds or ISO 8601, such as 2024-05-08")
    if since is not None and before is not None and before <= since:
        raise Invalid("only.before must be later than only.since, and is not itself in the period")
    return Only(None if session_id is None else read_session(value), speaker and storable(speaker), since, before)


def _read_now(value: Any, review: Review) -> tuple[int | None, int | None]:
    if value is not None and (time := milliseconds(value)) is None:
        review.found(Flaw.UNWORKABLE, "now must be Unix milliseconds or an ISO 8601 time", "it is ignored")
    return (None, None) if value is None or time is None else (time, utc_offset(value))


def _read_switch(value: Any, name: str, review: Review) -> bool | None:
    if isinstance(value, bool | None):
        return value
    review.found(Flaw.UNWORKABLE, f"{name} must be true or false", "it is ignored")
    return None


def _whole_number(value: Any, name: str, review: Review) -> int | None:
    if isinstance(value, str) and _DIGITS.fullmatch(value):
        review.found(Flaw.CONTENT, f"{name} must be a number and not a string", "it is converted")
        return int(value)
    return int(value) if type(value) is int or (type(value) is float and value.is_integer()) else None


def _read_top_k(value: Any, review: Review) -> int:
    if value is None:
        review.found(Flaw.LOOSE, "top_k is required: send the most results that you want")
        return DEFAULT_TOP_K
    asked = _whole_number(value, "top_k", review)
    top_k = DEFAULT_TOP_K if asked is None else min(max(asked, 0), MAX_TOP_K)
    if top_k != asked or not top_k:
        review.found(Flaw.UNWORKABLE, f"top_k must be a whole number from 1 to {MAX_TOP_K:,}", f"{top_k} is used")
    return top_k


def _read_max_tokens(value: Any, review: Review) -> int | None:
    budget = _whole_number(value, "max_tokens", review)
    if value is not None and (budget is None or budget < 1):
        review.found(Flaw.UNWORKABLE, "max_tokens must be a whole number above 0", "the server's budget is used")
        return None
    return budget


def _read_options(value: Any, review: Review) -> tuple[str, ...]:
    if value is None:
        return ()
    if not isinstance(value, list) or not all(isinstance(option, str) for option in value):
        review.found(Flaw.CONTENT, "options must be an array of strings", "they are read as text")
    return tuple(map(as_text, value if isinstance(value, list) else [value]))


def _read_weights(value: Any, signals: Mapping[str, float]) -> Mapping[str, float]:
    """No policy forgives a wrong one: the leaderboard sends none, and whoever does is measuring something."""
    if value is None:
        return {}
    if not isinstance(value, dict) or not value.keys() <= signals.keys():
        raise Invalid(f"weights must be an object whose keys are among: {', '.join(signals)}")
    for name, weight in value.items():
        if type(weight) not in (int, float) or not abs(weight) <= MAX_WEIGHT:
            raise Invalid(f"weights.{name} must be a number from -{MAX_WEIGHT} to {MAX_WEIGHT}")
    return value
