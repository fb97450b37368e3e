"""Text for a terminal. What a server or a data file says is shown, never obeyed."""

import sys
import unicodedata
from collections.abc import Sequence


class CommandFailed(Exception):
    """A command cannot go on, and ends with status 2. The text names the cause and the mend, and holds no key."""


def printable(text: object, limit: int | None = None) -> str:
    """One line with its control characters escaped, cut to `limit` characters."""
    line = " ".join(str(text).split())
    if limit is not None and len(line) > limit:
        line = line[: max(limit - 3, 0)] + "..."
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)


def note(text: str) -> None:
    """Progress and asides go to stderr, which leaves stdout to the report."""
    print(printable(text), file=sys.stderr, flush=True)


def table(header: Sequence[str], rows: Sequence[Sequence[object]], *, left: int = 1) -> str:
    """Aligned columns: the first `left` of them to the left, the figures after them to the right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])

    def pad(cell: str, column: int) -> str:
        space = " " * (widths[column] - _width(cell))
        return cell + space if column < left else space + cell

    return "\n".join("  ".join(pad(cell, column) for column, cell in enumerate(row)).rstrip() for row in cells)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
