"""Reads a Claude Code transcript: what the user typed, what Claude answered, and on request its calls of tools."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from minutebook_client.capture.turns import Turn
from minutebook_client.capture.work import Step
from minutebook_common.contract import Json, milliseconds
from minutebook_hooks import pauses
from minutebook_hooks.markup import recalled_in, typed
from minutebook_hooks.masking import only_private

RECALLED = "[recalled]"
QUOTE_CHARACTERS = 40
"""A shorter sentence may be said again without being a quotation."""

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_SENTENCE_START = re.compile(r"(?m)^(?:user|assistant): |(?<=[.!?]) |(?<=[。！？])|\n")
_COMMAND_WORDS = re.compile(r"(?s)<(command-args|bash-input)>(.*)</\1>")
_OWN_FEEDBACK = "The user wants to clarify these questions."
"""Claude Code's words, which it files as the user's."""
_DEEPEST_FORK = 20


@dataclass
class Transcript:
    turns: list[Turn] = field(default_factory=list)
    folder: str | None = None
    """Where the session began."""
    times: set[str] = field(default_factory=set)
    """Those of its turns, as they are written, less the Z."""
    unreadable: list[int] = field(default_factory=list)
    """The numbers of lines that are damaged, or still being written."""


def read_transcript(path: Path, work: bool = False) -> Transcript:
    transcript, reader, turns = Transcript(), _Reader(path), dict[str, Turn]()
    with path.open("rb") as file:
        for number, raw in enumerate(file, 1):
            try:
                line = json.loads(raw) if raw.strip() else {}
                transcript.folder = transcript.folder or line.get("cwd")
                if turn := reader.turn_of(line):
                    turns.setdefault(turn.id, turn)  # a compaction may write a line again
                    transcript.times.add(line["timestamp"].rstrip("Z"))
                if work:
                    for turn in reader.steps_of(line, transcript.folder):
                        turns[turn.id] = turn  # it keeps the place of its call
            except (AttributeError, LookupError, TypeError, ValueError):
                transcript.unreadable.append(number)
    transcript.turns = [it for it in turns.values() if not it.step or it.step.ended]
    return transcript


def said_while_off(turns: Sequence[Turn], sources: Sequence[str] = ()) -> set[str]:
    """The ids of those that the switch or MINUTEBOOK_HOOKS kept out. The pauses of `sources` hold for all of them."""
    shared = [period for name in (pauses.EVERYWHERE, *sources) for period in pauses.periods(name)]
    off = {session_id: shared + pauses.periods(session_id) for session_id in {it.session_id for it in turns}}
    spans = ((it, it.time or 0, (it.step.ended if it.step else it.time) or 0) for it in turns)
    return {it.id for it, start, end in spans if any(since <= end and start <= to for since, to in off[it.session_id])}


class _Reader:
    """Takes a transcript's lines in order."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._recalled: set[str] = set()
        self._answers_our_command = False
        self._called: set[str] = set()
        self._running: dict[str, Turn] = {}

    def turn_of(self, line: Json) -> Turn | None:
        role, text = self._said(line)
        if not text:
            return None
        session_id, uuid = self._origin(line)
        is_aside = line["type"] == "attachment" or "toolUseResult" in line
        return Turn(f"claude-code/{uuid}", session_id, role, text, _time(line), is_aside)

    def steps_of(self, line: Json, project: str | None) -> Iterator[Turn]:
        """Each call, and each once more with its result. Its id is its own, so the line's text keeps the line's."""
        content = (line.get("message") or {}).get("content")
        if not isinstance(content, list) or self._answers_our_command or any(map(line.get, _NOT_SAID)):
            return
        for place, block in enumerate(it for it in content if isinstance(it, dict)):
            if block["type"] == "tool_use" and line["type"] == "assistant":
                session_id, uuid = self._origin(line)
                if (name := f"claude-code/{uuid}/{place}") not in self._called:
                    self._called.add(name)
                    given = {key: _within(project, it) if "path" in key else it for key, it in block["input"].items()}
                    step = Step(block["name"], given, _within(project, line.get("cwd") or ""))
                    self._running[block["id"]] = Turn(name, session_id, "assistant", "", _time(line), step=step)
                    yield self._running[block["id"]]
            elif block["type"] == "tool_result" and (turn := self._running.pop(block["tool_use_id"], None)):
                assert turn.step
                text, is_error = _text(block.get("content") or ""), bool(block.get("is_error"))
                yield turn._replace(step=turn.step.with_result(_time(line), text, is_error, line))

    def _said(self, line: Json) -> tuple[str, str]:
        attachment = line.get("attachment") or {}
        if attachment.get("type") == "hook_additional_context":
            self._note_recalled(_text(attachment["content"]))
        if any(line.get(flag) or attachment.get(flag) for flag in _NOT_SAID):
            return "", ""
        if line.get("type") == "assistant":
            is_real = line["message"].get("model") != "<synthetic>" and not self._answers_our_command
            return "assistant", self._unquoted(_text(line["message"]["content"])) if is_real else ""
        if line.get("type") == "user":
            return "user", _answers(line) or _refusal(line) or self._prompt(line["message"]["content"], line)
        if attachment.get("type") == "queued_command":  # typed while Claude was at work
            return "user", self._prompt(attachment["prompt"], attachment)
        return "", ""

    def _prompt(self, content: str | list[Json], source: Json) -> str:
        if text := _text(content):
            self._answers_our_command = "<command-name>/minutebook:" in text and not typed(text)
            self._note_recalled(text)
        if (source.get("origin") or {}).get("kind", "human") != "human":
            return ""
        said = "\n\n".join(filter(None, map(typed, _blocks(content))))
        # A command is not stored, but what is private in it must keep the reply out, and be hidden from then on.
        return said or "".join(only_private(words) for _, words in _COMMAND_WORDS.findall(text))

    def _note_recalled(self, context: str) -> None:
        sentences = (it.strip() for text in recalled_in(context) for it in _SENTENCE_START.split(text))
        self._recalled.update(it.rstrip(".") for it in sentences if len(it) >= QUOTE_CHARACTERS)

    def _unquoted(self, reply: str) -> str:
        """A recalled sentence that was stored again would look new, and would outlive its own erasure."""
        for sentence in sorted(self._recalled, key=lambda it: (-len(it), it)):
            reply = reply.replace(sentence, RECALLED)
        return reply.strip()

    def _origin(self, line: Json) -> tuple[str, str]:
        """The session and id under which a line was first written. A fork may give its copy new ones."""
        origin = line.get("sessionId") or self._path.stem, line["uuid"]
        source = line.get("forkedFrom")
        for _ in range(_DEEPEST_FORK):
            if not source:
                break
            origin = source["sessionId"], source["messageUuid"]
            source = _forked_lines(self._path.with_name(f"{origin[0]}.jsonl")).get(origin[1])
        return origin


