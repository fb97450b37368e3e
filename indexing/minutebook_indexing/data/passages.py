"""A passage is the unit that is indexed, scored and shown."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
REMEMBERED = 16


class Kind(IntEnum):
    """What a passage is part of."""

    PROSE = 0
    TOOL_USE = 1
    TOOL_RESULT = 2
    THINKING = 3
    IMAGE = 4
    NOTE = 5


class _Remembering:
    """A place that is no field, so that a passage is compared, copied and pickled without it."""

    __slots__ = ("_remembered",)
    _remembered: dict[Hashable, Any]


@dataclass(frozen=True, slots=True)
class Passage(_Remembering):
    """A part of a message or a note."""

    id: str
    """The same after a reindex, as long as it starts at the same place."""
    session_id: str
    speaker: str
    """The label that its message starts with, or else its role."""
    time: int | None
    """When it was said, in Unix milliseconds."""
    text: str
    """A slice of its message or note, unaltered. Empty for an image."""
    image: bytes | None = None
    """The digest of the image that it is, or that it describes."""
    producer: str = ""
    """What made it, if it is part of a note."""
    context: tuple[str, ...] = ()
    """What it needs from elsewhere in its message, such as its table's header. It is found and shown with that."""
    lead: str = ""
    """If its message goes on from one that was cut off, the start of the word, sentence or row that it completes."""

    @property
    def indexed_text(self) -> str:
        """Its context, lead and text: what its terms and its vector are made from."""
        return "\n".join((*self.context, self.lead + self.text))

    def remember(self, read: Callable[["Passage"], T], key: Hashable = None) -> T:
        """`read(passage)`, worked out once for as long as the process holds this passage, which outlasts an Add.

        It is kept under `key`, or else under the function. Keep it small, and never change it.
        """
        key = read if key is None else key
        try:
            return self._remembered[key]  # type: ignore[no-any-return]
        except AttributeError:
            object.__setattr__(self, "_remembered", {})
        except KeyError:
            pass
        found = read(self)
        if len(self._remembered) < REMEMBERED:
            self._remembered[key] = found
        return found


class Span(NamedTuple):
    """Where a cutter would have a passage: `text[start:end]`."""

    start: int
    end: int
    context: tuple[tuple[int, int], ...] = ()
    """The start and end of each other part of the text that the passage needs, outermost first."""
