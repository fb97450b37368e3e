"""Code, settings and nested lists, by indentation. A block stays whole, or else gives its parts its head."""

import re
from collections.abc import Iterator

from minutebook_indexing.add.cutters.joints import FULL, Context, Document, Joint, Range

HEAD_LINES = 8
"""A signature may take this many."""
MAX_DEPTH = 4

_DEFINES = r"(?:(?:async|export|default|pub|public|private|protected|static|final|abstract) ){0,4}" + (
    r"(?:def|class|function|func|fn|fun|impl|struct|interface|module|enum|trait|namespace|sub|void|create) "
)
_DEFINITION = re.compile(_DEFINES, re.IGNORECASE)
_IS_CODE = re.compile(
    rf"^[ \t]{{0,16}}{_DEFINES}[^\n]{{0,200}}[:{{()]\r?\n[ \t{{]|^\w[^\n]{{0,200}}\) ?\{{\r?\n[ \t]"
    r"|^[a-z][\w-]{0,40}:\r?\n {2,4}(?:- )?[\w-]{1,40}:",
    re.MULTILINE,
)
_INDENTED = re.compile(r"^[ \t]{1,200}\S", re.MULTILINE)
_NOT_BLANK = re.compile(r"^[ \t]{0,200}\S", re.MULTILINE)
_SETTING = re.compile(r"^[ \t]{0,40}[a-z_][\w.-]{0,60}(?: ?= ?\S|: \S[^\n]{0,60}$)", re.MULTILINE)
_SECTION = re.compile(r"\[\[?[\w.\" -]+\]\]?")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,9}[.)]) ")
_CONTROL = re.compile(r"[})\s]*(?:if|elif|else|for|foreach|while|do|try|except|catch|finally|with|switch|case|match)\b")
_GOES_ON = ("{", "}", ")", "]", "end")
_ATTACHED = ("@", "#", "//", "/*", "*", "--")


def is_code(text: str) -> bool:
    """Not prose with a sample of code in it."""
    half = len(_NOT_BLANK.findall(text)) / 2
    return len(_SETTING.findall(text)) > half or (bool(_IS_CODE.search(text)) and len(_INDENTED.findall(text)) >= half)


def outline(document: Document, start: int, end: int, context: Context) -> Iterator[Joint]:
    lines = [line for line in document.lines(start, end) if not document.text[slice(*line)].isspace()]
    texts = [document.text[first : min(last, first + 400)].expandtabs(4).rstrip() for first, last in lines]
    indents = [len(text) - len(text.lstrip()) for text in texts]
    # A section of a TOML or INI file stands above its lines as if they were indented.
    indents = [-1 if _SECTION.fullmatch(text) else indent for text, indent in zip(texts, indents, strict=True)]
    texts = [text.lstrip() for text in texts]
    ends = _block_ends(texts, indents)

    heads: list[tuple[int, Range]] = []
    at = 0
    while at < len(lines):
        while heads and heads[-1][0] <= at:
            heads.pop()
        within = (*context, *(head for _, head in heads[-MAX_DEPTH:]))
        is_head = ends[at] > at + 1 and _is_head(texts[at], texts[at + 1])
        is_whole = document.fits(lines[at][0], lines[ends[at] - 1][1])
        leads = (is_head and not is_whole) or texts[at].startswith(_ATTACHED)
        yield Joint(lines[at][0], within, document.nearly_full if is_head else FULL, leads)
        if is_head and not is_whole:
            signature = range(at, min(at + HEAD_LINES, ends[at])) if texts[at].endswith(("(", ",")) else [at]
            last = next((line for line in signature if texts[line].endswith((":", "{"))), at)
            heads.append((ends[at], (lines[at][0], lines[last][1])))
        at = ends[at] if is_whole else at + 1


def _is_head(text: str, following: str) -> bool:
    opens = text.endswith((":", "{")) or following == "{" or bool(_ITEM.match(text) or _SECTION.fullmatch(text))
    return bool(_DEFINITION.match(text)) or (opens and not _CONTROL.match(text) and not text.startswith(_GOES_ON))


def _block_ends(texts: list[str], indents: list[int]) -> list[int]:
    """For each line, the first that is no longer under it. A bracket at its own depth still is."""
    ends, open_lines = [len(texts)] * len(texts), list[int]()
    for at, (text, indent) in enumerate(zip(texts, indents, strict=True)):
        goes_on = text == "end" or text.startswith(_GOES_ON[:-1])
        while open_lines and (indents[open_lines[-1]] > indent or (indents[open_lines[-1]] == indent and not goes_on)):
            ends[open_lines.pop()] = at
        if goes_on:
            ends[at] = at + 1
        else:
            open_lines.append(at)
    return ends
