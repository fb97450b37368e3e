"""A passage is the unit that is indexed, scored and shown."""

from dataclasses import dataclass
from enum import IntEnum


class Kind(IntEnum):
    PROSE = 0
    TOOL_USE = 1
    TOOL_RESULT = 2
    THINKING = 3
    IMAGE = 4
    NOTE = 5


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    session_id: str
    speaker: str
    time: int | None
    text: str
    """A slice of its message or note, unaltered. Empty for an image."""
    image: bytes | None = None
    """The digest of the image that it is, or that it describes."""
    producer: str = ""
    """What made it, if it is part of a note."""
