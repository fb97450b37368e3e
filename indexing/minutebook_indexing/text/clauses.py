"""Where a text's sentences lie, for whoever must take one out and leave the rest."""

import re
from collections.abc import Iterator

_ENDS = re.compile(r"""(?<![.!?])(?!(?<=No)\. \d)(?P<stop>[.!?]+)["')”’]?(?=\s)|[。！？；]+[”」]?|(?=\n)""")
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'’])(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|Mt|Lt|Jr|Sr|vs|Inc|Ltd|Co|Corp|Bros|approx|etc)|\w\.[A-Za-z]) ?$"
)
_NEW_SUBJECT = re.compile(r"\s+(?:I|We|My|Our|The|It|Please)\b")
_VERB = re.compile(r" (?:is|was|are|were|has|had) ")
_ITEM_NUMBER = re.compile(r"(?:\w+: )?\s*\d{1,7}")


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence or line, without the spaces around it.

    Unlike `sentences`, it does not break after an initial, an abbreviation or an item's number.
    """
    start = 0
    for end in (*_ENDS.finditer(text), None):
        stop = len(text) if end is None else end.end()
        if end and end["stop"] and text[stop] != "\n" and _goes_on(text, start, end.start(), stop):
            continue
        if said := (whole := text[start:stop]).strip():
            first = start + len(whole) - len(whole.lstrip())
            yield first, first + len(said)
        start = stop


def _goes_on(text: str, start: int, mark: int, stop: int) -> bool:
    if text[mark:stop] != ".":  # "Jeopardy! was first shown in 1964"
        return bool(_VERB.match(text, stop)) and not text[start:mark].islower()
    is_short = _ABBREVIATION.search(text, max(start, mark - 8), mark) and not _NEW_SUBJECT.match(text, stop)
    return bool(is_short or _ITEM_NUMBER.fullmatch(text, start, mark))
