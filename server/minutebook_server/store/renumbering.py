"""Puts the passages of Adds that were indexed anew in the place of their old ones, and closes the gaps.

The other passages are only moved: none is analysed or embedded again.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, groupby
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from sqlalchemy import Connection

from minutebook_indexing.data.arrays import NO_PASSAGE, Numbers
from minutebook_indexing.data.traits import LINK
from minutebook_server.store import postings
from minutebook_server.store.database import pages, run
from minutebook_server.store.writes import PASSAGES, VECTORS, copy_rows, halves_of, summed

_REQUESTS = "SELECT string_agg(int4send(request), '' ORDER BY number) FROM passages WHERE user_key = %(user)s"
_FROM_FIRST = "WHERE user_key = %(user)s AND number >= %(first)s"
_PASSAGES = f"SELECT {PASSAGES.columns} FROM passages {_FROM_FIRST}"
_VECTORS = f"SELECT user_key, number, halfvec_send(vector) FROM vectors {_FROM_FIRST} ORDER BY number"
_IN_BLOCKS = f"FROM postings WHERE user_key = %(user)s AND block >= %(first)s::int / {postings.BLOCK_PASSAGES}"
_POSTINGS = f"SELECT term, string_agg(entries, '') {_IN_BLOCKS} GROUP BY term"
_TALLY = """
    UPDATE users SET epoch = %(epoch)s, passages = %(passages)s, vector_sum = %(vector_sum)s WHERE user_key = %(user)s
"""
_LINKS = PASSAGES.columns.split(", ").index("links")


def requests_of(connection: Connection, user: UUID) -> Numbers:
    """The number of each passage's Add."""
    return np.frombuffer(run(connection, _REQUESTS, {"user": user})[0][0] or b"", ">i4").astype(np.intp)


def renumber(connection: Connection, user: UUID, old: int, redone: Collection[int]) -> None:
    """Under the user's lock. The `redone` Adds lose what they have among the `old` passages, and keep what follows."""
    requests = requests_of(connection, user)
    (kept,) = (~np.isin(requests, list(redone)) | (np.arange(len(requests)) >= old)).nonzero()
    kept = kept[requests[kept].argsort(kind="stable")]
    moved = np.full(len(requests), NO_PASSAGE)
    moved[kept] = np.arange(len(kept))
    values = {"user": user, "first": int(np.flatnonzero(moved != np.arange(len(moved))).min(initial=len(moved)))}

    def taken(select: str, delete: str) -> Iterator[Sequence[Any]]:
        """A cursor goes on giving the rows as they were, so their new numbers are free."""
        found = pages(connection, select, values)
        first = next(found, [])
        run(connection, f"DELETE {delete}", values)
        return chain([first], found)

    def renumbered(rows: Sequence[Any]) -> Iterator[list[Any]]:
        numbers = moved[[row[1] for row in rows]].tolist()
        return ([user, number, *row[2:]] for number, row in zip(numbers, rows, strict=True) if number != NO_PASSAGE)

    for rows in taken(_PASSAGES, f"FROM passages {_FROM_FIRST}"):
        copy_rows(connection, PASSAGES, map(_with_own_links, renumbered(rows)))
    for rows in taken(_VECTORS, f"FROM vectors {_FROM_FIRST}"):
        copy_rows(connection, VECTORS, renumbered(rows))
    for rows in taken(_POSTINGS, _IN_BLOCKS):
        postings.insert_moved(connection, user, rows, moved)
    vector_sum = _vector_sum(connection, user, requests[kept])
    run(connection, _TALLY, {"user": user, "epoch": uuid4(), "passages": len(kept), "vector_sum": vector_sum})


def _with_own_links(row: list[Any]) -> list[Any]:
    if row[_LINKS]:
        links = np.frombuffer(row[_LINKS], LINK).copy()
        links["passage"] = row[1]
        row[_LINKS] = links.tobytes()
    return row


def _vector_sum(connection: Connection, user: UUID, requests: Numbers) -> bytes:
    """Add by Add, as it was first made. To subtract the vectors that went would leave their rounding."""
    vector_sum, rows = b"", chain.from_iterable(pages(connection, _VECTORS, {"user": user, "first": 0}))
    for _, of_one in groupby(rows, lambda row: requests[row[1]]):
        vector_sum = summed(vector_sum, np.array([halves_of(vector) for _, _, vector in of_one]))
    return vector_sum
