"""SWE-ContextBench (jiayuanz3/SWEContextBench): Claude Code's sessions on a project's issues, and related issues.

Its files label no evidence. Here that is a new line of a session's edit to a file which the issue's own fix changes.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from minutebook_bench.suites.history import History, Message, Question, Session
from minutebook_common.contract import Json, text_of

_SESSIONS = "SWEContextBench Lite Past Experience"
_ISSUES = "SWEContextBench Lite"
_SHORTEST_SPAN = 20
"""Characters. A shorter line could stand anywhere."""


def cases_in(folder: Path) -> Path | None:
    """The folder that has the sessions and the issues: this one, or `cases` in a clone."""
    return next((it for it in (folder, folder / "cases") if (it / _SESSIONS).is_dir()), None)


def read(cases: Path) -> Iterator[History]:
    """A user for each project."""
    issues: defaultdict[str, list[Json]] = defaultdict(list)
    for path in sorted((cases / _ISSUES).glob("*.json")):
        issue = json.loads(path.read_bytes())
        issues[issue["repo"]].append(issue)
    transcripts: defaultdict[str, list[Path]] = defaultdict(list)
    for path in sorted((cases / _SESSIONS).glob("*.jsonl")):
        if repo := re.search(rb"\brepo: ([\w.-]+/[\w.-]+)", path.read_bytes()):  # in its first prompt
            transcripts[repo[1].decode()].append(path)
    for name in sorted(issues.keys() & transcripts.keys()):
        yield _history(transcripts[name], issues[name])


def _history(transcripts: list[Path], issues: list[Json]) -> History:
    sessions, spans, edited = [], {}, {}
    for path in transcripts:
        blocks = list(_blocks(path))
        failed = {block["tool_use_id"] for _, block in blocks if block.get("is_error")}
        messages = []
        for place, (role, block) in enumerate(blocks):
            messages.append(Message(key=(key := f"{path.stem}.{place}"), role=role, content=_text(block)))
            if block.get("name") == "Edit" and block["id"] not in failed and (line := _new_line(block["input"])):
                spans[key], edited[key] = line, f"/{block['input']['file_path']}"
        sessions.append(Session(messages=messages, whole=True))
    questions = []
    for issue in issues:
        changed = tuple(re.findall(r"(?m)^--- a(/\S+)", issue["patch"]))
        keys = [key for key, file in edited.items() if file.endswith(changed)]
        category = issue["repo"].split("/")[-1]
        questions.append(Question(query=issue["problem_statement"], evidence=[keys] if keys else [], category=category))
    return History(sessions=sessions, questions=questions, spans=spans)


def _blocks(transcript: Path) -> Iterator[tuple[str, Json]]:
    for raw in transcript.read_bytes().splitlines():
        with suppress(json.JSONDecodeError):  # one published line is damaged
            if (line := json.loads(raw))["type"] in ("user", "assistant"):
                content = line["message"]["content"]
                blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
                yield from ((line["type"], block) for block in blocks)


def _text(block: Json) -> str:
    match block["type"]:
        case "tool_use":
            return f"[tool_use {block['name']}] {json.dumps(block['input'], ensure_ascii=False)}"
        case "tool_result":
            return f"[tool_result] {text_of(block.get('content') or '')}"
        case "thinking":
            return f"[thinking] {block['thinking']}"
    return text_of([block])


def _new_line(edit: Json) -> str:
    """The longest that is no comment."""
    lines = (line.strip() for line in edit["new_string"].splitlines())
    new = [it for it in lines if len(it) >= _SHORTEST_SPAN and it not in edit["old_string"] and not it.startswith("#")]
    return max(new, key=len, default="")
