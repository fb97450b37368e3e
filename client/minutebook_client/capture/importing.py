"""Stores earlier conversations, oldest first, and shows how far it is."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from minutebook_client import Client, MinutebookError, StatusError
from minutebook_client.capture.chatgpt import read_export
from minutebook_client.capture.claude_code import read_transcript
from minutebook_client.capture.detectors import detectors
from minutebook_client.capture.turns import REFUSALS, Turn, masked, store
from minutebook_hooks.projects import project_of, user_of
from minutebook_hooks.state import Trouble, printable

_RETRIES = 5
_SECONDS = 120.0


class Conversation(NamedTuple):
    user_id: str
    turns: list[Turn]


def from_claude_code(paths: Sequence[Path], project: Path | None, user_id: str | None) -> list[Conversation]:
    """Each goes to the memory of the folder in which it began, as it would have with the hooks."""
    paths = paths or [Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "projects"]
    files = {file for path in paths for file in (path.rglob("*.jsonl") if path.is_dir() else [path])}
    conversations = []
    for file in tqdm(sorted(files), "Reading", unit=" files", leave=False, disable=None):
        transcript = read_transcript(file)
        if lines := transcript.unreadable:
            _warn(f"{file}: {len(lines)} line(s) are damaged or unfinished, from line {lines[0]}, and are left out.")
        folder = transcript.folder or "."
        if transcript.turns and (project is None or project_of(project) == project_of(folder)):
            conversations.append(Conversation(user_id or user_of(folder), transcript.turns))
    if not conversations:
        whose = f" for the project {project_of(project)}" if project else ""
        raise Trouble(f"There is no Claude Code conversation{whose} in {', '.join(map(str, paths))}.")
    # A fork starts as its source does, and ends later.
    return sorted(conversations, key=lambda it: (it.turns[0].time, it.turns[-1].time))


def from_chatgpt(path: Path, user_id: str) -> list[Conversation]:
    export = read_export(path)
    for complaint in export.unreadable:
        _warn(f"{complaint}, and is left out.")
    if not any(export.conversations):
        raise Trouble(f"There is no message in {path}.")
    return [Conversation(user_id, turns) for turns in export.conversations]


def bring_in(conversations: Sequence[Conversation], dry_run: bool) -> None:
    """Everything is sent each time. Only the server knows what it has, and it stores nothing twice."""
    known, turns = detectors(), dict[tuple[str, str], Turn]()
    for user_id, conversation in tqdm(conversations, "Masking", unit=" conversations", leave=False, disable=None):
        for turn in masked(conversation, known):
            turns.setdefault((user_id, turn.id), turn)
    refused = [] if dry_run else _send(turns)
    for user_id, count in Counter(key[0] for key in turns.keys() - refused).most_common():
        print(printable(f"{'Would send' if dry_run else 'Sent'} {count:,} message(s) to the memory {user_id}"))
    if refused:
        raise Trouble(f"The server refused {len(refused):,} message(s).")


def _send(turns: dict[tuple[str, str], Turn]) -> list[tuple[str, str]]:
    refused, interval = [], 0.1 if sys.stderr.isatty() else 5
    with Client(timeout=_SECONDS, retries=_RETRIES) as client:
        client.health()
        with tqdm(desc="Storing", total=len(turns), unit=" messages", mininterval=interval) as progress:
            for (user_id, turn_id), turn in turns.items():
                try:
                    store(client, user_id, turn)
                except MinutebookError as error:
                    if not (isinstance(error, StatusError) and error.status in REFUSALS):
                        raise Trouble(f"{error} Run this again to go on: nothing is stored twice.") from None
                    refused.append((user_id, turn_id))
                    _warn(f"{turn_id}: {error}")
                progress.update()
    return refused


def _warn(text: str) -> None:
    tqdm.write(printable(text), sys.stderr)
