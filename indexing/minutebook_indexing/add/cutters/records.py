"""JSON. A value that fits a passage stays whole, and a larger one falls into its members, each with its path.

The standard decoder reads whatever fits, so no large value is ever built. Text that breaks off, as a message that was
cut does, is read as far as it goes.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import Any

from minutebook_indexing.add.cutters.joints import FULL, Context, Document, Joint, Range

MAX_DEPTH = 12
"""Of values that are too large to stay whole. What lies deeper is plain text."""
NAMES = 2
NAME_SHARE = 0.2
"""A member that takes more of a passage is no name."""

OPENING = re.compile(r"""\{\s*"|\[\s*["{\[]""")
_BETWEEN = re.compile(r"[\s,]*")
_COLON = re.compile(r"\s*:\s*")
_NAMING_KEY = re.compile(
    r"(?i)(?:^|[_\W])(?:name|title|label|subject|heading|caption|path|id|key)$|[a-z](?:Name|Id)$|名|标题"
)
_HEADER_KEY = re.compile(r"(?i)head|col|field|key|name|label|schema|title|attr|表头|列|字段")
_DECODER = json.JSONDecoder(strict=False, parse_int=float)


@dataclass(slots=True)
class _Member:
    start: int
    """Of its key, if it has one."""
    value: int
    end: int
    key: str | None = None
    kind: type | None = None
    """Of a value that fits."""
    width: int = 0
    """How many values a flat array has, which makes it a row."""
    is_worded: bool = False
    """Whether those are all words, as in a header."""
    members: list["_Member"] = field(default_factory=list)
    is_whole: bool = True


def record_at(document: Document, start: int, end: int, context: Context) -> tuple[list[Joint], int] | None:
    """The joints within the value that starts there, and where it ends or breaks off. None if it is not JSON."""
    root = _read(document, _Member(start, start, start), end, 0)
    if not (root.kind or root.members):
        return None
    return list(_within(document, root, context)), root.end


def _read(document: Document, member: _Member, limit: int, depth: int) -> _Member:
    text, at = document.text, member.value
    with suppress(ValueError, RecursionError):
        value, size = _DECODER.raw_decode(text[at : min(limit, at + 4 * document.max_tokens)])
        if not isinstance(value, dict | list) or document.fits(member.start, at + size + 2) or depth == MAX_DEPTH:
            return _described(member, value, at + size)
    member.end, member.is_whole = at, False
    if text.startswith('"', at):
        with suppress(ValueError):
            member.end = scanstring(text, at + 1, False)[1]
            member.is_whole = True
        member.end = min(member.end, limit) if member.is_whole else limit
    elif text.startswith(("{", "["), at) and depth < MAX_DEPTH:
        _read_members(document, member, limit, depth)
    return member


def _read_members(document: Document, owner: _Member, limit: int, depth: int) -> None:
    text, is_object = document.text, document.text[owner.value] == "{"
    owner.end = owner.value + 1
    while (at := _after(_BETWEEN, text, owner.end, limit)) < limit:
        if text[at] == "]}"[is_object]:
            owner.end, owner.is_whole = at + 1, True
            return
        member = _Member(at, at, at)
        if is_object:
            try:
                member.key, size = _DECODER.raw_decode(text[at : min(limit, at + document.max_tokens)])
            except (ValueError, RecursionError):
                return
            member.value = _after(_COLON, text, at + size, limit)
            if member.value == at + size or not isinstance(member.key, str):
                return
        if _read(document, member, limit, depth + 1).end == member.value:
            return
        owner.end = member.end
        if (
            member.kind in (dict, list, str, None)
            or is_object
            or not owner.members
            or _is_long(document, owner, member)
        ):
            owner.members.append(member)
        if not member.is_whole:
            return


def _is_long(document: Document, owner: _Member, member: _Member) -> bool:
    """Of a million bare numbers, only one in each stretch need be a joint."""
    return member.start - owner.members[-1].start > document.max_tokens


def _after(pattern: re.Pattern[str], text: str, start: int, limit: int) -> int:
    return found.end() if (found := pattern.match(text, start, max(start, limit))) else start


def _described(member: _Member, value: Any, end: int) -> _Member:
    member.end, member.kind = end, type(value)
    if isinstance(value, list) and not any(isinstance(it, dict | list) for it in value):
        member.width = len(value)
        member.is_worded = all(isinstance(it, str) and "@" not in it for it in value) and 2 * sum(
            it[:1].isalpha() for it in value
        ) >= len(value)
    return member


def _within(document: Document, owner: _Member, context: Context, has_header: bool = False) -> Iterator[Joint]:
    if not owner.members:
        return
    is_object, first = owner.members[0].key is not None, owner.members[0]
    if is_object:
        context = (*context, *_names(document, owner))
    elif (
        first.is_worded
        and first.width > 1
        and not has_header
        and owner.members[1:2]
        and owner.members[1].width == first.width
    ):
        context = (*context, (first.start, first.end))
    enough = FULL if is_object else document.for_records(context)
    headers = {
        it.width: (it.start, it.end)
        for it in reversed(owner.members)
        if it.is_worded and _HEADER_KEY.search(it.key or "")
    }
    for before, member in pairwise([first, *owner.members]):
        if member.kind:
            # The end of one record must not stand above the name of the next.
            follows_part = before.members and member.kind in (dict, list)
            yield Joint(member.start, context, 0 if follows_part else enough)
            continue
        header = headers.get(member.members[0].width) if member.members else None
        path = [(member.start, member.value + 1)] if is_object else []
        inner = (*context, *([header] if header else []), *path)
        yield Joint(
            member.start,
            inner,
            document.max_tokens // 2 if is_object and not before.members else 0,
            leads=bool(member.members),
        )
        yield from _within(document, member, inner, has_header=bool(header))


def _names(document: Document, record: _Member) -> list[Range]:
    """The members that say which record it is: by their keys, or else the first short text."""
    short = [it for it in record.members if it.kind in (str, float) and document.fits(it.start, it.end, NAME_SHARE)]
    named = sorted((it for it in short if _NAMING_KEY.search(it.key or "")), key=lambda it: it.kind is not str)[:NAMES]
    if not any(it.kind is str for it in named):
        named += [it for it in short if it.kind is str][:1]
    return [(it.start, it.end) for it in named or short[:1]]
