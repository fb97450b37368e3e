"""The folder that the hooks keep on this machine: the switch, and what last went wrong."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from minutebook_common.settings import variable

Task = Literal["capture", "recall"]

WORK_OFFER = (
    "Edits and commands are not stored. To keep them too from now on, masked and shortened, turn capture on again: "
    "/minutebook:on, or minutebook-capture on."
)


def now_ms() -> int:
    return int(time.time() * 1000)


def digest(*values: object) -> str:
    """Fit for a file's name, whatever the values hold."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def folder() -> Path:
    """hook.sh finds it by the same rule."""
    usual = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "minutebook")
    return Path(variable("STATE_DIR") or usual).expanduser().absolute()


def transcripts() -> Path:
    """Claude Code's, in a folder for each project."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "projects"


def place(name: str) -> Path:
    """A path that can be written. Only its owner can enter the folder."""
    folder().mkdir(0o700, parents=True, exist_ok=True)
    path = folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def read(name: str) -> Any:
    """None if there is no such file."""
    try:
        return json.loads((folder() / name).read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def write(name: str, value: object) -> None:
    """Whole or not at all, since the hooks of other sessions may be reading."""
    draft = place(f"draft-{os.getpid()}")
    draft.touch(0o600)  # the folder may have been made by somebody else, and open
    draft.write_text(json.dumps(value))
    draft.replace(place(name))


def remove(name: str) -> None:
    (folder() / name).unlink(missing_ok=True)


def end(name: str, until: int) -> None:
    """A period is a file. Once over it has its end in its name, so that another can begin at once."""
    with suppress(FileNotFoundError):
        (folder() / name).replace(folder() / f"{name}.{until}")


def periods(pattern: str) -> Iterator[tuple[str, Any, int | None]]:
    """The name of each, what its file holds, and when it ended."""
    for path in sorted(folder().glob(pattern)):
        name, until = str(path.relative_to(folder())), path.suffix[1:]
        if (kept := read(name)) is not None:
            yield name, kept, int(until) if until.isdecimal() else None


def on_since() -> int | None:
    since: int | None = read("on")
    return since


def work_since() -> int | None:
    """When the user agreed that edits and commands be kept too. 0 if they have not, and None until they are told."""
    since: int | None = read("work")
    return since


def turn_on() -> None:
    note_python()
    if on_since() is None:
        write("on", now_ms())


def note_python() -> None:
    """For hook.sh, which has no other way to find an environment with the libraries."""
    place("python").write_bytes(os.fsencode(sys.executable) + b"\n")


def keeps_out() -> bool:
    """Whether this session is not to be stored. A value that is not understood was most likely meant so."""
    return variable("HOOKS").lower() not in ("", "on")


def tasks() -> tuple[Task, ...]:
    """What the hooks do here."""
    if on_since() is None:
        return ()
    if keeps_out():
        return ("recall",) if variable("HOOKS").lower() == "recall" else ()
    return ("recall", "capture")


def report(task: Task, trouble: Exception | str | None) -> None:
    """Keep how a task last ended, for `status`. Standard error goes to Claude Code's debug log."""
    if trouble is None:
        remove(f"trouble/{task}")
    else:
        print(f"Minutebook: {reason(trouble)}", file=sys.stderr)
        write(f"trouble/{task}", {"at": now_ms(), "reason": reason(trouble)})


def reason(trouble: Exception | str) -> str:
    """An unforeseen error's own words could quote what was said."""
    if isinstance(trouble, (str, Trouble, OSError, ImportError)):
        return printable(trouble)
    return f"An unexpected {type(trouble).__name__}."


def printable(value: object) -> str:
    """A folder's name, for one, may hold what a terminal would obey."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(value))


class Trouble(Exception):
    """Its text is fit to show."""
