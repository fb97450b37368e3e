"""BEAM (mohammadtavakoli78/BEAM): one very long chat a folder, with its probing questions beside it."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from minutebook_bench.errors import BenchError
from minutebook_bench.suites.history import History, Message, Question, Session
from minutebook_common.contract import Json, milliseconds

CHAT_FILE = "chat.json"
CUT_CHAT_FILE = "chat_trunecated.json"
"""As BEAM spells it. Where a chat was cut to its size, its questions are on this, and BEAM's own code reads it."""
QUESTION_FILE = "probing_questions.json"

# The generator left a pointer into its plan, such as "->-> 1,5", at the end of messages. It hints at the labels.
_PLAN_POINTER = re.compile(r"\s*->->[^\n]{0,20}\s*\Z")
_ANSWER_FIELDS = ("answer", "ideal_answer", "ideal_summary", "expected_compliance")


def chats_in(folder: Path) -> list[tuple[Path, Path]]:
    """The chat and question files of one chat's folder, or of each under a folder such as chats/100K."""
    chats = _chat_in(folder) or [chat for inner in folder.glob("*/") for chat in _chat_in(inner)]
    if not chats:
        raise BenchError(
            f"{folder} holds no BEAM {CHAT_FILE}, MemoryCode or SWE-ContextBench. Name other data's files."
        )
    pairs = []
    for chat in sorted(chats, key=lambda path: (len(path.parent.name), path)):  # 2 before 10
        places = (chat.parent / "probing_questions" / QUESTION_FILE, chat.parent / QUESTION_FILE)
        questions = next((place for place in places if place.is_file()), None)
        if questions is None:
            raise BenchError(f"{chat} has no {QUESTION_FILE} beside it or in probing_questions/.")
        pairs.append((chat, questions))
    return pairs


def _chat_in(folder: Path) -> list[Path]:
    return [folder / name for name in (CUT_CHAT_FILE, CHAT_FILE) if (folder / name).is_file()][:1]


def read(chat: list[Json], probes: Json) -> History:
    sessions, held = [], None
    for batch in _batches(chat):
        messages = []
        for turn in (turn for exchange in batch["turns"] for turn in exchange):
            if anchor := turn.get("time_anchor"):  # it holds until the next one
                held = milliseconds(datetime.strptime(anchor, "%B-%d-%Y").replace(tzinfo=UTC))
            content = _PLAN_POINTER.sub("", turn["content"])
            messages.append(Message(key=turn["id"], role=turn["role"], content=content, timestamp=held))
        sessions.append(Session(messages=messages))
    keys = {message.key for session in sessions for message in session.messages}
    questions = [
        Question(
            query=probe["question"],
            answer=next((str(probe[field]) for field in _ANSWER_FIELDS if field in probe), None),
            evidence=[[key] for key in dict.fromkeys(_ids(probe.get("source_chat_ids"))) if key in keys],
            category=category,
        )
        for category, listed in probes.items()
        if category != "abstention"
        for probe in listed
    ]
    return History(sessions=sessions, questions=questions)


def _batches(chat: list[Json]) -> Iterator[Json]:
    """The largest chats wrap their batches in plans: {"plan-1": [...]}."""
    for entry in chat:
        if "turns" in entry:
            yield entry
        else:
            yield from (batch for plan in entry.values() for batch in plan)


def _ids(cited: Any) -> Iterator[str]:
    """Sources are a list, or lists under names such as first_event."""
    if isinstance(cited, dict | list):
        for inner in cited.values() if isinstance(cited, dict) else cited:
            yield from _ids(inner)
    elif cited is not None:
        yield str(cited)
