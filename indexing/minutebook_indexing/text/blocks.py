"""Blocks that a program pasted into a message, as agent frameworks do with the memories that they recall."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.noise import ELEMENTS
from minutebook_indexing.text.speakers import ROLES, split_label
from minutebook_indexing.text.terms import terms

MOST_BLOCKS = 16
"""A text with more is a document in XML."""
WRAPPING_WORDS = 1
OURS = "(a result)"

_OPENS = re.compile(r"[<\[【]{1,3}(?P<name>[^\W\d][\w:.-]{0,40}+)(?P<more>[^<>\[\]\n]{0,200})[>\]】]{1,3}")
_CLOSES = re.compile(r"[<\[【]{1,3}/(?P<name>[\w:.-]{1,41})[^<>\[\]\n]{0,40}[>\]】]{1,3}")
_STAMP = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) \d\d? [A-Z][a-z]{2,8} \d{1,4}, (?:\d\d:\d\d|message \d+)|message \d+)"
# An item as the reader's writer makes it, up to a blank line that no further item follows.
_ITEMS = re.compile(rf"(?:^[^\w\n\[]{{0,6}}(?:\d+[.)] )?\[{_STAMP}[^\n]*+(?>\n[^\n]++)*+\n*+)+", re.MULTILINE)
# What stands between entries or around one: tags, the fields of JSON, and what the writer adds to a text.
_BETWEEN = re.compile(
    r'<[^<>\n]{1,200}>|\[/?[^\W\d][^\[\]\n]{0,200}\]|"[\w-]{1,40}" ?: ?|"(?=\s*[,}\]])|\\n|```[^`]*+```'
)
_LEAD_IN = re.compile(
    r"""(?>[-*•·>…"'{\s]++|\d{1,3}[.)](?!\d)|\d{1,3}、|[\[(][^\[\]()]{1,60}[\])]:?|[\d:/T-]{8,25}:? )*+"""
)
_INTRODUCED = re.compile(r"(?P<by>.{1,80})(?:: |：)(?P<said>[A-Z\u4e00-\u9fff].{8,})")
"""As in "#1 user (3 weeks ago): Our standup is at nine."."""
_TAG = re.compile(rf"\[{_STAMP}|(?:<|\[(?=[\w-]{{1,40}}\]\n)|【)(?P<name>[^\W\d][\w:.-]{{0,40}}+)")
_WRAPPING = re.compile(
    rf"\[{_STAMP}[^\n]*|[<\[【]/?[\w:.-]+(?=[>\]】]| \w+=)|\w+=|\"[\w-]+\" ?:|\b(?:user|assistant)\b"
)
_WORD = re.compile(r"\w+(?:[-./:@,'’]\w+)*|[-+<>=≠%#$€£¥₹?？]")
_ANNOTATION = re.compile(r" \([\w –]{0,40}\d{4}\)(?<![(]\d{4}\))|(?<=year) \(\d{4}\)|(?<=years ago) \(\d{4}\)")


class Statement(NamedTuple):
    start: int
    end: int
    speaker: str
    """If it stands under a name."""
    words: str
    is_entry: bool
    """Whether it is a sentence or an item of some length, and not a heading or a line of code."""
    tag: str
    """That of the block that it stands in, if this text has the tag."""


def pasted_blocks(text: str) -> list[tuple[int, int]]:
    """Where text stands between any pair of tags that is not HTML's, or under our own headers. Neighbours are one."""
    found: list[tuple[int, int]] = []
    for start, end in sorted([*_tagged(text), *(it.span() for it in _ITEMS.finditer(text))]) if _may_have(text) else ():
        if found and not text[found[-1][1] : start].strip():
            start, end = found[-1][0], max(end, found.pop()[1])
        found.append((start, end))
    # A speaker's label, or blank space, is no passage of its own.
    if found and not split_label(text[: found[0][0]])[1].strip():
        found[0] = 0, found[0][1]
    return found if len(found) <= MOST_BLOCKS else []


def _may_have(text: str) -> bool:
    return "</" in text or "[" in text or "【/" in text


def _tagged(text: str) -> Iterator[tuple[int, int]]:
    closings: dict[str, list[int]] = {}
    for closing in reversed(list(_CLOSES.finditer(text))):
        closings.setdefault(closing["name"], []).append(closing.end())
    done = fences = 0
    for opening in _OPENS.finditer(text) if closings else ():
        ends = closings.get(opening["name"], [])
        while ends and ends[-1] <= opening.start():
            ends.pop()
        if opening.start() >= done and ends and opening["name"].lower() not in ELEMENTS:
            fences, done = fences + text.count("```", done, opening.start()), opening.start()
            if fences % 2 == 0:
                yield opening.start(), (done := ends.pop())


def statements_in(text: str) -> Iterator[Statement]:
    """Each sentence, without what a program or a list puts around it."""
    blanked = _BETWEEN.sub(lambda found: "\n" * len(found[0]), text)
    for start, end in sentence_spans(blanked):
        whole, speaker, tag = blanked[start:end], "", tag_at(text, end)
        said = _LEAD_IN.sub("", whole, 1)
        while (labelled := split_label(said))[0]:
            speaker = speaker if labelled[0].lower() in ROLES else labelled[0]
            said = _LEAD_IN.sub("", labelled[1], 1)
        is_set_apart = said != whole or whole[-1] in ".!?。！？" or text[start - 1 : start] == ">"
        if (introduced := _INTRODUCED.fullmatch(said)) and len(terms(introduced["said"])) > 1:
            middle = end - len(said := introduced["said"])
            yield Statement(start, middle, "", _words_of(introduced["by"]), is_entry=False, tag=tag)
            start = middle
        if words := _words_of(said):
            yield Statement(start, end, speaker, words, is_set_apart and len(terms(words)) + words.count(" ") > 1, tag)


def tag_at(text: str, place: int) -> str:
    """The last tag to open before a place. Our own headers count as one."""
    found = [it["name"] or OURS for it in _TAG.finditer(text, 0, place)]
    return found[-1] if found else ""


def says_more(text: str, copies: Sequence[Statement]) -> bool:
    """Whether it has more than these copies and their wrapping: code, or some words in attributes and brackets."""
    edges = [0, *(edge for it in copies for edge in (it.start, it.end)), len(text)]
    left = " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return "```" in left or len(set(re.findall(r"[^\W\d]{3,}", _WRAPPING.sub("", left)))) > WRAPPING_WORDS


def _words_of(sentence: str) -> str:
    return " ".join(_WORD.findall(_ANNOTATION.sub("", sentence)))
