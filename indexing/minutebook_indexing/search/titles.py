"""A task's or a session's title: the first line of its opening message that tells it from the others."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.traits import hashed
from minutebook_indexing.search.lasting import lasting
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.speakers import split_label
from minutebook_indexing.text.tokens import count_tokens

TITLE_CHARS = 120
OTHERS = 4
"""A message is compared with so many of those that open other sessions, since a harness gives them all one preamble."""
PASSAGES = 6
"""So much of each is read."""
ALIKE_CHARS = 30
"""Lines that begin alike for so long are one line of a template."""

_AROUND = re.compile(r"^\s*+(?></?[\w-]{1,40}>)++|(?></[\w-]{1,40}>)++$|^\s*+[a-z]++(?>_[a-z]++)++: |^[#*\s-]++|\*\*")
"""Tags, the name of a field, and the marks of a heading."""


class Opening(NamedTuple):
    title: str
    rest: str
    """The message's own lines after the title, as far as they were read."""


def session_titles(session_ids: Sequence[str], memory: Memory) -> dict[str, str]:
    """Of those sessions that have one."""
    columns = memory.columns
    openers = dict(zip(columns.traits["session"][columns.openers].tolist(), columns.openers.tolist(), strict=True))
    heads = {name: openers[key] for name in session_ids if (key := hashed(name)) in openers}
    openings = openings_of(list(heads.values()), memory)
    return {name: title for name, head in heads.items() if (title := openings[head].title)}


def openings_of(heads: Sequence[int], memory: Memory) -> dict[int, Opening]:
    """`heads` are the first passages of those messages. What is withheld gives no title."""
    columns = memory.columns
    openers = columns.openers[columns.in_trajectory[columns.openers]]
    nearest = {
        head: openers[np.argsort(np.abs(openers - head), kind="stable")[: OTHERS + 1]].tolist()
        * bool(columns.in_trajectory[head])
        for head in heads
    }
    wanted = {number: _first_of(number, memory) for head in heads for number in (head, *nearest[head])}
    memory.passages(sorted({number for each in wanted.values() for number in each}))  # in one round trip
    lines = {head: lasting(_lines_of, memory, head) for head in wanted}
    return {head: _opening(lines[head], [lines[it] for it in nearest[head] if it != head]) for head in heads}


def _first_of(head: int, memory: Memory) -> list[int]:
    return list(memory.columns.passages_of(memory.columns.message[head])[:PASSAGES].tolist())


def _lines_of(memory: Memory, head: int) -> dict[str, bool]:
    """Of its message, each with whether it stands in a pasted block."""
    numbers = _first_of(head, memory)
    each = zip(memory.passages(numbers), memory.columns.has(Cue.PASTED)[numbers].tolist(), strict=True)
    passages = [(it.text * (not it.producer), is_pasted) for it, is_pasted in each]
    runs = ((split_label("".join(it for it, _ in run))[1], pasted) for pasted, run in groupby(passages, itemgetter(1)))
    lines = ((_AROUND.sub("", line).strip(), pasted) for text, pasted in runs for line in text.splitlines())
    return {line: pasted for line, pasted in lines if line}


def _opening(lines: dict[str, bool], others: list[dict[str, bool]]) -> Opening:
    shared = Counter(start for other in others for start in {line[:ALIKE_CHARS] for line in other})
    own = [line for line in lines if 2 * shared[line[:ALIKE_CHARS]] <= len(others) or " " not in line]
    # An id, or a line that only introduces the next, tells little.
    telling = [
        line
        for line in own
        if not line.endswith((":", "：")) and (" " in line or not line.isascii()) and count_tokens(line) > 2
    ]
    title = next(iter([*sorted(telling, key=lines.__getitem__), *own, *lines]), "")
    rest = own[own.index(title) + 1 :] if title in own else []
    if len(title) > TITLE_CHARS:
        return Opening(f"{title[:TITLE_CHARS]}…", " ".join([title, *rest]))
    return Opening(title, " ".join(rest))
