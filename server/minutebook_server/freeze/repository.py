"""What git knows of the entry's source. An image has no repository, and then nothing is known."""

import os
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Repository:
    root: Path

    def git(self, *words: str | Path) -> bytes | None:
        """The output, or None if git fails or is absent."""
        try:
            done = subprocess.run(["git", "--literal-pathspecs", *words], cwd=self.root, capture_output=True)
        except OSError:
            return None
        return None if done.returncode else done.stdout

    def line(self, *words: str | Path) -> str:
        return os.fsdecode(self.git(*words) or b"").strip()

    def paths(self, command: str, *words: str | Path) -> set[Path]:
        return {self.root / name for name in os.fsdecode(self.git(command, "-z", *words) or b"").split("\0") if name}

    def tracked(self) -> set[Path]:
        return self.paths("ls-files")

    def changed_since(self, commit: str) -> set[Path]:
        """Committed or not, and new files too."""
        edited = self.paths("diff", "--name-only", "--no-renames", commit, "--")
        return edited | self.paths("ls-files", "--others", "--exclude-standard")

    def names(self, paths: Collection[Path]) -> list[str]:
        return sorted(Path(os.path.relpath(path, self.root)).as_posix() for path in paths)


def find_repository(code: Path) -> Repository | None:
    """The one that tracks this file of Minutebook's; or else, for an installed Minutebook, the working folder's."""
    folder = code.parent if Repository(code.parent).git("ls-files", "--error-unmatch", code.name) else Path.cwd()
    root = Repository(folder).line("rev-parse", "--show-toplevel")
    return Repository(Path(root).resolve()) if root else None
