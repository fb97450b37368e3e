"""A statement gives a value to a slot: one attribute of one subject."""

import hashlib
import re
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

from minutebook_indexing.text.terms import plain, stem

VALUE_BITS = 24
SLOT_BYTES = 5


_NAME_WORD = re.compile(r"(?:[^\W_]|(?<=\d)\.(?=\d))+[#+]*|[^\w\s\x00-\x7f]")


def key_words(text: str) -> list[str]:
    """Unlike its terms, they tell "Love Me Do" from "Love You To", and C# from C."""
    words = _NAME_WORD.findall(re.sub(r"'s\b", "", plain(text).casefold()))
    return [stem(word) for word in words if word not in ("the", "of")]


class Holds(IntEnum):
    """How sure it is that a slot has one value at a time. What plainly adds up, such as a taste, is no statement."""

    SEVERAL = 0
    """As with children: only a cue makes a new value replace the old."""
    UNSURE = 1
    """A cue, or a numbered list of facts, makes it replace the old."""
    ONE = 2
    """A new value replaces the old."""


@dataclass(slots=True)
class Statement:
    """A clause or a field of a record that gives a value to one attribute of one subject."""

    key: str
    """The terms of its subject and attribute, and the kind of its value. "I" is left out: see `person`."""
    value: str
    """As it was written."""
    start: int
    """Where the text starts that says this and nothing else: its clause, or only its value."""
    end: int
    """Where that text ends."""
    holds: Holds = Holds.ONE
    """Whether another value would replace this one."""
    person: int = 3
    """1 if it is about its speaker, 2 if about the listener, and otherwise 3."""
    cued: bool = False
    """Whether it says that something has changed."""
    denied: bool = False
    """Whether it says that this is not the value."""
    timeless: bool = False
    """Whether it is put in the past though it still holds, as "was founded by" is; or has no tense."""
    vague: bool = False
    """Whether only the talk around it says what it is about, as with "the port" or "my budget"."""
    listed: bool = False
    """Whether it is an item of a numbered list."""
    since: str = ""
    """Its words on when it began to hold."""

    @property
    def slot(self) -> int:
        """Its key as a number."""
        return int.from_bytes(hashlib.blake2b(self.key.encode(errors="surrogatepass"), digest_size=SLOT_BYTES).digest())

    @property
    def digest(self) -> int:
        """Its slot and value as a number."""
        value = f"{self.denied}{self.value.casefold()}".encode(errors="surrogatepass")
        return self.slot << VALUE_BITS | crc32(value) % (1 << VALUE_BITS)


class Clause(NamedTuple):
    """A statement as its clause alone gives it."""

    statement: Statement
    anchored: bool
    """Whether its subject is someone's, or has a name, and so means the same wherever it is said."""
    also: str = ""
    """A second key under which the same may be said."""
    moves: bool = False
    """Whether it says "moved to", which is of a home only where the text speaks of one."""
