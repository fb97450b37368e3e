"""The bodies of the Add/Search contract: their parts, their times, and how large the leaderboard makes them."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta, timezone
from typing import Any

Json = dict[str, Any]

# The leaderboard's own figures, so every server that it accepts can take these.
TOP_K = 100
ADD_MESSAGES = 20
ADD_WORDS = 2000

REFUSALS = (400, 413, 422)
"""Statuses that blame one request, and say nothing of the next."""
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def milliseconds(moment: datetime) -> int:
    """Unix time, taking a time with no zone as UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or timezone.utc) - EPOCH) // timedelta(milliseconds=1)


def given(**fields: object) -> Json:
    """Those that are not None, as the wire has them."""
    return {name: it.isoformat() if isinstance(it, date) else it for name, it in fields.items() if it is not None}


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def image_part(data: bytes, media_type: str) -> Json:
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{base64.b64encode(data).decode()}"}}


def text_of(content: str | list[Json]) -> str:
    """The words of a message, a query or a result, without its images."""
    if isinstance(content, str):
        return content
    return "\n".join(str(part.get("text", "")) for part in content if part.get("type") == "text")


def split_history(messages: Iterable[Json], most_characters: float = float("inf")) -> Iterator[list[Json]]:
    """Cut a history into Adds, between messages. One that is over a limit by itself goes alone."""
    piece: list[Json] = []
    words = characters = 0
    for message in messages:
        content = message.get("content") or ""
        more_words, more_characters = len(text_of(content).split()), len(str(content or message))
        words, characters = words + more_words, characters + more_characters
        if piece and (len(piece) == ADD_MESSAGES or words > ADD_WORDS or characters > most_characters):
            yield piece
            piece, words, characters = [], more_words, more_characters
        piece.append(message)
    if piece:
        yield piece
