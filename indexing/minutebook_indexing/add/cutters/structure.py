"""Documents, tables, records and code, cut at their own joints."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from minutebook_indexing.add.cutters.body import CAPTION_SHARE, body
from minutebook_indexing.add.cutters.joints import FULL, Context, Document, Joint, Range, packed
from minutebook_indexing.add.cutters.outline import is_code, outline
from minutebook_indexing.add.cutters.records import OPENING
from minutebook_indexing.add.cutters.tables import DELIMITERS, table_at
from minutebook_indexing.data.passages import Span
from minutebook_indexing.protocols import Unit
from minutebook_indexing.text.speakers import opening_label

MOST_CHARS, MOST_LINES = 10_000_000, 500_000
"""Reading structure takes up to 30 bytes a character. A larger text is cut as plain text."""
MOST_MARKDOWN_LINES = 50_000
"""The parser takes over a kilobyte a line. In a longer text, headings and fences are not looked for."""

_MARKED_UP = re.compile(r"^(?:#|===|---|[ \t]{0,16}(?:```|~~~))", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]{0,16}(?:```|~~~)", re.MULTILINE)
_TITLE = re.compile(r"(?![-*+•>|#`\[{]|\d+[.)] )[^\r\n]*[^\s.,;:!?。，；：！？{(\[][ \t]*\r?\n")
_BOLD_LINE = re.compile(r"\*\*[^*\n]{1,100}\*\*:?\s*")
_TITLE_LEVEL, _BOLD_LEVEL, _FENCED = 0, 7, 8


class Structure(Unit):
    """Cuts at headings, rows, records, functions and the items of long lists, and prose at its paragraphs.

    A passage gets its title and headings, its table's header, its record's name and path, or its function's signature
    as context. What is malformed is plain text.
    """

    def cut(self, text: str, max_tokens: int) -> Iterable[Span]:
        document = Document(text, max_tokens)
        if document.fits(0, len(text)):
            return [Span(0, len(text))]
        return packed(document, _joints(document)) if len(text) <= MOST_CHARS and _lines_in(text) <= MOST_LINES else ()


class _Block(NamedTuple):
    start: int
    end: int
    level: int
    """Of a heading, or _FENCED for code."""


def _joints(document: Document) -> Iterator[Joint]:
    text, label = document.text, opening_label(document.text)
    start = 0 if label.endswith(("\r", "\n")) else len(label)
    if is_code(text[start:]) and not _FENCE.search(text, start):  # where a "#" opens a comment, and no heading
        joints = outline(document, start, len(text), ())
    else:
        joints = _sections(document, start)
    # The speaker's label stays with whatever comes first.
    return (joint._replace(start=0) if joint.start <= start else joint for joint in joints)


def _sections(document: Document, start: int) -> Iterator[Joint]:
    headings: list[_Block] = []
    blocks, lines = _blocks(document, start), document.lines(start, len(document.text))
    if _is_title(document, lines, 0) and not (blocks and blocks[0].start == start):
        blocks = [_Block(*lines[0], _TITLE_LEVEL), *(blocks or _plain_headings(document, lines))]

    def context() -> Context:
        return tuple((heading.start, heading.end) for heading in headings)

    was_divided = False
    for block in (*blocks, None):
        end = block.start if block else len(document.text)
        if start < end and not document.text[start:end].isspace():
            yield Joint(start, context(), 0 if was_divided else FULL)
            yield from body(document, start, end, context())
        if block is None:
            return
        if block.level == _FENCED:
            yield from _fenced(document, block, context())
        else:
            headings = [heading for heading in headings if heading.level < block.level]
            yield Joint(block.start, context(), document.nearly_full, leads=True)
            headings.append(block)
        start, was_divided = block.end, block.level == _FENCED and not document.fits(block.start, block.end)


def _is_title(document: Document, lines: Sequence[Range], at: int) -> bool:
    """A short line that is no sentence, and no part of what follows."""
    text = document.text
    if at + 1 >= len(lines) or not document.fits(*lines[at], CAPTION_SHARE) or not _TITLE.fullmatch(text, *lines[at]):
        return False
    line, following, near = text[slice(*lines[at])], text[slice(*lines[at + 1])], lines[at : at + 20]
    is_wrapped = following[:1].islower() and len(line) > 50 and not table_at(text, near, 1)
    is_row = any(line.count(mark) == following.count(mark) > 1 for mark in DELIMITERS) or table_at(text, near, 0)
    return not (is_wrapped or is_row or following.startswith(("===", "---")) or OPENING.search(line))


def _plain_headings(document: Document, lines: Sequence[Range]) -> Iterator[_Block]:
    """Later lines like the first. Its equal ends its reach, or one firm's figure would get another's name."""

    def words(at: int) -> list[str]:
        return document.text[slice(*lines[at])].split()[:1]

    for at in range(2, len(lines) - 1):
        if not document.text[lines[at][0]].isspace() and not words(at - 1) and _is_title(document, lines, at):
            is_equal = words(at) == words(0) or bool(words(1) and words(at + 1))
            yield _Block(*lines[at], _TITLE_LEVEL if is_equal else _BOLD_LEVEL)


def _blocks(document: Document, start: int) -> list[_Block]:
    """The headings and the fenced code."""
    text = document.text[start:]
    if not (_MARKED_UP.search(text) or "**" in text) or _lines_in(text) > MOST_MARKDOWN_LINES:
        return []
    lines: list[Range] = document.lines(start, len(document.text))
    blocks = []
    for token in _markdown().parse(text):
        if token.map and token.nesting >= 0 and token.type != "inline":
            first, last = lines[int(token.map[0])], lines[min(int(token.map[1]), len(lines)) - 1]
            is_short = token.map[1] - token.map[0] <= 2 and document.fits(*first, 2 * CAPTION_SHARE)
            if token.type == "fence":
                blocks.append(_Block(first[0], last[1], _FENCED))
            elif token.type == "heading_open" and is_short and not document.text[first[0]].isspace():
                blocks.append(_Block(first[0], last[1], int(token.tag[1])))
            elif token.type == "paragraph_open" and _BOLD_LINE.fullmatch(document.text, *first):
                blocks.append(_Block(*first, _BOLD_LEVEL))
    return blocks


def _lines_in(text: str) -> int:
    return max(text.count("\n"), text.count("\r"))


def _fenced(document: Document, block: _Block, context: Context) -> Iterator[Joint]:
    is_whole = document.fits(block.start, block.end)
    yield Joint(block.start, context, leads=not is_whole)
    if not is_whole:
        lines = document.lines(block.start, min(block.end, block.start + 40 * document.max_tokens))[1:20]
        start = lines[0][0] if lines else block.end
        is_data = OPENING.match(document.text, start) or table_at(document.text, lines, 0)
        yield from (body if is_data else outline)(document, start, block.end, context)


@cache
def _markdown() -> Any:
    """Only the blocks are read. Lists and tables are found in `body`, also where there is no Markdown."""
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["heading", "lheading", "fence"]).disable(["inline", "text_join"])