@lru_cache(maxsize=_DEEPEST_FORK)
def _forked_lines(path: Path) -> dict[str, Json]:
    """Where each copied line of a transcript came from. Claude Code may have cleared the file away."""
    try:
        with path.open("rb") as file:
            lines = [json.loads(raw) for raw in file if b'"forkedFrom"' in raw]
    except (OSError, ValueError):
        return {}
    return {line.get("uuid"): line.get("forkedFrom") for line in lines}


def _answers(line: Json) -> str:
    """The user's choices among those that Claude offered, which come as a tool's result."""
    result = line.get("toolUseResult")
    if not (isinstance(result, dict) and "questions" in result and isinstance(result.get("answers"), dict)):
        return ""
    notes = {question: it.get("notes") or "" for question, it in (result.get("annotations") or {}).items()}
    lines = [f"{question} {answer} {notes.get(question, '')}" for question, answer in result["answers"].items()]
    return typed("\n".join(map(str.strip, [*lines, result.get("response") or ""])))


def _refusal(line: Json) -> str:
    """What the user typed on refusing a tool call or a plan. The result quotes it too, but a tool can forge that."""
    feedback = typed(line.get("userFeedback") or "")
    return "" if feedback.startswith(_OWN_FEEDBACK) else feedback


def _time(line: Json) -> int:
    return milliseconds(datetime.fromisoformat(line["timestamp"].replace("Z", "+00:00")))


def _within(project: str | None, path: str) -> str:
    """A path in the folder where the session began, without that folder."""
    return path.removeprefix(f"{project}/") if isinstance(path, str) else path


def _text(content: str | list[Json]) -> str:
    return "\n\n".join(_blocks(content))


def _blocks(content: str | list[Json] | list[str]) -> list[str]:
    blocks = [content] if isinstance(content, str) else content
    return [it if isinstance(it, str) else it["text"] for it in blocks if isinstance(it, str) or it["type"] == "text"]
