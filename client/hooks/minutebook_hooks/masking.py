"""Takes private passages and secrets out of text, before it is sent or spooled."""

from __future__ import annotations

import math
import re
from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SECRET = "[masked]"
PRIVATE = "[private]"

_TAG = re.compile(r"<\s*(?:(/)\s*)?private(?:\s[^<>]*)?>", re.IGNORECASE)
_REST_OF_TOKEN = re.compile(r"[\w+=-]*(?:\.[\w+=-]+)*", re.ASCII)
_CONTINUATION = re.compile(r"((?<=\S)\\\r?\n(?=\S))|\\\r?\n")
_SHORTEST_REPEAT = 6
_WINDOW = 1000


class Detector(NamedTuple):
    pattern: str
    flags: int = 0
    group: int = 0
    """Which part of a match is the secret."""
    entropy: float = 0.0
    """The bits a character that it must have."""


class Masker:
    """For the messages of one conversation, in order: what it has hidden once, it also hides where it is repeated."""

    def __init__(self, detectors: Iterable[Detector], following: Masker | None = None, shell: bool = False) -> None:
        """It also hides whatever `following` has hidden, which learns nothing from it.

        With `shell`, lines that a backslash continues are also searched as one.
        """
        self._shell = shell
        self._detectors = [(re.compile(it.pattern, it.flags), it.group, it.entropy) for it in detectors]
        self._hidden: ChainMap[str, str] = following._hidden.new_child() if following else ChainMap()

    def hide(self, secret: str) -> None:
        """From now on, wherever it is repeated."""
        if len(secret) >= _SHORTEST_REPEAT and not secret.isalpha():  # `postgres` is a password, and also a word
            self._hidden.setdefault(secret, SECRET)

    def mask(self, text: str, ends: int | None = None) -> str:
        """With `ends`, only so many characters are kept at either end, and a long text takes no longer."""
        text, passages = _without_private(text)
        for line in (line.strip() for passage in passages for line in passage.splitlines()):
            if len(line) >= _SHORTEST_REPEAT:
                self._hidden[line] = PRIVATE
        gap = range(ends, len(text) - ends) if ends else range(0)
        readings = {text, _joined(text)} if self._shell else {text}
        spans = [(start, stop, SECRET) for it in readings for start, stop in self._secrets(it, gap)]
        for start, stop, _ in spans:
            self.hide(text[start:stop])
        for hidden, mark in self._hidden.items():
            spans += ((start, start + len(hidden), mark) for start in _places(hidden, text))
        return _replaced(text, [*spans, (gap.start, gap.stop, " … ")] if gap else spans)

    def _secrets(self, text: str, gap: range) -> Iterator[tuple[int, int]]:
        windows = [window for window in _windows(text) if not (window[0] in gap and window[1] in gap)]
        for pattern, group, entropy in self._detectors:
            for window in [(0, len(text))] if pattern.flags & re.DOTALL else windows:
                for match in pattern.finditer(text, *window):
                    found = match[group].strip()
                    if found and (not entropy or _entropy(found) > entropy):
                        start = text.index(found, match.start(group))
                        # Some match only as much of a key as proves it one.
                        rest = _REST_OF_TOKEN.match(text, start + len(found))
                        assert rest
                        yield start, rest.end()


def only_private(text: str) -> str:
    """Its private passages, each in its tags."""
    return "".join(f"<private>{passage}</private>" for passage in _without_private(text)[1])


def is_all_private(masked: str) -> bool:
    """Punctuation around a private passage says nothing of its own."""
    return PRIVATE in masked and not any(map(str.isalnum, masked.replace(PRIVATE, "")))


def _without_private(text: str) -> tuple[str, list[str]]:
    """The text, and the passages taken out. Tags may nest, and one that is never closed runs to the end."""
    kept, passages, depth, start = [], [], 0, 0
    for tag in _TAG.finditer(text):
        if not tag[1]:
            if not depth:
                kept += [text[start : tag.start()], PRIVATE]
                start = tag.end()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                passages.append(text[start : tag.start()].strip())
                start = tag.end()
    if depth:
        return "".join(kept), [*passages, text[start:].strip()]
    return "".join(kept) + text[start:], passages


def _joined(text: str) -> str:
    """Every character keeps its place, and a word that goes on in the next line stays one word."""
    return _CONTINUATION.sub(lambda it: ("_" if it[1] else " ") * len(it[0]), text)


def _windows(text: str) -> Iterator[tuple[int, int]]:
    """The library's patterns are written for one line, and some take quadratic time. A long line's windows overlap."""
    for line in re.finditer(r"[^\r\n]+", text):
        for start in range(line.start(), max(line.start() + 1, line.end() - _WINDOW // 2), _WINDOW // 2):
            yield start, min(start + _WINDOW, line.end())


def _places(part: str, text: str) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + len(part))


def _replaced(text: str, spans: list[tuple[int, int, str]]) -> str:
    """Spans that overlap share one mark."""
    kept, end = [], 0
    for start, stop, mark in sorted(spans):
        if start >= end:
            kept += [text[end:start], mark]
        end = max(end, stop)
    return "".join(kept) + text[end:]


def _entropy(text: str) -> float:
    return -sum(count / len(text) * math.log2(count / len(text)) for count in Counter(text).values())
