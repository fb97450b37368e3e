"""BM25's postings, packed: a row for each term and block of passages, and four bytes for each passage in it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from uuid import UUID

import numpy as np
from sqlalchemy import Connection

from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.data.memory import MAX_COUNT, Postings

BLOCK_PASSAGES = 512
"""An Add rewrites only a term's last row, so its cost does not grow with the user."""
COUNT_BITS = MAX_COUNT.bit_length()
"""The low bits of an entry hold the term's count. The rest, the passage."""
ROWS_A_STATEMENT = 10_000

_ENTRY = np.dtype("<u4")
_APPEND = """
    INSERT INTO postings (user_key, term, block, entries)
    SELECT %(user)s, * FROM unnest(%(terms)b::text[], %(blocks)b::int[], %(entries)b::bytea[])
    ON CONFLICT (user_key, term, block) DO UPDATE SET entries = postings.entries || excluded.entries
"""
READ = """
    SELECT term, string_agg(entries, '') AS entries FROM postings
    WHERE user_key = %(user)s AND term = ANY(%(terms)b::text[]) GROUP BY term
"""


def append(connection: Connection, user: UUID, first: int, batches: Sequence[Batch]) -> None:
    """Add the postings of consecutive batches, whose first passage has that number."""
    for terms, blocks, entries in _rows(first, batches[0] if len(batches) == 1 else _joined(batches)):
        connection.exec_driver_sql(_APPEND, {"user": user, "terms": terms, "blocks": blocks, "entries": entries})


def unpack(entries: bytes) -> Postings:
    packed = np.frombuffer(entries, _ENTRY)
    return Postings((packed >> COUNT_BITS).astype(np.intp), (packed & MAX_COUNT).astype(np.float32))


def _joined(batches: Sequence[Batch]) -> Batch:
    """So that a term's row is written once for them all."""
    whole = Batch()
    for batch in batches:
        terms = np.array([whole.vocabulary[term] for term in batch.vocabulary], np.uint32)
        whole.posted_terms.frombytes(terms[np.asarray(batch.posted_terms)].tobytes())
        whole.posted_entries.frombytes((np.asarray(batch.posted_entries) + np.uint32(len(whole.entries))).tobytes())
        whole.posted_counts += batch.posted_counts
        whole.entries += batch.entries
    return whole


def _rows(first: int, batch: Batch) -> Iterator[tuple[list[str], list[int], list[bytes]]]:
    order = np.argsort(batch.posted_terms, kind="stable")
    terms, numbers = np.asarray(batch.posted_terms)[order], np.asarray(batch.posted_entries)[order] + np.uint32(first)
    packed = (numbers << COUNT_BITS | np.minimum(batch.posted_counts, MAX_COUNT)[order]).astype(_ENTRY).tobytes()
    blocks = numbers // BLOCK_PASSAGES
    opens = np.ones(len(terms), bool)
    opens[1:] = (terms[1:] != terms[:-1]) | (blocks[1:] != blocks[:-1])
    starts = np.flatnonzero(opens)
    edges = np.append(starts, len(terms)) * _ENTRY.itemsize
    vocabulary = list(batch.vocabulary)
    for row in range(0, len(starts), ROWS_A_STATEMENT):
        some = starts[row : row + ROWS_A_STATEMENT]
        entries = [packed[start:end] for start, end in pairwise(edges[row : row + ROWS_A_STATEMENT + 1].tolist())]
        yield [vocabulary[term] for term in terms[some].tolist()], blocks[some].tolist(), entries
