"""A request's body as a JSON object, and the fields that every request shares."""

import json
import re
from collections.abc import Collection
from typing import Any

from pydantic_core import from_json

from minutebook_server.errors import ApiError, Code, Invalid
from minutebook_server.wire.policy import Flaw, Review

Fields = dict[str, Any]
MAX_ID_CHARS = 4096
_FIELD_NAME = re.compile(r"[a-zA-Z_]{1,30}")


def read_object(body: bytes, review: Review) -> Fields:
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        if _is_cut_off(body):
            review.found(Flaw.CUT_OFF, "the body is empty or cut off: send the whole JSON object")
        raise ApiError(400, Code.BAD_JSON, "the body is not valid JSON: send a JSON object in UTF-8") from None
    if not isinstance(fields, dict):
        raise Invalid("the body must be a JSON object")
    return fields


def _is_cut_off(body: bytes) -> bool:
    try:
        from_json(body)
    except ValueError as error:
        return str(error).startswith("EOF") and body.lstrip()[:1] in (b"", b"{")
    return False


def read_id(fields: Fields, name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str) or not 0 < len(value) <= MAX_ID_CHARS:
        raise Invalid(f"{name} must be a string of 1 to {MAX_ID_CHARS:,} characters")
    return value


def check_names(fields: Fields, known: Collection[str], place: str, review: Review) -> None:
    for name in fields:
        if name not in known:
            # A name that could be anything else than a misspelt field is payload, and is not echoed.
            shown = f"the unknown field {name}" if _FIELD_NAME.fullmatch(name) else "an unknown field"
            review.found(Flaw.LOOSE, f"{place} has {shown}: send only {', '.join(known)}")
            return
