"""BM25's postings, packed: a row for each term and block of passages, and four bytes for each passage in it."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.data.arrays import NO_PASSAGE, Numbers
from minutebook_indexing.data.memory import MAX_COUNT, Postings
from minutebook_server.store.database import run

BLOCK_PASSAGES = 512
"""An Add rewrites only a term's last row, so its cost does not grow with the user."""
COUNT_BITS = MAX_COUNT.bit_length()
"""The low bits of an entry hold the term's count. The rest, the passage."""
ROWS_A_STATEMENT = 10_000

_ENTRY = np.dtype("<u4")
ENTRY_BYTES = _ENTRY.itemsize
# As a few strings, since the driver would pack each element of an array in Python. No term has a line break.
_INSERT = """
    INSERT INTO postings (user_key, term, block, entries)
    SELECT %(user)s, term, block, substring(%(entries)b::bytea FROM start FOR size) FROM unnest(
        string_to_array(%(terms)s, chr(10)), %(blocks)s::text::int[], %(starts)s::text::int[], %(sizes)s::text::int[]
    ) AS each_row (term, block, start, size)
"""
_APPEND = f"{_INSERT} ON CONFLICT (user_key, term, block) DO UPDATE SET entries = postings.entries || excluded.entries"
READ = """
    SELECT term, string_agg(entries, '') AS entries FROM postings
    WHERE user_key = %(user)s AND term = ANY(%(terms)b::text[]) GROUP BY term
"""
# The rows that hold the passages from `known` to `count`.
READ_ALL = f"""
    SELECT string_agg(term, chr(10)), string_agg(int4send(length(entries)), ''), string_agg(entries, '') FROM (
        SELECT term, entries FROM postings WHERE user_key = %(user)s AND block BETWEEN
        %(known)s::int / {BLOCK_PASSAGES} AND (%(count)s::int - 1) / {BLOCK_PASSAGES} LIMIT %(limit)s
    ) AS each_row
"""


def append(connection: Connection, user: UUID, first: int, batches: Sequence[Batch]) -> None:
    """Add the postings of consecutive batches, whose first passage has that number. A term's row is written once."""
    whole, terms, entries = Batch(), [], []
    for batch in batches:
        terms.append(np.array(whole.numbers_of(batch.vocabulary), np.intp)[np.asarray(batch.posted_terms)])
        numbers = np.asarray(batch.posted_entries) + np.uint32(first)
        entries.append(numbers << COUNT_BITS | np.minimum(batch.posted_counts, MAX_COUNT))
        first += len(batch.entries)
    for values in _rows(list(whole.vocabulary), np.concatenate(terms), np.concatenate(entries)):
        run(connection, _APPEND, {"user": user, **values})


def insert_moved(connection: Connection, user: UUID, rows: Sequence[tuple[str, bytes]], moved: Numbers) -> None:
    """Each term with its entries, under the new number of each passage. One that has none is left out."""
    entries = np.frombuffer(b"".join(packed for _, packed in rows), _ENTRY)
    terms = np.arange(len(rows)).repeat([len(packed) // ENTRY_BYTES for _, packed in rows])
    stays = (numbers := moved[entries >> COUNT_BITS]) != NO_PASSAGE
    entries = numbers << COUNT_BITS | entries & MAX_COUNT
    for values in _rows([term for term, _ in rows], terms[stays], entries[stays]):
        run(connection, _INSERT, {"user": user, **values})


def unpack(entries: bytes) -> Postings:
    packed = np.frombuffer(entries, _ENTRY)
    return Postings((packed >> COUNT_BITS).astype(np.intp), (packed & MAX_COUNT).astype(np.float32))


def between(terms: str, sizes: bytes, entries: bytes, known: int, count: int) -> Iterator[tuple[str, bytes]]:
    """What `READ_ALL` gave, less the entries of other passages. A term may come several times, in their order."""
    names, packed = terms.split("\n"), np.frombuffer(entries, _ENTRY)
    starts = np.cumsum(lengths := np.frombuffer(sizes, ">i4") // ENTRY_BYTES) - lengths
    is_new = (packed >> COUNT_BITS >= known) & (packed >> COUNT_BITS < count)
    kept, lengths = packed[is_new].tobytes(), np.add.reduceat(is_new, starts, dtype=int) * ENTRY_BYTES
    rows = np.flatnonzero(lengths)
    rows = rows[np.argsort(packed[starts[rows]])]
    for row, end, length in zip(rows.tolist(), np.cumsum(lengths)[rows].tolist(), lengths[rows].tolist(), strict=True):
        yield names[row], kept[end - length : end]


def below(entries: bytes, count: int) -> bytes:
    """Of entries in the order of their passages, those of the first `count`."""
    if int.from_bytes(entries[-ENTRY_BYTES:], "little") >> COUNT_BITS < count:
        return entries
    return entries[: ENTRY_BYTES * int(np.frombuffer(entries, _ENTRY).searchsorted(count << COUNT_BITS))]


def _rows(vocabulary: list[str], terms: Numbers, entries: NDArray[Any]) -> Iterator[dict[str, str | bytes]]:
    order = np.lexsort((entries, terms))
    terms, entries = terms[order], entries[order].astype(_ENTRY)
    packed, blocks = entries.tobytes(), (entries >> COUNT_BITS) // BLOCK_PASSAGES
    opens = np.ones(len(terms), bool)
    opens[1:] = (terms[1:] != terms[:-1]) | (blocks[1:] != blocks[:-1])
    starts = np.flatnonzero(opens)
    edges = np.append(starts, len(terms)) * ENTRY_BYTES
    for row in range(0, len(starts), ROWS_A_STATEMENT):
        some, own = starts[row : row + ROWS_A_STATEMENT], edges[row : row + ROWS_A_STATEMENT + 1]
        arrays = {"blocks": blocks[some], "starts": own[:-1] - own[0] + 1, "sizes": np.diff(own)}
        yield {
            "terms": "\n".join(map(vocabulary.__getitem__, terms[some].tolist())),
            "entries": packed[own[0] : own[-1]],
            **{name: f"{{{str(numbers.tolist())[1:-1]}}}" for name, numbers in arrays.items()},
        }
