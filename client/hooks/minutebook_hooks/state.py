"""The folder that the hooks keep on this machine: the switch, and what last went wrong."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any, Literal

Task = Literal["capture", "recall"]


def variable(name: str) -> str:
    return os.environ.get(f"MINUTEBOOK_{name}", "").strip()


def now_ms() -> int:
    return int(time.time() * 1000)


def digest(*values: object) -> str:
    """Fit for a file's name, whatever the values hold."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def folder() -> Path:
    """hook.sh finds it by the same rule."""
    usual = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "minutebook")
    return Path(variable("STATE_DIR") or usual).expanduser().absolute()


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
    draft.write_text(json.dumps(value))
    draft.replace(place(name))


def remove(name: str) -> None:
    (folder() / name).unlink(missing_ok=True)


def on_since() -> int | None:
    since: int | None = read("on")
    return since


def turn_on() -> None:
    note_python()
    if on_since() is None:
        write("on", now_ms())


def note_python() -> None:
    """For hook.sh, which has no other way to find an environment with the libraries."""
    place("python").write_bytes(os.fsencode(sys.executable) + b"\n")


def tasks() -> tuple[Task, ...]:
    """What the hooks do here. A value that is not understood turns them off, as it was most likely meant to."""
    asked = variable("HOOKS").lower()
    if asked == "recall":
        return ("recall",)
    return ("recall", "capture") if asked in ("", "on") and on_since() is not None else ()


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
