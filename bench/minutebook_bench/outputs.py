"""The files that a run will write."""

import os
from collections.abc import Iterable
from pathlib import Path

from minutebook_bench.errors import BenchError


def require_writable(*outputs: Path | None, inputs: Iterable[str] = ()) -> None:
    """Learn before a long run that its results can be saved, and not over its data or each other."""
    taken = {Path(typed).expanduser().resolve() for typed in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise BenchError(f"{path} is named twice, and would be overwritten. Choose another name for the output.")
        taken.add(path.resolve())
        if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise BenchError(f"{path} cannot be written. Name a file in a folder that exists.")
