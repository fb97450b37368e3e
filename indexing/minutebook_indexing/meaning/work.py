"""What a trajectory came to: the edits that stood at its end, and the command that checked them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from minutebook_indexing.text.edits import Call, Edit

_REFUSED = re.compile(
    r'\A[^\n]{0,80}\]\s*(?:<tool_use_error>|error\b|exit code [1-9])|"is_error": true|\b(?:failed to match'
    r"|was not applied|not been applied|no replacement was|verification failed|doesn't want to proceed)\b",
    re.IGNORECASE,
)
_PUTS_BACK = re.compile(r"\b(?P<how>git (?:checkout|restore)|git reset --hard|rm|undo_edit)\b(?P<paths>[^\n;&|]*)")
_OPENS = re.compile(r"(?P<how>open|create) \"?(?P<path>[^\s\"]+)")
_RUNS = re.compile(r"\b(?:python[\d.]*|node|ruby|perl|bash|sh|php|tsx?|go run) (?:-\w+ )*(?P<path>[\w./-]+\.\w+)")
_SCRATCH = re.compile(
    r"(?:^|/)(?:tmp|temp|scratch)/|(?:^|[/_])(?:repro|debug|scratch|tmp|temp)(?:duce|duction)?[^/a-z][^/]*$"
)
_CHECKS = re.compile(
    r"(?:\b|_|py|run|unit|vi|nose|c)tests?\b|\b(?:tox|jest|mocha|rspec|make|build|check|lint|mypy|tsc|ruff)\b"
)
_LOOKS = re.compile(
    r"(?:cd \S+ *(?:&&|;) *)*(?:ls|cat|grep|rg|find|git|rm|sed|head|tail|echo|mkdir|pip\d?|open|view)\b"
)


class Step(NamedTuple):
    place: int
    """The number of its first passage."""
    call: Call
    outcome: str
    """How its result begins."""


class Change(NamedTuple):
    place: int
    edit: Edit


def standing(steps: Iterable[Step]) -> list[Change]:
    """Without edits that failed or were undone, and scratch files. One that reworks an earlier one is joined to it."""
    changes: list[Change] = []
    opened, run = "", set[str]()
    for place, (command, edits), outcome in steps:
        if opening := _OPENS.match(command):
            opened = opening["path"]
            changes += [Change(place, Edit(opened, None, ""))] * (opening["how"] == "create")
        run.update(_name(it["path"]) for it in _RUNS.finditer(command))
        if not _REFUSED.search(outcome):
            for edit in edits:
                changes = _with(changes, Change(place, edit._replace(path=edit.path or opened)))
            changes = changes if edits else _after(command, changes)
    # A file that was made and then run by itself only tried something out, unless it is all that the task made.
    is_mended = any(it.edit.old is not None for it in changes)
    return [it for it in changes if it.edit.old is not None or not _is_scratch(it.edit, run if is_mended else set())]


def check_of(steps: Sequence[Step], changes: Sequence[Change]) -> Step | None:
    """The last test or build after the last change, or else the last thing that was run after it."""
    last = max((it.place for it in changes if it.edit.old is not None), default=changes[0].place)
    later = [it for it in steps if it.place > last and it.call.command and not it.call.edits]
    later = [it for it in later if not _LOOKS.match(it.call.command)]
    checks = [it for it in later if _CHECKS.search(it.call.command.partition("\n")[0])]
    return (checks or later)[-1] if later else None


def _with(changes: list[Change], change: Change) -> list[Change]:
    path, old, new = change.edit
    if old is None:
        return [*(it for it in changes if not _is_same(it.edit.path, path)), change]
    for earlier in reversed(changes):
        _, was, became = earlier.edit
        if not _is_same(earlier.edit.path, path):
            continue
        if old in became and (old or was is None):
            joined = earlier.edit._replace(new=became.replace(old, new, 1) if old else became + new)
        elif became and was is not None and became in old:
            joined = Edit(path, old.replace(became, was, 1), new)
        else:
            continue
        return [
            *(it for it in changes if it is not earlier),
            *[Change(change.place, joined)] * (joined.old != joined.new),
        ]
    return [*changes, change] if old != new else changes


def _after(command: str, changes: list[Change]) -> list[Change]:
    for found in _PUTS_BACK.finditer(command.partition("<<")[0]):
        words = [word.strip("'\"") for word in found["paths"].split()]
        named = [it for it in changes if any(_is_same(it.edit.path, word) for word in words)]
        if found["how"] == "git reset --hard" or (found["how"].startswith("git") and "." in words):
            named = [it for it in changes if it.edit.old is not None]
        gone = named[-1:] if found["how"] == "undo_edit" else named
        changes = [it for it in changes if it not in gone]
    return changes


def _is_scratch(made: Edit, run: set[str]) -> bool:
    return bool(_SCRATCH.search(made.path)) or _name(made.path) in run or "diff --git" in made.new or not made.new


def _is_same(path: str, other: str) -> bool:
    """One may be given from another folder."""
    longer, shorter = sorted((f"/{path.removeprefix('./')}", f"/{other.removeprefix('./')}"), key=len, reverse=True)
    return longer.endswith(shorter)


def _name(path: str) -> str:
    return path.rpartition("/")[2]
