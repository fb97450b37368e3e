"""What a trajectory came to: the edits that stood at its end, and the command that checked them."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from minutebook_indexing.text.edits import Call, Edit, commands_in

JOINED = 50
"""An edit is compared with so many of the file's last."""

_REFUSED = re.compile(
    r"\A[^\n]{0,80}\]\s*(?:<tool_use_error>|error\b|exit code [1-9]|.{0,200}\b(?:failed to match|was not applied"
    r"|not been applied|no replacement was|verification failed|doesn't want to proceed|new syntax error))"
    r'|"is_error": true\}\Z',
    re.IGNORECASE,
)
_RUNS = re.compile(r"\b(?:python[\d.]*|node|ruby|perl|bash|sh|php|tsx?|go run) (?:-\w+ )*(?P<path>[\w./-]+\.\w+)")
_SCRATCH = re.compile(r"^/tmp/|(?:^|/)repro[^/]*$")
_CHECKS = re.compile(
    r"(?:\b|_|py|run|unit|vi|nose|c)tests?\b|\b(?:tox|jest|mocha|rspec|make|build|check|lint|mypy|tsc|ruff)\b"
)
_LOOKS = re.compile(
    r"(?:cd \S+ *(?:&&|;) *)*(?:ls|cat|grep|rg|find|git|rm|sed|head|tail|echo|mkdir|pip\d?|open|view|submit)\b"
)
_RESTORES = ("git checkout", "git restore")
_TOUCHES = re.compile(r"\b(?:git|rm|undo_edit|open|create) ")


class Step(NamedTuple):
    place: int
    """The number of its first passage."""
    call: Call
    outcome: str
    """How its result begins."""


class Change(NamedTuple):
    places: tuple[int, ...]
    """Of the steps that made it, in order."""
    edit: Edit


def standing(steps: Iterable[Step]) -> list[Change]:
    """Without edits that failed or were undone, and scratch files. One that reworks an earlier one is joined to it."""
    tree, run = _Tree(), set[str]()
    for place, (command, edits), outcome in steps:
        run.update(posixpath.basename(it["path"]) for it in _RUNS.finditer(command))
        if edits and not _REFUSED.search(outcome):
            for edit in edits:
                tree.edit(place, edit)
        elif not edits and _TOUCHES.search(command):
            for words in commands_in(command):
                tree.run(place, *words)
    changes = sorted(tree.committed + tree.changes(), key=lambda it: it.places[0])
    # A file that was made and then run by itself only tried something out, unless it is all the code there is.
    if not any(it.edit.old is not None and not it.edit.path.endswith((".md", ".rst", ".txt")) for it in changes):
        run.clear()
    return [it for it in changes if it.edit.old is not None or not _is_scratch(it.edit, run)]


def check_of(steps: Sequence[Step], changes: Sequence[Change]) -> Step | None:
    """The last test or build after the last change, or else the last thing that was run after it."""
    last = max((it.places[-1] for it in changes if it.edit.old is not None), default=changes[0].places[-1])
    later = [it for it in steps if it.place > last and it.call.command and not it.call.edits]
    later = [it for it in later if not _LOOKS.match(it.call.command)]
    checks = [it for it in later if _CHECKS.search(it.call.command.partition("\n")[0])]
    return (checks or later)[-1] if later else None


class _Tree:
    """The changes to each file, as edits and commands leave them."""

    def __init__(self) -> None:
        self.committed: list[Change] = []
        self._files: dict[str, list[Change]] = {}
        self._before: dict[str, list[Change]] = {}
        self._stashed: dict[str, list[Change]] = {}
        self._opened = ""

    def changes(self) -> list[Change]:
        return [change for each in self._files.values() for change in each]

    def edit(self, place: int, edit: Edit) -> None:
        path = edit.path or self._opened
        if path not in self._files:  # It may have been named from the root.
            path = next((it for it in self._named(path) if "/" in (it[:1], path[:1])), path)
        self._before[path] = earlier = self._files.get(path, [])
        self._files[path] = _with(earlier, Change((place,), edit._replace(path=path)))

    def run(self, place: int, program: str, *words: str) -> None:
        action, named = " ".join((program, *words[:1])), [path for word in words for path in self._named(word)]
        if program in ("open", "create") and words:
            self._opened = words[0]
            if program == "create":
                self.edit(place, Edit("", None, ""))
        elif program == "undo_edit":
            self._files |= {path: self._before[path] for path in named}
        elif action == "git commit":
            self.committed, self._files = self.committed + self.changes(), {}
        elif action == "git stash" and {"pop", "apply"}.intersection(words):
            self._files = self._stashed | self._files
        elif action == "git stash" and not {"list", "show", "drop"}.intersection(words):
            self._stashed = self._put_back(self._tracked())
        elif (action == "git reset" and "--hard" in words) or (action in _RESTORES and "." in words):
            self._put_back(self._tracked())
        elif action in (*_RESTORES, "git rm") and not {"--staged", "--cached"}.intersection(words):
            self._put_back(named)
        elif program == "rm":  # To remove a whole checkout when all is done is no undoing.
            tracked = set(self._tracked())
            self._put_back([it for each in map(self._named, words) if tracked.isdisjoint(each) for it in each])

    def _named(self, word: str) -> list[str]:
        """A file, or those in a folder. Either may be given from another folder."""
        part = f"/{posixpath.normpath(word).lstrip('/')}"
        return [it for it in self._files if f"{part}/" in f"/{it}/" or part.endswith(f"/{posixpath.normpath(it)}")]

    def _tracked(self) -> list[str]:
        return [path for path, each in self._files.items() if each and each[0].edit.old is not None]

    def _put_back(self, paths: Iterable[str]) -> dict[str, list[Change]]:
        return {path: self._files.pop(path) for path in set(paths)}


def _with(changes: list[Change], change: Change) -> list[Change]:
    path, old, new = change.edit
    if old is None:
        return [change]
    for at in reversed(range(len(changes))[-JOINED:]):
        places, (_, was, became) = changes[at]
        if old in became and (old or was is None):
            joined = Edit(path, was, became.replace(old, new, 1) if old else became + new)
        elif became and was is not None and became in old:
            joined = Edit(path, old.replace(became, was, 1), new)
        else:
            continue
        stays = joined.old != joined.new
        return [*changes[:at], *changes[at + 1 :], *[Change(places + change.places, joined)] * stays]
    return [*changes, change] if old != new else changes


def _is_scratch(made: Edit, run: set[str]) -> bool:
    is_tried = bool(_SCRATCH.search(made.path)) or posixpath.basename(made.path) in run
    return is_tried or "diff --git" in made.new or not made.new
