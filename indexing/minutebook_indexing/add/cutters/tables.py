"""Tables, in Markdown or as delimited text: where one lies among some lines, and where its rows begin."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from minutebook_indexing.add.cutters.joints import Range

DELIMITERS = ("\t", ",", ";", "|", "，")
LEAST_ROWS = 3
"""So many must have the header's width, and twice as many if there are only two columns."""
LINES_A_ROW = 50
"""A quoted cell may hold line breaks. One that goes on for longer was never closed."""
HEADER_WORDS = 8

_RULE = re.compile(r"(?=[^|]*\|)[ \t|:+=-]*-[ \t|:+=-]*\s*")
_VALUE = re.compile(r"\W?\d[\d\W]*(?:T[\d:.+Z-]+)?")
_YEAR = re.compile(r"(?:1[6-9]|20)\d\d(?:\W\d\d(?:\d\d)?)?")
_SENTENCE_END = re.compile(r"[^\W\d]{4}[.!?]\s*$|[。！？;{,]\s*$")


class Table(NamedTuple):
    rows: list[int]
    """The line on which each begins."""
    end: int
    """The line after it."""


def table_at(text: str, lines: Sequence[Range], header: int) -> Table | None:
    """The table whose header is that line, if there is one."""
    if header + 2 >= len(lines):
        return None
    first, second = (text[slice(*lines[at])] for at in (header, header + 1))
    if "|" in first and len(second) < 10_000 and _RULE.fullmatch(second):
        end = next((at for at in range(header + 2, len(lines)) if text.find("|", *lines[at]) < 0), len(lines))
        return Table(list(range(header + 2, end)), end)
    for delimiter in sorted((it for it in DELIMITERS if it in first and it in second), key=first.count, reverse=True):
        if found := _delimited(text, lines, header, delimiter):
            return found
    return None


def _delimited(text: str, lines: Sequence[Range], header: int, delimiter: str) -> Table | None:
    records = _records(text, lines, header, delimiter)
    names, end = next(records, ([], header))
    if len(names) < 2 or end != header + 1 or not _is_header(names, text[slice(*lines[header])], delimiter):
        return None
    width = _filled(names)
    rows, end, was_ragged, after_gap, has_values = list[int](), header + 1, False, False, False
    start = end
    for cells, after in records:
        begins, start = start, after
        if not (filled := _filled(cells)):
            if after_gap and len(cells) < 2:
                break
            after_gap = len(cells) < 2
            continue
        is_ragged = filled > len(names) or len(cells) < width
        is_valued = any(_VALUE.fullmatch(cell.strip()) for cell in cells)
        # After a blank line, a row of words above rows of numbers is another table's header.
        if after_gap and (is_ragged or (has_values and not is_valued)):
            break
        if is_ragged and (was_ragged or len(rows) < LEAST_ROWS or (len(cells) < 2 and after < len(lines))):
            break
        rows.append(begins)
        end, was_ragged, after_gap, has_values = after, is_ragged, False, has_values or is_valued
    return Table(rows, end) if width > 1 and len(rows) >= LEAST_ROWS * (2 if width == 2 else 1) else None


def _filled(cells: list[str]) -> int:
    """How many there are, less the empty ones at the end, which spreadsheets leave."""
    return next((len(cells) - place for place, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def _is_header(names: list[str], line: str, delimiter: str) -> bool:
    """A first row of values would be shown as the header of all the others."""
    line = line if f"{delimiter} " in line else line.rstrip().rstrip(delimiter)
    is_prose = delimiter != "\t" and (_SENTENCE_END.search(line) or line.count("(") != line.count(")"))
    values = [name for name in map(str.strip, names) if _VALUE.fullmatch(name)]
    are_years = len(values) > 1 and all(map(_YEAR.fullmatch, values))
    return not is_prose and (not values or are_years) and len(line.split()) <= HEADER_WORDS * len(names)


def _records(text: str, lines: Sequence[Range], first: int, delimiter: str) -> Iterator[tuple[list[str], int]]:
    """Each one's cells, and the line after it."""
    begun = first

    def feed() -> Iterator[str]:
        for at in range(first, len(lines)):
            if at - begun >= LINES_A_ROW:
                raise csv.Error
            yield text[slice(*lines[at])]

    reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    with suppress(csv.Error):
        for cells in reader:
            yield cells, (begun := first + reader.line_num)
