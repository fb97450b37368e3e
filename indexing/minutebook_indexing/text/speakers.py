"""Who said a message: the label that it starts with, or else its role."""

import threading
from collections.abc import Set

import numpy as np
import regex
from numpy.typing import NDArray

from minutebook_indexing.text.terms import terms

Name = frozenset[str]
"""The terms that a question must have to name someone."""
ROLES = ("user", "assistant", "system", "tool")
LABEL_CHARS = 100
"""No label, with the spaces around it, is longer."""

_LABEL = regex.compile(
    r"\s{0,4}(\p{L}[\w.'’-]{0,23}(?: [\p{Lu}\d][\w.'’-]{0,23}){0,2})(?::\s|：|(?<=\p{Han}):)[ \t]*",
)
# These open a line with a colon too, and are nobody's name.
_HEADING = regex.compile(
    r"(?i:note|warning|todo|update|reminder|correction|question|answer|example|subject|from|date|title|summary|fyi|ps"
    r"|btw|edit|task|action|observation|(?:step|turn) \d+|\w*(?:error|exception)|\p{Han}{7,})"
)


def split_label(text: str) -> tuple[str, str]:
    """The label that a text starts with ("" if none), and the text after it."""
    match = _LABEL.match(text)
    if match is None or _HEADING.fullmatch(match[1]):
        return "", text
    return match[1], text[match.end() :]


def names_in(label: str) -> tuple[Name, ...]:
    """A name for each word of a label: "Ana" names Ana Lopez, but one character of 李明 names nobody."""
    words = () if label.lower() in ROLES else label.split()
    return tuple(name for word in words if not word.endswith(".") and (name := frozenset(terms(word))))


class Labels:
    """One user's speakers by the terms of their names, so that a search's time does not grow with their number."""

    def __init__(self) -> None:
        self._by_term: dict[str, list[tuple[Name, bytes]]] = {}
        self._known: set[bytes] = set()
        self._passages = 0
        self._lock = threading.Lock()

    def catch_up(self, labels: NDArray[np.bytes_]) -> None:
        """`labels` has the speaker of each of the user's passages, which are only ever appended."""
        with self._lock:
            for label in set(labels[self._passages :].tolist()) - self._known:
                self._known.add(label)
                for name in names_in(label.decode(errors="ignore")):
                    rarest = min(name, key=lambda term: len(self._by_term.get(term, ())))
                    self._by_term.setdefault(rarest, []).append((name, label))
            self._passages = max(self._passages, len(labels))

    def named_by(self, terms: Set[str]) -> list[bytes]:
        return [label for term in terms for name, label in self._by_term.get(term, ()) if name <= terms]
