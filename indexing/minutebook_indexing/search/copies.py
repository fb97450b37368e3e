"""Which pasted sentences only repeat, word for word, what had been stored before."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from minutebook_indexing.data.arrays import Numbers
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.text.blocks import OURS, Statement, says_more, statements_in
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.speakers import ROLES
from minutebook_indexing.text.terms import terms

READ = 8
"""Of the passages that have all of a sentence's words, so many of the earliest and the shortest are tried."""
_Firsts = dict[tuple[str, str], tuple[float, str | None]]
"""For a speaker and a sentence, the first message that has it, and its tag if it was pasted there."""


class Copied(NamedTuple):
    is_whole: bool
    """Whether the passage holds nothing else."""
    spans: list[tuple[int, int]]


def copies_in(memory: Memory) -> dict[int, Copied]:
    """By passage. Only earlier passages count as originals, so each is judged once."""
    columns = memory.columns
    (pasted,) = columns.has(Cue.PASTED).nonzero()
    numbers = pasted[columns.traits["role"][pasted] != ROLES.index("assistant")].tolist()
    known: dict[int, Copied] = columns.lasting.setdefault(Copied, {})
    if new := [number for number in numbers if number not in known]:
        texts = {number: it.text for number, it in zip(new, memory.passages(new), strict=True)}
        said = {number: list(statements_in(text)) for number, text in texts.items()}
        first = _first_said({it.words for each in said.values() for it in each}, memory)
        for number, each in said.items():
            copies = [it for it in each if _original(it, first) < columns.message[number]]
            is_whole = bool(copies) and all(it.words in ROLES for it in set(each).difference(copies))
            is_whole = is_whole and not says_more(texts[number], copies)
            known[number] = Copied(is_whole, [(it.start, it.end) for it in copies if it.is_entry])
    return {number: copied for number in numbers if any(copied := known[number])}


def _original(said: Statement, first: _Firsts) -> float:
    """Under a name, it must have been that person's. The user has none, and a framework may call them anything.

    The same words in the same tag are said again, as in two contracts, or in a harness that wraps each prompt.
    """
    each = (first.get((speaker, said.words), (np.inf, None)) for speaker in (said.speaker, "user"))
    message, tag = min(each, key=lambda it: it[0])
    return message if tag is None or said.tag == OURS or (tag and said.tag and tag != said.tag) else np.inf


def _first_said(sentences: set[str], memory: Memory) -> _Firsts:
    wanted = {words: set(terms(words)) for words in sentences}
    postings = memory.postings({term for each in wanted.values() for term in each})
    holders = ([postings[term].passages for term in each if term in postings] for each in wanted.values())
    found, length = (_common(each) for each in holders if each), memory.columns.length
    numbers = sorted({int(n) for it in found for n in (*it[:READ], *it[length[it].argsort(kind="stable")[:READ]])})
    first: _Firsts = {}
    is_pasted = memory.columns.has(Cue.PASTED)
    for number, passage in zip(numbers, memory.passages(numbers), strict=True):
        for it in statements_in(passage.text):
            for speaker in ("", it.speaker or passage.speaker):
                where = int(memory.columns.message[number]), it.tag if is_pasted[number] else None
                first.setdefault((speaker, it.words), where)
    return first


def _common(holders: list[Numbers]) -> Numbers:
    rarest, *others = sorted(holders, key=len)
    return reduce(lambda found, more: found[np.isin(found, more)], others[:8], np.sort(rarest))
