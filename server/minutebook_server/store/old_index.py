"""What a reindex or an erasure reads of the index that it replaces: the vectors, and how much text they stand for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.passages import Passage
from minutebook_server.store.database import ROWS_A_PAGE, Database, run
from minutebook_server.store.writes import halves_of

_IN_PAGE = "user_key = %(user)s AND number >= %(start)s AND number < %(end)s"
_TEXTS = f"SELECT number, request, text, context, lead FROM passages WHERE {_IN_PAGE} ORDER BY number"
_VECTORS = f"SELECT number, halfvec_send(vector) FROM vectors WHERE {_IN_PAGE}"
_BEFORE = (
    "SELECT number + 1 FROM passages WHERE user_key = %(user)s AND request < %(request)s ORDER BY number DESC LIMIT 1"
)
# A character of three bytes is taken for Chinese, Japanese or Korean, and so for a whole token.
_TOKENS = """
    SELECT coalesce(sum(length(text) / 4.0 + (octet_length(text) - length(text)) * 3 / 8.0), 0)::bigint
    FROM passages WHERE user_key = %(user)s
"""


Fetch = Callable[[str, Mapping[str, object]], Sequence[Any]]


class Embedded(NamedTuple):
    request: int
    text: str
    vector: Vectors


def embedded_texts(fetch: Fetch, user: UUID, start: int = 0, end: int = 2**31 - 1) -> Iterator[Embedded]:
    """In order, of the passages between those numbers."""
    while True:
        page = {"user": user, "start": start, "end": min(start + ROWS_A_PAGE, end)}
        texts, sent = fetch(_TEXTS, page), dict(fetch(_VECTORS, page))
        for number, request, text, context, lead in texts:
            if number in sent:
                indexed = Passage("", "", "", None, text, context=tuple(context or ()), lead=lead or "").indexed_text
                yield Embedded(request, indexed, halves_of(sent[number]).astype("f4"))
        if len(texts) < ROWS_A_PAGE:
            return
        start += ROWS_A_PAGE


def vectors_by_request(database: Database, user: UUID) -> Iterator[dict[str, Vectors]]:
    """For each of the user's Adds, and then for ever, its vectors by their texts."""
    expected = 0
    for request, rows in groupby(embedded_texts(database.fetch, user), lambda row: row.request):
        yield from ({} for _ in range(request - expected))
        yield {row.text: row.vector for row in rows}
        expected = request + 1
    while True:
        yield {}


def passages_before(connection: Connection, user: UUID, request: int) -> int:
    return sum(count for (count,) in run(connection, _BEFORE, {"user": user, "request": request})) if request else 0


def tokens_of(database: Database, users: Sequence[UUID]) -> int:
    """Roughly, and without reading the text out."""
    return sum(database.fetch(_TOKENS, {"user": user})[0][0] for user in users)
