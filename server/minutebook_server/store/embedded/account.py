"""Whom Postgres runs as. It refuses to be root, so root lends it another account."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Distributions give this id to no user or service. "nobody" would share the data with every daemon that runs as nobody.
UNLISTED_ID = 65529


def is_root() -> bool:
    return os.geteuid() == 0


@dataclass(frozen=True)
class Account:
    """The ids that root takes on to run Postgres. Anyone else runs it as themselves, and these do nothing."""

    uid: int = UNLISTED_ID
    gid: int = UNLISTED_ID

    def process_options(self) -> dict[str, Any]:
        """Arguments for subprocess. No PG* variable and no locale of the user's gets through."""
        ids = {"user": self.uid, "group": self.gid, "extra_groups": []} if is_root() else {}
        return {"env": {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}, "umask": 0o077, **ids}

    def take(self, folder: Path) -> None:
        """Become the owner of a tree. The top goes last, so that its owner shows whether the job was finished."""
        if not is_root():
            return
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)


def within_reach(path: Path) -> bool:
    """Whether Postgres can enter this folder or run this program, whichever account it has."""
    return not is_root() or all(step.stat().st_mode & stat.S_IXOTH for step in (path, *path.parents))
