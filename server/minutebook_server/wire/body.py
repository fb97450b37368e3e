"""A request's body as a JSON object, and the fields that every request shares."""

import json
import re
from collections.abc import Collection
from itertools import islice
from typing import Any

from minutebook_server.errors import ApiError, Code, Invalid, TooLarge
from minutebook_server.wire.policy import Flaw, Review

Fields = dict[str, Any]
MAX_ID_CHARS = 4096
MAX_VALUES = 1_000_000
"""Three bytes of `[],` become seventy once parsed, and nothing else in the process runs meanwhile."""
# Passes over strings. It matches at the end too, or it would try again from each byte after the last value.
_UP_TO_A_VALUE = re.compile(rb'(?>[^",\[{]++|"(?>[^"\\]++|\\.?)*+"?)*+(?:[,\[{]|\Z)', re.DOTALL)
_UNFINISHED = re.compile(r"[\w\\.+-]{0,12}\s*+")
_TOO_DEEP = "the body is nested too deeply: send structured content as text"
_FIELD_NAME = re.compile(r"[a-zA-Z_]{1,30}")


def read_object(body: bytes, review: Review) -> Fields:
    if _has_too_many_values(body):
        raise TooLarge(f"the body must hold at most {MAX_VALUES:,} JSON values")
    try:
        fields = json.loads(body)
    except RecursionError:
        raise Invalid(_TOO_DEEP) from None
    except ValueError as error:
        if _is_cut_off(error):
            review.found(Flaw.CUT_OFF, "the body is empty or cut off: send the whole JSON object")
        raise ApiError(400, Code.BAD_JSON, "the body is not valid JSON: send a JSON object in UTF-8") from None
    if not isinstance(fields, dict):
        raise Invalid("the body must be a JSON object")
    return fields


def as_json(value: Any, **style: Any) -> str:
    """A part of the body, written back. It may be nested just shallowly enough to have been read."""
    try:
        return json.dumps(value, **style)
    except RecursionError:
        raise Invalid(_TOO_DEEP) from None


def _has_too_many_values(body: bytes) -> bool:
    if len(body) <= MAX_VALUES or sum(map(body.count, b",[{")) <= MAX_VALUES:
        return False
    return next(islice(_UP_TO_A_VALUE.finditer(body), MAX_VALUES + 2, None), None) is not None


def _is_cut_off(error: ValueError) -> bool:
    if isinstance(error, UnicodeDecodeError):
        return error.reason == "unexpected end of data"
    if not isinstance(error, json.JSONDecodeError) or error.doc.lstrip()[:1] not in ("", "{"):
        return False
    in_last_token = error.msg != "Extra data" and _UNFINISHED.fullmatch(error.doc, error.pos)
    return bool(in_last_token) or error.msg.startswith("Unterminated string")


def read_id(fields: Fields, name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str) or not 0 < len(value) <= MAX_ID_CHARS:
        raise Invalid(f"{name} must be a string of 1 to {MAX_ID_CHARS:,} characters")
    # Raw bytes can spell a character as two surrogates. JSON cannot, so an echo or an export would be another id.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def read_session(fields: Fields) -> str:
    """One that is stored. An Add that named none is in the session ""."""
    return "" if fields.get("session_id") == "" else read_id(fields, "session_id")


def check_names(fields: Fields, known: Collection[str], place: str, review: Review, flaw: Flaw = Flaw.LOOSE) -> None:
    for name in fields:
        if name not in known:
            # A name that could be anything else than a misspelt field is payload, and is not echoed.
            shown = f"the unknown field {name}" if _FIELD_NAME.fullmatch(name) else "an unknown field"
            review.found(flaw, f"{place} has {shown}: send only {', '.join(known)}")
            return
