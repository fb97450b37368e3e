"""Which pasted sentences only repeat, word for word, what had been stored before."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from minutebook_indexing.data.arrays import Numbers
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.text.blocks import Statement, statements_in
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.speakers import ROLES
from minutebook_indexing.text.terms import terms

READ = 6
"""Of the passages that have all of a sentence's words, so many of the earliest are tried as its original."""


class Copied(NamedTuple):
    is_whole: bool
    """Whether the passage holds nothing else."""
    spans: list[tuple[int, int]]


def copies_in(memory: Memory) -> dict[int, Copied]:
    """By passage. Only earlier passages count as originals, so each is judged once."""
    columns = memory.columns
    numbers = np.flatnonzero(columns.has(Cue.PASTED)).tolist()
    known: dict[int, Copied] = columns.lasting.setdefault(Copied, {})
    if new := [number for number in numbers if number not in known]:
        said = {number: list(statements_in(it.text)) for number, it in zip(new, memory.passages(new), strict=True)}
        first = _first_said({it.words for each in said.values() for it in each}, memory)
        for number, each in said.items():
            copies = [it for it in each if _original(it, first) < columns.message[number]]
            is_whole = bool(copies) and all(it.words in ROLES for it in set(each).difference(copies))
            known[number] = Copied(is_whole, [(it.start, it.end) for it in copies if it.is_entry])
    return {number: copied for number in numbers if any(copied := known[number])}


def _original(said: Statement, first: dict[tuple[str, str], int]) -> float:
    """Under a name, it must have been that person's. The user has none, and a framework may call them anything."""
    return min(first.get((speaker, said.words), np.inf) for speaker in (said.speaker, "user"))


def _first_said(sentences: set[str], memory: Memory) -> dict[tuple[str, str], int]:
    """The first message that has each, by its speaker if it names one."""
    wanted = {words: set(terms(words)) for words in sentences}
    postings = memory.postings({term for each in wanted.values() for term in each})
    holders = ([postings[term].passages for term in each if term in postings] for each in wanted.values())
    numbers = sorted({number for each in holders if each for number in _common(each)[:READ].tolist()})
    first: dict[tuple[str, str], int] = {}
    for number, passage in zip(numbers, memory.passages(numbers), strict=True):
        for it in statements_in(passage.text):
            for speaker in ("", it.speaker or passage.speaker):
                first.setdefault((speaker, it.words), int(memory.columns.message[number]))
    return first


def _common(holders: list[Numbers]) -> Numbers:
    rarest, *others = sorted(holders, key=len)
    return reduce(lambda found, more: found[np.isin(found, more)], others[:8], np.sort(rarest))
