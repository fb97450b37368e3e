"""Postgres's log, kept in two files of bounded size."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Days of checkpoints, or hours of failed starts.
MAX_LOG_BYTES = 1_000_000

_GRAVE = ("FATAL:", "PANIC:")


class PostgresLog:
    """Records one run of Postgres, and remembers why it failed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first_grave = ""
        self._last = ""

    @property
    def cause(self) -> str:
        """The first grave message, since later ones are its consequences."""
        return self._first_grave or self._last

    def record(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._last = " ".join(line.split())
            for level in _GRAVE:
                self._first_grave = self._first_grave or self._last.partition(level)[2].strip()
            # On a full disk the lines must still be read, or Postgres would block on its pipe.
            with suppress(OSError):
                self._append(line)

    def _append(self, line: str) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(line)
            full = file.tell() >= MAX_LOG_BYTES
        if full:
            self._path.replace(f"{self._path}.1")
