"""Messages and images, and their form on the wire."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol, Union, runtime_checkable

from minutebook_common.contract import Json, image_part, milliseconds, text_part

_SIGNATURES = {"image/png": rb"\x89PNG", "image/jpeg": rb"\xff\xd8\xff", "image/webp": rb"(?s)RIFF....WEBP"}


@dataclass(frozen=True, init=False)
class Image:
    """A JPEG, PNG or WebP image, from a path or from the file's bytes."""

    data: bytes = field(repr=False)
    media_type: str

    def __init__(self, source: bytes | str | os.PathLike[str]) -> None:
        data = source if isinstance(source, bytes) else Path(source).expanduser().read_bytes()
        media_type = next((name for name, signature in _SIGNATURES.items() if re.match(signature, data)), None)
        if media_type is None:
            name = "The data" if isinstance(source, bytes) else repr(str(source))
            raise ValueError(f"{name} is not a JPEG, PNG or WebP image.")
        object.__setattr__(self, "data", data)
        object.__setattr__(self, "media_type", media_type)

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()


# A string is always text. A path, or bytes, is an image. A mapping is a part in wire form.
Part = Union[str, Image, bytes, "os.PathLike[str]", Mapping[str, Any]]
Content = Union[Part, Iterable[Part]]


@dataclass(frozen=True)
class Message:
    content: Content
    role: str = "user"
    timestamp: datetime | int | None = None
    """When it was said: Unix milliseconds, or a datetime, taken as UTC if it has no zone."""
    speaker: str | None = None
    """The contract has no field for a name, so it goes before the text: `Ana: ...`."""


@runtime_checkable
class Model(Protocol):
    """A message or a block as the SDKs of OpenAI and Anthropic return it."""

    def model_dump(self, *, mode: Any, by_alias: bool, exclude_none: bool) -> Json: ...


AnyMessage = Union[Message, str, Mapping[str, Any], Model]


def encode_message(message: AnyMessage, offset: bool = False) -> Json:
    """A string is a user's message. A mapping is in wire form or a framework's, and may hold a datetime or images."""
    if isinstance(message, str):
        message = Message(message)
    if isinstance(message, Message):
        content = _labelled(encode_content(message.content), message.speaker)
        wire: Json = {"role": message.role, "content": content, "timestamp": message.timestamp}
    else:
        wire = _plain(message)
        if wire.get("content") is not None:
            wire["content"] = encode_content(wire["content"])

    time = wire.pop("timestamp", None)
    if isinstance(time, datetime):
        if offset and time.utcoffset():
            wire.setdefault("time_zone", f"{time:%z}"[:5])
        time = milliseconds(time)
    return wire if time is None else {**wire, "timestamp": time}


def _plain(value: Any) -> Any:
    """With each of an SDK's objects as the JSON that it stands for."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if isinstance(value, Mapping):
        return {name: _plain(inner) for name, inner in value.items()}
    return list(map(_plain, value)) if isinstance(value, (list, tuple)) else value


def encode_content(content: Content) -> str | list[Json]:
    if isinstance(content, str):
        return content
    if isinstance(content, (Image, bytes, os.PathLike, Mapping)):
        return [_encode_part(content)]
    return [_encode_part(part) for part in content]


def _encode_part(part: Part) -> Json:
    if isinstance(part, str):
        return text_part(part)
    if isinstance(part, Mapping):
        return dict(part)
    if not isinstance(part, (Image, bytes, os.PathLike)):
        raise TypeError(f"Content is text, an Image, a path or bytes, not {type(part).__name__}.")
    image = part if isinstance(part, Image) else Image(part)
    return image_part(image.data, image.media_type)


def _labelled(content: str | list[Json], speaker: str | None) -> str | list[Json]:
    if not speaker:
        return content
    if isinstance(content, str):
        return content if content.startswith(f"{speaker}: ") else f"{speaker}: {content}"
    if content and content[0].get("type") == "text":
        return [{**content[0], "text": _labelled(content[0]["text"], speaker)}, *content[1:]]
    return [text_part(f"{speaker}: "), *content]
