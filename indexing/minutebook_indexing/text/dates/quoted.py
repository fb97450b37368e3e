"""Which parts of a message are somebody's words of another day: quotations, and forwarded or pasted messages."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import date
from enum import IntEnum
from typing import NamedTuple

from minutebook_indexing.text.dates.named import named_dates

INTRO_CHARS = 200


class Quoting(IntEnum):
    NONE = 0
    MARKS = 1
    """Until a closing quotation mark."""
    LINE = 2
    """Until the end of a line that starts with ">"."""
    REST = 3
    """Until the end of the message, or the next that was forwarded in it."""


class Quotation(NamedTuple):
    start: int
    end: int
    kind: Quoting
    day: date | None = None
    """When it was written, if that is stated."""


_WRITING = r"letter|e-?mail|message|note|memo|diary|entry|post|article|text|transcript|wrote|writes|said|says|reads"
_DATE_FIELDS = "date|sent|datum|gesendet|envoyé|fecha|enviado|дата|发送时间|日期"
_FIELDS = (
    rf"{_DATE_FIELDS}|from|to|b?cc|subject|reply-to|message-id|von|an|betreff|de|à|objet|para|asunto|[发收]件人|主题"
)
_OPENS = re.compile(
    r"""(?P<marks>(?<![^\s(\[{:：,，—-])"(?=\S)|[“„«「『]|(?:(?<=: )|(?<=said )|(?<=wrote ))['‘](?=\w))"""
    # A quoted line, a line of a pasted chat or log, and reported words after a colon.
    r"|(?P<line>^[ \t]{0,3}>|^\[?\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T]\d\d?:\d\d"
    r"""|\b(?:texted|messaged|emailed|told|said|says|replied)\b[^\n.!?:"“]{0,40}: (?![\s"“'‘]))"""
    rf"|(?P<rest>(?:^\*{{0,2}}(?:{_FIELDS})\*{{0,2}} ?[:：][^\n]{{0,300}}\n){{2,12}}"
    r"|forwarded message|original message ?-|^fwd?:|转发的?(?:邮件|消息)|原始邮件"
    r"|(?:a écrit|escribió|schrieb[^\n:]{0,60}) ?:"
    rf"""|(?:\b(?:{_WRITING}|forward\w*)\b|写道|来信|原文|日记)[^\n.!?:："“]{{0,80}}[:：](?=\s*\n\s*[^\s>"“])"""
    r"""|\b(?:wrote|writes)(?: on [^\n:]{6,30})?: (?!["“'‘]))"""
    r"|(?P<signed>^(?:best|(?:kind |best )?regards|cheers|sincerely|yours|thanks)\b[^\n]{0,30}$)",
    re.IGNORECASE | re.MULTILINE,
)
_CLOSES = re.compile(r"""(?<=\S)"(?!\w)|[”»」』]|(?<=[.!?,])[“'’](?!\w)""")
_ANY_CLOSING = re.compile(r"""[”“»」』]|(?<=\S)["'’](?!\w)""")
_DATE_HEADER = re.compile(rf"^\*{{0,2}}(?:{_DATE_FIELDS})\*{{0,2}} ?[:：](.{{1,80}})", re.IGNORECASE | re.MULTILINE)
_WRITTEN_ON = re.compile(
    r"(?:\b(?:wrote|written|sent|said|dated|posted|(?:letter|e-?mail|message|entry|note) (?:of|from))(?: \w+){0,2}? "
    r"(?P<after>[^\n:]{6,40})|\bon (?P<before>[^\n]{6,160}) wrote)[:,]?\s*$",
    re.IGNORECASE,
)


def quotations(text: str, begun: Quotation | None = None) -> list[Quotation]:
    """In order, and without overlap. `begun` is one that the text begins inside."""
    found: list[Quotation] = []
    around = begun if begun and begun.kind == Quoting.REST else None
    at = _end(text, 0, begun.kind, "") if begun and not around else 0
    if begun:
        found.append(begun._replace(start=0, end=len(text) if around else at))
    while opening := _OPENS.search(text, at):
        if opening.lastgroup == "signed" and not around:
            at = opening.end()
            continue
        # After a signature, the words may be the forwarder's again, or another message's.
        kind = Quoting.REST if opening.lastgroup == "signed" else Quoting[str(opening.lastgroup).upper()]
        at = opening.end() if kind == Quoting.REST else _end(text, opening.end(), kind, opening[0])
        if found and found[-1].end > opening.start():
            found[-1] = found[-1]._replace(end=opening.end())
        if kind == Quoting.REST:
            around = Quotation(at, len(text), kind, _header_day(opening[0]) or _stated_day(text, at))
        else:
            day = _stated_day(text, opening.start()) if kind == Quoting.MARKS else _day_in(opening[0])
            found.append(Quotation(opening.end(), at, kind, day))
        if around:
            found.append(around._replace(start=at, end=len(text)))
    return found


def quotation_at(found: Sequence[Quotation], place: int) -> Quotation | None:
    """The one that holds the character at that place."""
    index = bisect_right(found, place, key=lambda it: it.start) - 1
    return found[index] if index >= 0 and place < found[index].end else None


def _end(text: str, start: int, kind: Quoting, mark: str) -> int:
    """One that is never closed goes on to the end: a false date is worse than none."""
    if kind == Quoting.LINE:
        return end if (end := text.find("\n", start)) >= 0 else len(text)
    closing = (_ANY_CLOSING if mark in ("'", "‘", "„") else _CLOSES).search(text, start)
    return closing.end() if closing else len(text)


def _header_day(lines: str) -> date | None:
    return _day_in(header[1]) if (header := _DATE_HEADER.search(lines)) else None


def _stated_day(text: str, end: int) -> date | None:
    intro = text[max(0, end - INTRO_CHARS) : end]
    stated = _WRITTEN_ON.search(intro) if re.search(r"\d{4}", intro) else None
    return _day_in(stated["after"] or stated["before"]) if stated else None


def _day_in(text: str) -> date | None:
    named = named_dates(text)
    period = named[0].in_year(0) if len(named) == 1 and named[0].year else None
    return period.first if period and period.first == period.last else None
