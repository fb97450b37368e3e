"""Tables, in Markdown or as delimited text: where one lies among some lines, and where its rows begin."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from minutebook_indexing.add.cutters.joints import Range

DELIMITERS = ("\t", ",", ";", "|", "，")
LEAST_ROWS = 3
"""So many must have the header's width, and twice as many if there are only two columns."""
LINES_A_ROW = 50
"""A quoted cell may hold line breaks. One that goes on for longer was never closed."""
HEADER_WORDS = 8
FIRST_ROWS = 8
"""A header is compared with so many."""

_RULE = re.compile(r"(?=[^|]*\|)[ \t|:+=-]*-[ \t|:+=-]*\s*")
_VALUE = re.compile(r"\W?\d[\d\W]*(?:T[\d:.+Z-]+)?")
_YEAR = re.compile(r"(?:1[6-9]|20)\d\d(?:\W\d\d(?:\d\d)?)?")
_NO_NAME = re.compile(r"\w@\w|://|^(?:n/?a|none|null|nan|unknown|tb[ad]|[-?–])$", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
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
    if "|" in first and _is_rule(text, lines, header + 1):
        end = next((at for at in range(header + 2, len(lines)) if _ends_before(text, lines, at)), len(lines))
        return Table(list(range(header + 2, end)), end)
    for delimiter in sorted((it for it in DELIMITERS if it in first and it in second), key=first.count, reverse=True):
        if found := _delimited(text, lines, header, delimiter):
            return found
    return None


def _is_rule(text: str, lines: Sequence[Range], at: int) -> bool:
    return at < len(lines) and lines[at][1] - lines[at][0] < 10_000 and bool(_RULE.fullmatch(text, *lines[at]))


def _ends_before(text: str, lines: Sequence[Range], at: int) -> bool:
    """A line above a rule is the next table's header, unless every row has a rule."""
    return text.find("|", *lines[at]) < 0 or (_is_rule(text, lines, at + 1) and not _is_rule(text, lines, at - 1))


def _delimited(text: str, lines: Sequence[Range], header: int, delimiter: str) -> Table | None:
    records = _records(text, lines, header, delimiter)
    names, start = next(records, ([], header))
    if start != header + 1 or (width := _filled(names)) < 2 or _is_prose(text[slice(*lines[header])], names, delimiter):
        return None
    opening = list(islice(records, FIRST_ROWS))
    if not _heads(names, [cells for cells, _ in opening]):
        return None
    # Among rows like it, a line is a header only if it has words where they have numbers.
    is_amid = header > 0 and text.count(delimiter, *lines[header - 1]) == text.count(delimiter, *lines[header])
    if is_amid and not (opening and _has_values(opening[0][0])):
        return None

    rows, end, was_ragged, after_gap, all_valued, ragged = list[int](), start, False, False, True, 0
    for cells, after in chain(opening, records):
        begins, start = start, after
        if not (filled := _filled(cells)):
            if after_gap and len(cells) < 2:
                break
            after_gap = len(cells) < 2
            continue
        is_ragged = filled > len(names) or len(cells) < width
        if is_ragged and (was_ragged or after_gap or 4 * ragged > len(rows) or (len(cells) < 2 and after < len(lines))):
            break
        # Words alone, below rows that all had numbers, are another table's header.
        is_wordy = not is_ragged and not _DIGIT.search("".join(cells))
        if is_wordy and all_valued and (after_gap or len(rows) >= FIRST_ROWS) and cells != names and _heads(cells, []):
            break
        rows.append(begins)
        end, was_ragged, after_gap, ragged = after, is_ragged, False, ragged + is_ragged
        all_valued &= _has_values(cells)
    is_table = len(rows) - ragged >= LEAST_ROWS * (2 if width == 2 else 1) and 4 * ragged <= len(rows)
    return Table(rows, end) if is_table else None


def _has_values(cells: list[str]) -> bool:
    return any(_VALUE.fullmatch(cell.strip()) for cell in cells)


def _filled(cells: list[str]) -> int:
    """How many there are, less the empty ones at the end, which spreadsheets leave."""
    return next((len(cells) - place for place, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def _is_prose(line: str, names: list[str], delimiter: str) -> bool:
    line = line if f"{delimiter} " in line else line.rstrip().rstrip(delimiter)
    is_sentence = delimiter != "\t" and (_SENTENCE_END.search(line) or line.count("(") != line.count(")"))
    return bool(is_sentence) or len(line.split()) > HEADER_WORDS * len(names)


def _heads(names: list[str], rows: list[list[str]]) -> bool:
    """Whether some cells can be the header of some rows. A row of data would be shown above all the others."""
    for column, name in enumerate(map(str.strip, names)):
        below = [row[column].strip() for row in rows if column < len(row) and row != names]
        if _YEAR.fullmatch(name):
            if not below or _YEAR.fullmatch(below[0]):
                return False
        elif _VALUE.fullmatch(name) or _NO_NAME.search(name) or (name and name in below):
            return False
    return True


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
