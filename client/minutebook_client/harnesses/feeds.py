"""The harnesses' feeds, turned back into messages with speakers and times."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

from minutebook_client import Message

_DATE_FORMATS = ("%I:%M %p on %d %B, %Y", "%Y/%m/%d (%a) %H:%M")
_STEP = re.compile(r"^(?=Step \d+:\n[ \t]*Action:)", re.MULTILINE)
_STEP_CHARACTERS = 700
_HEADER = re.compile(
    r"\s*(?:Below is a conversation between (?P<one>.+?) and (?P<other>.+?)\.\s+)?"
    r"(?:DATE: (?P<date>.*)\n)?(?:CONVERSATION:\n)?"
)
_QUOTED = re.compile(r'(?P<text>.*)"(?: and shared (?P<caption>[^\n]*))?', re.DOTALL)


def read_time(text: str | None) -> datetime | None:
    """ISO 8601, or a date as LoCoMo or LongMemEval writes it. UTC unless it says otherwise."""
    text = (text or "").strip()
    with suppress(ValueError):
        time = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return time.replace(tzinfo=time.tzinfo or timezone.utc)
    for form in _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, form).replace(tzinfo=timezone.utc)
    return None


def from_document(content: str, turns: list[dict[str, Any]] | None, time: datetime | None) -> list[Message]:
    """A document of the Agent Memory Benchmark: turns, a JSON array of turns, a trajectory or plain text."""
    if not turns:
        with suppress(ValueError):
            turns = json.loads(content)
    if not (isinstance(turns, list) and all(map(_is_turn, turns))):
        return from_trajectory(content, time)
    return _spoken(
        _turn(
            turn.get("speaker") or turn.get("role") or "user",
            turn.get("text") or turn.get("content") or "",
            turn.get("blip_caption"),
            time,
        )
        for turn in turns
    )


def _is_turn(turn: object) -> bool:
    return isinstance(turn, dict) and isinstance(turn.get("text", turn.get("content")), str)


def from_trajectory(text: str, time: datetime | None = None) -> list[Message]:
    """Blocks of `Step N:`, `Action:` and `Observation:`. Whatever comes before the first is the user's."""
    opening, *steps = _STEP.split(text)
    pieces = (Message(piece, "assistant", time) for step in steps for piece in _numbered_pieces(step))
    return _spoken([Message(opening.strip(), "user", time), *pieces])


def _numbered_pieces(step: str) -> Iterator[str]:
    """Questions name steps by number, and a server would cut a long one into passages that no longer show it."""
    heading, _, body = step.rstrip().partition("\n")
    piece = heading
    for line in body.split("\n"):
        if line.strip() and piece != heading and len(piece) + len(line) > _STEP_CHARACTERS:
            yield piece
            piece = f"{heading} (continued)"
        piece += f"\n{line}"
    yield piece


def from_chunk(chunk: str) -> list[Message]:
    """An Arena chunk: an optional header and date, then `Name said, "..."` turns; or else plain text."""
    header = _HEADER.match(chunk)
    assert header  # every part of it is optional
    # Where the header names the speakers, a line of quoted dialogue inside a turn cannot pass for a new one.
    names = f"{re.escape(header['one'])}|{re.escape(header['other'])}" if header["one"] else r"\w+(?: \w+){0,2}"
    opening, *fields = re.split(rf'(?im)^(?:\[([^\]\n]*)\] )?({names}) said, "', chunk[header.end() :])
    if not fields:
        return _spoken([Message(chunk.strip(), timestamp=read_time(header["date"]))])

    messages = [Message(opening.strip(), timestamp=read_time(header["date"]))]
    for own_date, name, rest in zip(fields[::3], fields[1::3], fields[2::3]):
        quoted = _QUOTED.fullmatch(rest.rstrip())
        text, caption = quoted.groups() if quoted else (rest.rstrip(), None)
        date = own_date or header["date"]
        time = read_time(date)
        messages.append(_turn(name, f"[{date}] {text}" if date and not time else text, caption, time))
    return _spoken(messages)


def from_transcript(rows: Iterable[Mapping[str, Any]]) -> list[Message]:
    """An agent-memory-bench transcript. Tool calls are written as in the leaderboard's Coding track."""
    messages = []
    for row in rows:
        time = read_time(row.get("ts"))
        messages.append(_turn(row.get("role") or "user", _as_text(row.get("content")), None, time))
        if row.get("tool_name"):
            call = f"[tool_use {row['tool_name']}] {_as_text(row.get('tool_input'))}"
            messages.append(Message(call.rstrip(), "assistant", time))
        if row.get("tool_result"):
            messages.append(Message(f"[tool_result] {_as_text(row['tool_result'])}", "assistant", time))
    return _spoken(messages)


def _as_text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _turn(name: str, text: str, caption: str | None, time: datetime | None) -> Message:
    """The contract has two roles. Anyone else is a user with a name."""
    if caption:
        text = f"{text} [image: {caption}]".lstrip()
    if name.lower() in ("user", "assistant"):
        return Message(text, name.lower(), time)
    return Message(text, "user", time, speaker=name)


def _spoken(messages: Iterable[Message]) -> list[Message]:
    return [message for message in messages if str(message.content).strip()]
