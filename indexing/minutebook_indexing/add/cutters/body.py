"""The text under one heading: prose, with tables, JSON and lists in it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from minutebook_indexing.add.cutters.joints import FULL, Context, Document, Joint, Range
from minutebook_indexing.add.cutters.outline import outline
from minutebook_indexing.add.cutters.records import OPENING, record_at
from minutebook_indexing.add.cutters.tables import table_at

CAPTION_SHARE = 0.2
"""A line that takes more of a passage is no title or caption."""
FACTS = 12
"""So many items or one-line statements in a row are a list of facts, which have little to do with each other."""
FACT_TOKENS = 8

_BEFORE_JSON = re.compile(rf"(?:[^\n{{]{{0,80}}?[:=\]A-Z] )??[ \t]{{0,40}}(?={OPENING.pattern})")
_WORDED = re.compile(r"\w")
_ITEM = re.compile(r"[ \t]{0,3}(?:[-*+•]|\d{1,9}[.)、])[ \t]")
_STATEMENT = re.compile(r"""[.!?。！？]["”')]?\s*$""")

Found = tuple[list[Joint], int]
"""A structure's joints, and where it ends."""


def body(document: Document, start: int, end: int, context: Context) -> Iterator[Joint]:
    lines = document.lines(start, end)
    at, caption, prose_until = 0, None, 0
    while at < len(lines):
        line = document.text[slice(*lines[at])]
        within = (*context, caption) if caption else context
        found = _json(document, lines[at], end, within) or _table(document, lines, at, within)
        if not found and at >= prose_until:
            found, prose_until = _list(document, lines, at, context, caption)
        if found:
            joints, stop = found
            if caption:
                yield Joint(caption[0], context, leads=True)
            yield from joints
            at, caption = max(at + 1, bisect_left(lines, (stop, 0))), None
            if at < len(lines) and _WORDED.search(document.text, lines[at][0], min(end, lines[at][0] + 400)):
                # What follows must not be shown under this one's header.
                yield Joint(lines[at][0], context, 0 if joints[1:] else FULL)
            continue
        if not line.isspace():
            caption = lines[at] if document.fits(*lines[at], CAPTION_SHARE) and any(map(str.isalpha, line)) else None
        at += 1


def _json(document: Document, line: Range, end: int, context: Context) -> Found | None:
    opening = _BEFORE_JSON.match(document.text, line[0], end)
    if not opening or opening.end() >= line[1] or not (found := record_at(document, opening.end(), end, context)):
        return None
    joints, stop = found
    # Records that follow each other, a line each, are packed as rows are.
    return [Joint(line[0], context, document.for_records(context), leads=bool(joints)), *joints], stop


def _table(document: Document, lines: Sequence[Range], header: int, context: Context) -> Found | None:
    if not (table := table_at(document.text, lines, header)):
        return None
    start, stop = lines[header][0], lines[table.end - 1][1]
    if document.fits(start, stop):
        return [Joint(start, context)], stop
    within = (*context, lines[header])
    enough = document.for_records(within)
    return [
        Joint(start, context, enough, leads=True),
        *(Joint(lines[row][0], within, enough) for row in table.rows),
    ], stop


def _list(
    document: Document, lines: Sequence[Range], first: int, context: Context, caption: Range | None
) -> tuple[Found | None, int]:
    """Also the line before which no list begins."""
    text, items, at = document.text, list[int](), first
    is_marked = bool(_ITEM.match(text, *lines[first]))
    while at < len(lines):
        start, end = lines[at]
        is_nested = is_marked and _indent(text, start) > _indent(text, lines[first][0])
        if (_ITEM.match(text, start, end) and not is_nested) or (
            not is_marked and _STATEMENT.search(text, max(start, end - 20), end)
        ):
            items.append(at)
        elif not (is_marked and text[start] in " \t\r\n"):
            break
        at += 1
    if len(items) < (1 if is_marked else FACTS) or document.fits(lines[first][0], stop := lines[at - 1][1]):
        return None, at
    if caption and not _STATEMENT.search(text, *caption):
        context = (*context, caption)
    are_facts = len(items) >= FACTS and at - first < 1.5 * len(items)
    enough = document.for_records(context, FACT_TOKENS) if are_facts else FULL
    joints: list[Joint] = []
    for start, end in pairwise([*(lines[item][0] for item in items), stop]):
        joints += (
            [Joint(start, context, enough)] if document.fits(start, end) else outline(document, start, end, context)
        )
    return (joints, stop), at


def _indent(text: str, start: int) -> int:
    opening = text[start : start + 8]
    return len(opening) - len(opening.lstrip(" \t"))
