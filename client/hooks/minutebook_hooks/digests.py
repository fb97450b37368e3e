"""The digest in a project's user id. It is worked out once and kept, so that no project loses its memory."""

from __future__ import annotations

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from minutebook_hooks import state, watches

_USE = re.compile(rb'minutebook(?:__\w+", ?"input"|-memories>)')
"""In a transcript: a call of one of our tools, or recalled memories."""


def of_place(root: Path, origin: str = "") -> str:
    """Containers have unrelated projects at one path, which their origins tell apart."""
    return hashlib.sha256(os.fsencode(f"{root}\0{origin}" if origin else root)).hexdigest()[:8]


def of_project(root: Path, git_folder: Path, id_without_origin: str) -> str:
    """It stays the same when the project gains an origin, or when the same clone is pointed at another."""
    name, cloned = f"projects/{state.digest(str(root))}", _cloned(git_folder)
    known: dict[str, tuple[int | None, str]] = state.read(name) or {}
    for then, digest in known.values():
        if then == cloned:
            return digest

    origin = _origin(git_folder)
    if origin in known or "" in known:
        _, digest = known.get(origin) or known[""]
    elif known and not origin:  # the folder may be gone
        _, digest = [*known.values()][-1]
    elif origin and not known and (_was_captured(id_without_origin) or _was_consulted(root)):
        digest = of_place(root)
    else:
        digest = of_place(root, origin)
    with suppress(OSError):  # the tools work without a folder to write in
        state.write(name, known | {origin: (cloned, digest)})
        _settled(root).parent.mkdir(exist_ok=True)
        _settled(root).touch()
    return digest


def _origin(git_folder: Path) -> str:
    """Such as `example.com/ana/shop`, by whatever protocol and with whatever password it was cloned."""
    import subprocess  # which a prompt need not wait for, once its project is known

    with suppress(OSError):
        if (config := git_folder / "config").is_file():
            git = subprocess.run(["git", "config", "--file", config, "remote.origin.url"], capture_output=True, cwd="/")
            return re.sub(r"^(\w+://)?(.*@)?|(\.git)?/*$", "", os.fsdecode(git.stdout).strip().lower()).replace(
                ":", "/"
            )
    return ""


def _cloned(git_folder: Path) -> int | None:
    """Tells one clone from another. Git writes this file when it makes a repository, and never again."""
    with suppress(OSError):
        return (git_folder / "description").stat().st_mtime_ns
    return None


def _was_captured(user_id: str) -> bool:
    """By release 0.2.0, which knew no origins and kept no list of projects. A spool's folder stays when it is empty."""
    spool = state.folder() / "spool" / state.digest(watches.server(), user_id)
    return spool.exists() or any(watch.user_id == user_id for _, watch, _ in watches.listed())


def _was_consulted(root: Path) -> bool:
    """The tools and the recall of that release left a trace only in the project's transcripts."""
    if not _settled(root).exists():
        folder = re.sub(r"[^A-Za-z0-9]", "-", str(root))
        for path in (it for name in (folder, f"{folder}-*") for it in state.transcripts().glob(f"{name}/*.jsonl")):
            with suppress(OSError), path.open("rb") as lines:
                if any(map(_USE.search, lines)):
                    return True
    return False


def _settled(root: Path) -> Path:
    """Marks later traces as this release's. It lies beside them, as a rebuilt container may keep only that folder."""
    return state.transcripts().parent / "minutebook" / state.digest(str(root))
