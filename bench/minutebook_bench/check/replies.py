"""What the contract requires of the body of every 200."""

import math

from minutebook_common.contract import Json

ECHOED = ("request_id", "user_id", "session_id")


def add_fault(sent: Json, reply: object) -> str | None:
    """Why the leaderboard would refuse this reply to an Add, if it would."""
    if not isinstance(reply, dict):
        return "The reply is not a JSON object."
    if reply.get("success") is not True:
        return '"success" is not the boolean true.'
    return next((f'"{name}" is not echoed as it was sent.' for name in ECHOED if reply.get(name) != sent[name]), None)


def search_fault(sent: Json, reply: object) -> str | None:
    """Why the leaderboard would refuse this reply to a Search, if it would."""
    if not isinstance(reply, dict) or not isinstance(reply.get("data"), list):
        return 'The reply is not an object with a list named "data".'
    if len(reply["data"]) > sent["top_k"]:
        return 'There are more items than "top_k".'
    return next(filter(None, map(_item_fault, reply["data"])), None)


def _item_fault(item: object) -> str | None:
    if not isinstance(item, dict):
        return "An item is not an object."
    if not _is_text(item.get("id")):
        return 'An item\'s "id" is missing, empty or not a string.'
    score = item.get("score")
    if score is not None and not (type(score) is int or (type(score) is float and math.isfinite(score))):
        return 'An item\'s "score" is not a number.'
    if not isinstance(item.get("created_at"), str | None):
        return 'An item\'s "created_at" is not a string.'
    content = item.get("content")
    if isinstance(content, list) and content:
        return None if all(map(_is_part, content)) else 'A part of "content" is neither text nor an inline image.'
    return None if _is_text(content) else 'An item\'s "content" is missing, empty, or neither text nor a part array.'


def _is_part(part: object) -> bool:
    match part:
        case {"type": "text", "text": text}:
            return _is_text(text)
        case {"type": "image_url", "image_url": {"url": str(url)}}:
            return url.startswith(tuple(f"data:image/{kind};base64," for kind in ("png", "jpeg", "webp")))
    return False


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())
