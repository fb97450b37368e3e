"""Whose memory a folder's sessions belong to. The hooks, the importers and the MCP server all ask here."""

from __future__ import annotations

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from minutebook_common.settings import variable
from minutebook_hooks import state, watches

PROJECT = "{project}"
_USE = re.compile(rb'minutebook(?:__\w+", ?"input"|-memories>)')
"""In a transcript: a call of one of our tools, or recalled memories."""


def user_of(folder: str | Path) -> str:
    """MINUTEBOOK_USER, or else a name such as `ana/shop-5d1c0a7e`. Its digest keeps two projects named `shop` apart."""
    name = variable("USER") or f"{Path.home().name}/{PROJECT}"
    if PROJECT not in name:
        return name
    root = project_of(folder)
    without_origin = name.replace(PROJECT, f"{root.name}-{_place_digest(root)}")
    return name.replace(PROJECT, f"{root.name}-{_kept_digest(root, without_origin)}")


def project_of(folder: str | Path) -> Path:
    """The top of the repository, which its subfolders and worktrees share; or else the folder itself."""
    start, home = Path(folder).expanduser().resolve(), Path.home().resolve()
    for top in (start, *start.parents):
        if top == home:  # a repository of dotfiles does not make one project of all that is below it
            break
        if os.path.lexists(top / ".git"):  # which, unlike `exists`, takes a folder that is closed to us
            return _main_checkout(top)
    return start


def _main_checkout(top: Path) -> Path:
    """A worktree's own folder is `MAIN/.git/worktrees/NAME`."""
    own = _git_folder(top)
    if (top / ".git").is_file() and own.parent.name == "worktrees":
        shared = own.parent.parent
        return shared.parent if shared.name == ".git" else shared
    return top


def _git_folder(top: Path) -> Path:
    """The `.git` of a worktree or a submodule is a file that points to it. A bare repository is its own."""
    if not os.path.lexists(top / ".git"):
        return top
    if (top / ".git").is_file():
        return (top / os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir:").strip()).resolve()
    return top / ".git"


def _place_digest(root: Path, origin: str = "") -> str:
    """Containers have unrelated projects at one path, which their origins tell apart."""
    return hashlib.sha256(os.fsencode(f"{root}\0{origin}" if origin else root)).hexdigest()[:8]


def _kept_digest(root: Path, id_without_origin: str) -> str:
    """Worked out once, so that no project loses its memory when it gains an origin, or is pointed at another."""
    git_folder = _git_folder(root)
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
        digest = _place_digest(root)
    else:
        digest = _place_digest(root, origin)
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
