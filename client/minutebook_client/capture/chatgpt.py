"""Reads a ChatGPT export: of each conversation, what was said on the branch where it ended."""

from __future__ import annotations

import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from minutebook_client.capture.turns import Turn
from minutebook_common.contract import Json
from minutebook_hooks.state import Trouble

_FILE = re.compile(r"conversations(-\d+)?\.json")
"""A large export comes in numbered files."""
_INNER_ZIP = re.compile(r"conversations.*\.zip", re.IGNORECASE)
"""The Privacy Portal packs them in zips of their own. Its other zips hold the user's files, whatever their names."""
_WIDGET = re.compile(r"\ue200(\w*)\ue202?([^\ue200\ue201]*)\ue201|【[\d:]+†[^】]*】|[\ue203\ue204\ue206]")
_ENTITY_NAME = re.compile(r'\[\s*"[^"]*"\s*,\s*"([^"]*)"')
_LAST_SECOND = 2**35


def read_export(path: Path, warn: Callable[[str], None]) -> tuple[list[list[Turn]], set[str]]:
    """The conversations, oldest first, and the ids of the turns of those that ChatGPT was not to remember.

    `path` is the zip, the folder that it unpacks to, or one file of conversations.
    """
    dated, unreadable, name = [], [], None
    for name, data in _files(path):
        for number, conversation in enumerate(_listed(name, data), 1):
            try:
                dated.append((_time(conversation) or 0, list(_turns(conversation)), _is_kept_out(conversation)))
            except (AttributeError, LookupError, TypeError, ValueError):
                unreadable.append(f"{name}: conversation {number} is not in ChatGPT's form, and is left out.")
    if name is None:
        raise Trouble(f"There is no conversations.json in {path}.")
    if unreadable and not dated:
        raise Trouble(f"{path} is not a ChatGPT export: no conversation in it has a `mapping` of messages.")
    for complaint in unreadable:
        warn(complaint)

    # "Branch in new chat" copies messages, with their ids, to another conversation. A copy is its original.
    originals: dict[tuple[str, str], Turn] = {}
    conversations = [
        [originals.setdefault((it.id.rpartition("/")[2], it.text), it) for it in turns]
        for _, turns, _ in sorted(dated, key=lambda it: it[0])
    ]
    return conversations, {it.id for _, turns, is_kept_out in dated if is_kept_out for it in turns}


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_dir():
        for inner in sorted([*path.glob("*"), *path.glob("*/*"), *path.glob("*/Conversations*/*")]):
            if _FILE.fullmatch(inner.name) or _INNER_ZIP.fullmatch(inner.name):
                yield from _files(inner)
    elif path.suffix.lower() == ".zip":
        yield from _unpacked(str(path), path)
    else:
        yield str(path), path.read_bytes()


def _unpacked(name: str, file: Path | IO[bytes]) -> Iterator[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(file) as archive:
            for inner in sorted(archive.namelist()):
                if _FILE.fullmatch(PurePosixPath(inner).name):
                    yield f"{name}/{inner}", archive.read(inner)
                elif _INNER_ZIP.fullmatch(PurePosixPath(inner).name):
                    with archive.open(inner) as packed:
                        yield from _unpacked(f"{name}/{inner}", packed)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise Trouble(f"{name} is damaged, encrypted, or no zip file. Was its download cut short?") from None


def _listed(name: str, data: bytes) -> list[Any]:
    try:
        conversations = json.loads(data)
    except ValueError as error:
        raise Trouble(f"{name} is not JSON ({error}). Give the export's zip, folder or conversations.json.") from None
    return conversations if isinstance(conversations, list) else [conversations]


def _turns(conversation: Json) -> Iterator[Turn]:
    session_id = f"chatgpt/{conversation.get('conversation_id') or conversation['id']}"
    time = _time(conversation)
    for key, message in _branch(conversation["mapping"], conversation.get("current_node")):
        time = _time(message) or time
        role = message["author"]["role"]
        if role in ("user", "assistant") and _is_said(message) and (text := _text(message["content"], role)):
            yield Turn(f"{session_id}/{key}", session_id, role, text, time)


def _is_kept_out(conversation: Json) -> bool:
    is_marked = conversation.get("is_do_not_remember") or conversation.get("is_temporary_chat")
    return bool(is_marked) or conversation.get("memory_scope") == "global_disabled"


def _is_said(message: Json) -> bool:
    """As against what goes to a tool, is hidden, or is shown only as thinking."""
    metadata = message.get("metadata") or {}
    return (
        message.get("recipient") in (None, "all")
        and message.get("channel") not in ("analysis", "commentary")
        and not (metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_thinking_preamble_message"))
    )


def _branch(nodes: dict[str, Json], last: str | None) -> list[tuple[str, Json]]:
    """An edited prompt or a regenerated reply leaves the old one in the tree."""
    if last not in nodes:
        last = max(reversed(nodes), key=lambda key: _time(nodes[key].get("message") or {}) or 0, default=None)
    branch: dict[str, Json | None] = {}
    while last in nodes and last not in branch:
        assert last is not None
        branch[last], last = nodes[last].get("message"), nodes[last].get("parent")
    return [(key, message) for key, message in reversed(branch.items()) if message]


def _text(content: Json, role: str) -> str:
    """Reasoning, custom instructions and code for tools have other types. A spoken part has its transcription."""
    if content.get("content_type") not in ("text", "multimodal_text"):
        return ""
    parts = (part.get("text") if isinstance(part, dict) else part for part in content.get("parts") or ())
    text = "\n".join(filter(None, parts))
    return (_WIDGET.sub(_words_of_widget, text) if role == "assistant" else text).strip()


def _words_of_widget(widget: re.Match[str]) -> str:
    """A citation says nothing without its source, but a name or a link stands in its sentence."""
    if widget[1] == "entity":
        return name[1] if (name := _ENTITY_NAME.match(widget[2])) else widget[2]
    return widget[2].partition("\ue202")[0] if widget[1] == "url" else ""


def _time(dated: Json) -> int | None:
    """Some messages have theirs in milliseconds."""
    if not (time := dated.get("create_time")):
        return None
    return round(float(time) * (1000 if float(time) < _LAST_SECOND else 1))
