"""What it takes to repeat a run, beside the server's own /info."""

from __future__ import annotations

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

from minutebook_common.contract import Json

HIDDEN = "[hidden]"
_SECRET_NAME = r"[\w.-]*(?:(?<![a-z])key|apikey|secret|password|token(?!s|iz))"
_SECRET_FLAG = re.compile(rf"--?{_SECRET_NAME}", re.IGNORECASE)
_SECRET_VALUE = re.compile(rf"""(?P<name>{_SECRET_NAME}["']?\s*[=:]\s*["']?)[^\s&"',]+|(?<=://)[^/\s]+(?=@)""", re.I)

typed: list[str] = []
"""The command line as it was typed, if `minutebook-arm` has since changed `sys.argv` for the harness."""


def provenance() -> Json:
    commit, changes = _git("rev-parse", "--verify", "HEAD"), _git("status", "--porcelain", "--untracked-files=no")
    harness = {"commit": commit or None, "dirty": bool(changes)}
    return {"client": version("minutebook-client"), "harness": harness, "command": without_secrets(typed or sys.argv)}


def without_secrets(words: Sequence[str]) -> str:
    """The record is meant to be published."""
    hidden = [
        HIDDEN if _SECRET_FLAG.fullmatch(before) else _SECRET_VALUE.sub(lambda it: (it["name"] or "") + HIDDEN, word)
        for before, word in zip(["", *words], words)
    ]
    return shlex.join(hidden)


def _git(*words: str) -> str:
    """Of the working folder, which is the harness's checkout."""
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(["git", *words], capture_output=True, text=True, timeout=30, check=True).stdout.strip()
    return ""
