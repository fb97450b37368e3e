"""What tells a retry from another Add under the same request id.

Stored digests are compared with new ones for ever, so neither of these may change. They cover the known fields, parsed
and unrepaired: spacing, key order and other fields make no other payload.
"""

import hashlib
from typing import Any, NamedTuple

from minutebook_server.wire.body import as_json

_OF_FRAMEWORKS = ("name", "tool_calls", "function_call", "tool_call_id", "refusal", "reasoning_content", "audio")


class Digests(NamedTuple):
    own: bytes
    earlier: bytes
    """As releases before 0.4 made it, which read only the contract's fields."""
    is_plain: bool
    """Whether those are all that the Add has."""


def digests_of(session_id: Any, sent: list[Any]) -> Digests:
    earlier = hashlib.sha256(as_json(session_id).encode())
    for message in sent:
        earlier.update(b"\n" + as_json(_of_the_contract(message), sort_keys=True).encode())
    further = list(map(_beyond_the_contract, sent))
    own = hashlib.sha256(earlier.digest() + as_json(further, sort_keys=True).encode())
    return Digests(b"\2" + own.digest(), b"\1" + earlier.digest(), not any(further))


def _of_the_contract(message: Any) -> Any:
    if not isinstance(message, dict):
        return message
    content = message.get("content")
    parts = list(map(_known_of_part, content)) if isinstance(content, list) else content
    return [message.get("role"), parts, message.get("timestamp")]


def _known_of_part(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    source = part.get("image_url")
    return [part.get("type"), part.get("text"), source.get("url") if isinstance(source, dict) else source]


def _beyond_the_contract(message: Any) -> list[Any]:
    if not isinstance(message, dict):
        return []
    parts = message["content"] if isinstance(message.get("content"), list) else []
    blocks = [it for it in parts if isinstance(it, dict) and it.get("type") not in ("text", "image_url")]
    blocks += [message] if message.get("type") not in (None, "message") else []
    # A framework moves its cache marks from one request to the next.
    known = [{name: it for name, it in block.items() if it is not None and name != "cache_control"} for block in blocks]
    return [*known, *([name, message[name]] for name in _OF_FRAMEWORKS if message.get(name))]
