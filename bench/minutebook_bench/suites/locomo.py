"""LoCoMo (Maharana et al. 2024, CC BY-NC 4.0): ten long conversations between two people."""

import hashlib
import os
import re
from datetime import UTC, datetime
from pathlib import Path

import httpx

from minutebook_bench.errors import BenchError
from minutebook_bench.suites.history import History, Message, Question, Session
from minutebook_common.contract import Json, milliseconds
from minutebook_server.terminal import note

URL = (
    "https://raw.githubusercontent.com/snap-research/locomo/3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376/data/locomo10.json"
)
SHA256 = "79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4"

# Category 5 asks about things that were never said, so it has nothing to recall.
_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
# Labels as published include "D8:6; D9:17", "D:11:26" and "D30:05".
_TURN_ID = re.compile(r"D:?0*(\d+):0*(\d+)")


def read(sample: Json) -> History:
    conversation = sample["conversation"]
    numbers = sorted(int(match[1]) for name in conversation if (match := re.fullmatch(r"session_(\d+)", name)))
    opener = next((turn["speaker"] for number in numbers for turn in conversation[f"session_{number}"]), "")
    sessions = [_session(conversation, number, opener) for number in numbers]
    keys = {message.key for session in sessions for message in session.messages}
    questions = []
    for item in sample["qa"]:
        if category := _CATEGORIES.get(int(item["category"])):
            cited = dict.fromkeys(f"D{day}:{turn}" for day, turn in _TURN_ID.findall(str(item["evidence"])))
            evidence = [[key] for key in cited if key in keys]
            questions.append(
                Question(query=item["question"], answer=item.get("answer"), evidence=evidence, category=category)
            )
    return History(sessions=sessions, questions=questions)


def _session(conversation: Json, number: int, user: str) -> Session:
    held = datetime.strptime(conversation[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    messages = []
    for turn in conversation[f"session_{number}"]:
        caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
        messages.append(
            Message(
                key=turn["dia_id"],
                role="user" if turn["speaker"] == user else "assistant",
                content=f"{turn['speaker']}: {turn['text']}{caption}",
                timestamp=milliseconds(held),
            )
        )
    return Session(messages=messages)


def download(url: str = URL, sha256: str = SHA256) -> Path:
    """The file in the user's cache, fetched if it is missing or damaged."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "minutebook" / "locomo10.json"
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
        return path
    note(f"Downloading LoCoMo (3 MB, CC BY-NC 4.0: not for commercial use) to {path}")
    try:
        body = httpx.get(url, follow_redirects=True, timeout=60).raise_for_status().content
    except httpx.HTTPError as error:
        cause = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
        raise BenchError(f"Could not download {url} ({cause}). Fetch it yourself and give --data its path.") from error
    if hashlib.sha256(body).hexdigest() != sha256:
        raise BenchError(f"{url} does not have the pinned checksum, so it was not kept.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(body)
    return path
