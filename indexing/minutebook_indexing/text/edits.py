"""What an agent's step does to files, known by what it carries and not by its tool's name.

Claude Code and OpenHands send old and new text as fields, Codex a patch, and SWE-agent a command. Aider writes blocks
in its prose.
"""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

_CALL = re.compile(r"[^\n\[]{0,60}\[tool_use\b[^\]\n]*\]\s*")
_PATHS = ("file_path", "path", "notebook_path", "filename", "target_file")
_OLD = ("old_string", "old_str", "old_text", "search")
_NEW = ("new_string", "new_str", "new_text", "new_source", "replace", "code_edit")
_WHOLE = ("content", "contents", "file_text")
_COMMANDS = ("command", "cmd", "input", "patch", "action", "code")
_BLOCK = re.compile(
    r"^(?P<path>\S{1,300})\n(?:```\w*\n)?<{5,9} SEARCH\n(?P<old>(?>(?!<{5}|={5}).*+\n)*+)={5,9}(?:\n|\Z)"
    r"(?P<new>(?>(?![<>]{5}).*+(?:\n|\Z))*+)(?:>{5,9} REPLACE\s*+(?:```$\s*+)?)?",
    re.MULTILINE,
)
_PATCHED = re.compile(r"(?:\*\*\* (?P<how>Update|Add|Delete) File: |\+\+\+ (?:b/)?)(?P<path>\S+)")
_LINES = re.compile(r"edit \d+:\d+\n(?P<new>.*?)\n?end_of_edit", re.DOTALL)
_HEREDOC = re.compile(
    r"cat (?=[^\n]{0,200}<<-? ?['\"]?(\w+))[^\n>]{0,40}>(?P<adds>>?) ?(?P<path>\S+)[^\n]*\n(?P<new>.*?)(?:^\1$|\Z)",
    re.S | re.M,
)
_ESCAPED = re.compile(r"\\[nrt\\]")
COMMAND_CHARS = 4000


class Edit(NamedTuple):
    path: str
    """Empty if it is the file that is open."""
    old: str | None
    """None if the file is written whole."""
    new: str


class Call(NamedTuple):
    command: str
    """What it runs, or ""."""
    edits: list[Edit]


def call_in(text: str) -> Call:
    """Of a tool's call, or of the blocks in a model's prose."""
    if not (mark := _CALL.match(text)):
        return Call("", list(_blocks_in(text)))
    given: Any = text[mark.end() :]
    with suppress(ValueError, RecursionError):
        given = json.JSONDecoder(strict=False).raw_decode(given)[0]
    fields = given if isinstance(given, dict) else {"command": given}
    fields = next((it for it in (fields.get("operation"), fields.get("action")) if isinstance(it, dict)), fields)
    command = _field(fields, (*_COMMANDS, "commands")) or ""
    if command.startswith("str_replace_editor "):
        fields = _as_fields(command)
    if path := _field(fields, _PATHS):
        return Call(f"{command} {path}" * (command == "undo_edit"), list(_edits_of(path, fields)))
    return Call(command, list(_edits_by(command)))


def commands_in(line: str) -> list[list[str]]:
    """The words of each command of a shell's line, as far as it can be read."""
    reader = shlex.shlex(line[:COMMAND_CHARS].partition("<<")[0], posix=True, punctuation_chars=";&|\n")
    reader.whitespace, reader.whitespace_split, commands = " \t", True, [list[str]()]
    with suppress(ValueError):
        for word in reader:
            if word.strip(";&|\n"):
                commands[-1].append(word)
            else:
                commands.append([])
    return list(filter(None, commands))


def unescaped(call: str) -> str:
    """For the words of a tool's call, which is JSON: one that opens a line must not begin with the n of its break."""
    return _ESCAPED.sub(" ", call)


def blocks_span(prose: str) -> tuple[int, int] | None:
    """From the first edit that a model wrote into its reply to the end of the last."""
    blocks = list(_BLOCK.finditer(prose)) if " SEARCH\n" in prose else []
    return (blocks[0].start(), blocks[-1].end()) if blocks else None


def _field(fields: dict[str, Any], names: tuple[str, ...]) -> str | None:
    for value in map(fields.get, names):
        if isinstance(value, list) and all(isinstance(it, str) for it in value):
            return value[-1] if value[1:2] in (["-lc"], ["-c"]) else " ".join(value)
        if isinstance(value, str):
            return value
    return None


def _as_fields(command: str) -> dict[str, str]:
    """`str_replace_editor str_replace PATH --old_str OLD --new_str NEW`"""
    with suppress(ValueError):
        _, action, path, *rest = shlex.split(command)
        return {"command": action, "path": path} | dict(zip((it[2:] for it in rest[::2]), rest[1::2], strict=False))
    return {}


def _edits_of(path: str, fields: dict[str, Any]) -> Iterator[Edit]:
    several = fields.get("edits")
    for one in several if isinstance(several, list) else [fields]:
        if not isinstance(one, dict):
            continue
        old, new = _field(one, _OLD), _field(one, _NEW)
        if new is not None or (old is not None and one.get("command") == "str_replace"):
            yield Edit(path, old or "", new or "")
        elif (whole := _field(one, _WHOLE)) is not None:
            yield Edit(path, None, whole)
        elif patch := _field(one, ("diff",)):
            yield from _hunks_in(f"*** {'Add' if one.get('type') == 'create_file' else 'Update'} File: {path}\n{patch}")


def _edits_by(command: str) -> Iterator[Edit]:
    if lines := _LINES.match(command):
        yield Edit("", "", lines["new"])
    elif "*** Begin Patch" in command or re.search(r"\b(?:git apply|patch -p\d)\b", command):
        yield from _hunks_in(command)
    elif written := _HEREDOC.search(command[:100_000]):
        yield Edit(written["path"].strip("'\""), "" if written["adds"] else None, written["new"])
    elif "sed -i" in command:
        yield from (
            Edit(it[-1], "", shlex.join(it)) for it in commands_in(command) if " ".join(it).startswith("sed -i")
        )


def _blocks_in(text: str) -> Iterator[Edit]:
    for block in _BLOCK.finditer(text) if " SEARCH\n" in text else ():
        yield Edit(block["path"].strip("`*:"), block["old"] or None, block["new"])


def _hunks_in(patch: str) -> Iterator[Edit]:
    path, is_added, old, new = "", False, list[str](), list[str]()
    for line in (*patch.split("\n"), "@@"):
        named = _PATCHED.match(line)
        if named or line.startswith(("@@", "*** ", "diff --git", "--- a/", "--- /")):
            if path and old != new:
                yield Edit(path, None if is_added else "\n".join(old), "\n".join(new))
            yield from [Edit(named["path"], None, "")] if named and named["how"] == "Delete" else ()
            path, is_added = (named["path"], named["how"] == "Add") if named else (path, is_added)
            old, new = [], []
        elif line[:1] in (" ", "-", "+"):
            old += [line[1:]] * (line[0] != "+")
            new += [line[1:]] * (line[0] != "-")
