"""Stores earlier conversations, oldest first, and shows how far it is."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence, Set
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from minutebook_client import Client, MinutebookError, StatusError
from minutebook_client.calls import NO_ROUTE
from minutebook_client.capture.chatgpt import read_export
from minutebook_client.capture.claude_code import read_transcript, said_while_off
from minutebook_client.capture.turns import Turn, masked, store
from minutebook_common.contract import REFUSALS
from minutebook_hooks import pauses
from minutebook_hooks.detectors import detectors
from minutebook_hooks.projects import project_of, user_of
from minutebook_hooks.state import Trouble, printable, transcripts

_RETRIES = 5
_SECONDS = 120.0


class Conversation(NamedTuple):
    user_id: str
    turns: list[Turn]


class History(NamedTuple):
    conversations: list[Conversation]
    kept_out: Set[str]
    """The ids of the turns that the user did not want remembered."""
    why: str


def from_claude_code(paths: Sequence[Path], project: Path | None, user_id: str | None, work: bool) -> History:
    """Each goes to the memory of the folder in which it began, as it would have with the hooks."""
    paths = paths or [transcripts()]
    files = {file for path in paths for file in (path.rglob("*.jsonl") if path.is_dir() else [path])}
    conversations, kept_out = [], set[str]()
    # A fork may copy turns without naming their session, so what was kept out there is known by its ids.
    for file in transcripts().glob("*/*.jsonl"):
        if file not in files and pauses.periods(file.stem):
            kept_out |= said_while_off(read_transcript(file, work).turns)
    deleted = pauses.times_of_deleted()
    for file in tqdm(sorted(files), "Reading", unit=" files", leave=False, disable=None):
        transcript = read_transcript(file, work)
        # Where its source is gone, a fork is known by a time that they share, and takes over the source's pauses.
        sources = [session_id for session_id, times in deleted.items() if times & transcript.times]
        kept_out |= said_while_off(transcript.turns, sources)
        if lines := transcript.unreadable:
            _warn(f"{file}: {len(lines)} line(s) are damaged or unfinished, from line {lines[0]}, and are left out.")
        folder = transcript.folder or "."
        if transcript.turns and (project is None or project_of(project) == project_of(folder)):
            conversations.append(Conversation(user_id or user_of(folder), transcript.turns))
    if not conversations:
        whose = f" for the project {project_of(project)}" if project else ""
        raise Trouble(f"There is no Claude Code conversation{whose} in {', '.join(map(str, paths))}.")
    # A fork starts as its source does, and ends later.
    conversations.sort(key=lambda it: (it.turns[0].time, it.turns[-1].time))
    return History(conversations, kept_out, "were said while capture was off")


def from_chatgpt(path: Path, user_id: str) -> History:
    conversations, kept_out = read_export(path, _warn)
    if not any(conversations):
        raise Trouble(f"There is no message in {path}.")
    return History([Conversation(user_id, turns) for turns in conversations], kept_out, "ChatGPT was not to remember")


def bring_in(history: History, dry_run: bool) -> None:
    """Everything is sent each time. Only the server knows what it has, and it stores nothing twice."""
    known, turns = detectors(), dict[tuple[str, str], Turn]()
    left_out: dict[str, str] = {}
    for user_id, said in tqdm(history.conversations, "Masking", unit=" conversations", leave=False, disable=None):
        for turn in masked(said, known):  # all of them, since a secret that was kept out may be repeated later
            if turn.id in history.kept_out:
                left_out.setdefault(turn.id, turn.session_id)
            else:
                turns.setdefault((user_id, turn.id), turn)
    if left_out:
        counts = f"{len(left_out):,} message(s) of {len(set(left_out.values())):,} conversation(s)"
        print(f"Left out {counts} that {history.why}. --include-kept-out stores them too.")
    count = len(turns)
    refused = [] if dry_run else _send(turns)
    if count > len(turns):
        print(f"Left out {count - len(turns):,} edit(s) and command(s) that follow no stored message.")
    for user_id, count in Counter(key[0] for key in turns.keys() - refused).most_common():
        print(printable(f"{'Would send' if dry_run else 'Sent'} {count:,} message(s) to the memory {user_id}"))
    if refused:
        raise Trouble(f"The server refused {len(refused):,} message(s).")


def _send(turns: dict[tuple[str, str], Turn]) -> list[tuple[str, str]]:
    """Returns those that were refused. Work that follows an erased message is taken out of `turns`."""
    refused, interval = [], 0.1 if sys.stderr.isatty() else 5
    last_said: dict[tuple[str, str], str] = {}
    with Client(timeout=_SECONDS, retries=_RETRIES) as client:
        client.health()
        is_stored = cache(partial(_is_stored, client))
        with tqdm(desc="Storing", total=len(turns), unit=" messages", mininterval=interval) as progress:
            for (user_id, turn_id), turn in list(turns.items()):
                if not turn.result:
                    last_said[user_id, turn.session_id] = turn_id
                try:
                    if not turn.result or is_stored(user_id, last_said.get((user_id, turn.session_id))):
                        store(client, user_id, turn)
                    else:
                        del turns[user_id, turn_id]
                except MinutebookError as error:
                    if not (isinstance(error, StatusError) and error.status in REFUSALS):
                        raise Trouble(f"{error} Run this again to go on: nothing is stored twice.") from None
                    refused.append((user_id, turn_id))
                    _warn(f"{turn_id}: {error}")
                progress.update()
    return refused


def _is_stored(client: Client, user_id: str, request_id: str | None) -> bool:
    """The server knows no id of a session's work if the session was erased before its work was ever sent."""
    try:
        return request_id is not None and bool(client.erase(user_id, request_id=request_id, dry_run=True).messages)
    except StatusError as error:
        if error.status not in NO_ROUTE:
            raise
        return True  # nothing can have been erased there


def _warn(text: str) -> None:
    tqdm.write(printable(text), sys.stderr)
