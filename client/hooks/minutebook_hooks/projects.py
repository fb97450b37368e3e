"""Whose memory a folder's sessions belong to. The hooks, the importers and the MCP server all ask here."""

from __future__ import annotations

import os
from pathlib import Path

from minutebook_common.settings import variable
from minutebook_hooks import digests

PROJECT = "{project}"


def user_of(folder: str | Path) -> str:
    """MINUTEBOOK_USER, or else a name such as `ana/shop-5d1c0a7e`. Its digest keeps two projects named `shop` apart."""
    name = variable("USER") or f"{Path.home().name}/{PROJECT}"
    if PROJECT not in name:
        return name
    root = project_of(folder)
    without_origin = name.replace(PROJECT, f"{root.name}-{digests.of_place(root)}")
    return name.replace(PROJECT, f"{root.name}-{digests.of_project(root, _git_folder(root), without_origin)}")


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
