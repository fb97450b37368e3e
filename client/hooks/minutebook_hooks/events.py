"""One run of a hook: an event on standard input, and one JSON object on standard output."""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from minutebook_hooks import pauses, state, watches
from minutebook_hooks.projects import user_of

Json = dict[str, Any]

_STARTED = time.monotonic() - time.process_time()
_EARLY_MS = 3000
"""A prompt is dated a little before its hooks run."""


def main() -> NoReturn:
    """The status is always 0. Claude Code takes 2 as an order to block, and shows any other as an error."""
    with suppress(BaseException):
        print(json.dumps(_answer(json.loads(sys.stdin.buffer.read()))), flush=True)
    os._exit(0)  # without waiting for a Search that is late


def _answer(event: Json) -> Json:
    if event.get("agent_id"):
        return {}
    with suppress(OSError):
        _note_period(event)
    output = {}
    for task in state.tasks():
        try:
            # Unlike `cwd`, the variable stays where the session began.
            user_id = user_of(os.environ.get("CLAUDE_PROJECT_DIR") or event["cwd"])
            output.update({"recall": _recall, "capture": _capture}[task](event, user_id))
        except Exception as error:
            with suppress(OSError):
                state.report(task, error)
    return output


def _note_period(event: Json) -> None:
    """MINUTEBOOK_HOOKS can change when a session is resumed, and in its midst with the project's settings."""
    session_id, is_last = event["session_id"], event["hook_event_name"] == "SessionEnd"
    watches.adopt(session_id, _transcript(event))
    if state.keeps_out():
        pauses.begin(session_id, watches.end(session_id, _now(event)) or _since(event))
    if event["hook_event_name"] != "UserPromptSubmit":  # which has no time to spare
        pauses.note_times()
    if is_last or not state.keeps_out():
        pauses.end(session_id)
    if is_last:
        watches.end(session_id, _now(event))


def _recall(event: Json, user_id: str) -> Json:
    compacted = f"compacted/{state.digest(event['session_id'])}"
    if event.get("source") == "compact":
        state.write(compacted, state.now_ms())
    if event["hook_event_name"] == "SessionStart" and "capture" not in state.tasks():
        _start_courier(user_id)
    if event["hook_event_name"] != "UserPromptSubmit":
        return {}

    from minutebook_hooks.recall import InView, recall  # the other events need not wait for urllib

    context = recall(event["prompt"], user_id, InView(event["session_id"], state.read(compacted)), _STARTED)
    specific = {"hookEventName": "UserPromptSubmit", "additionalContext": context}
    return {"hookSpecificOutput": specific} if context else {}


def _capture(event: Json, user_id: str) -> Json:
    name, trouble = event["hook_event_name"], state.read("trouble/capture")
    if name != "SessionEnd":
        path, since = _transcript(event), max(_since(event), state.on_since() or state.now_ms())
        watches.begin(event["session_id"], watches.Watch(path, watches.server(), user_id, since, path), _now(event))
    _start_courier(user_id if name == "SessionStart" else "")
    if name == "SessionStart" and trouble:
        return {"systemMessage": f"Minutebook could not store the latest turns, and tries again. {trouble['reason']}"}
    if name == "SessionStart" and state.work_since() is None:  # it was turned on when it kept only what is said
        state.write("work", 0)
        return {"systemMessage": f"Minutebook can now remember how a task was done. {state.WORK_OFFER}"}
    return {}


def _transcript(event: Json) -> str:
    return str(Path(event["transcript_path"]).expanduser())


def _now(event: Json) -> int:
    """Early enough to take in the event's own prompt. SessionStart needs no margin: the first prompt waits for it."""
    return state.now_ms() - (_EARLY_MS if event["hook_event_name"] == "UserPromptSubmit" else 0)


def _since(event: Json) -> int:
    """A resumed or forked session repeats lines, which were captured at the time or were not meant to be."""
    # A fork's SessionStart may name the session that it came from, and then its first prompt is its first event.
    may_repeat = event.get("source") in ("resume", "fork") or event["hook_event_name"] == "UserPromptSubmit"
    return _now(event) if may_repeat else 0


def _start_courier(user_to_warm: str) -> None:
    """In a session of its own and with none of our pipes, so that Claude Code neither waits for it nor kills it."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-m", "minutebook_client.capture.courier", user_to_warm],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path(__file__).parents[1],  # `-m` imports from here, so it must not be the user's project
        start_new_session=True,
    )
