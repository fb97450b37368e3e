"""`Memory` on Postgres: one user as they stood when the search's first statement ran.

That statement fixes an epoch and a count of passages, and fetches the query's postings. Since passages are only
appended, any later read sees the same moment by keeping below that count, in a statement that checks the epoch.
So no connection is held between reads, while a model may run. A warm search of a small user needs no later read.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Row

from minutebook_indexing.data.arrays import Mask, Numbers, Scores, Vectors
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import Postings, opens_with
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.data.traits import LINK
from minutebook_indexing.text.speakers import LABEL_CHARS
from minutebook_server.errors import EpochChanged, IndexChanged
from minutebook_server.store import postings
from minutebook_server.store.cache import REMEMBERED_SCORES, Resident, UserCache
from minutebook_server.store.database import Database
from minutebook_server.store.keys import id_text

RESIDENT_VALUES = 4_000_000
"""A user whose vectors hold more numbers than this stays in Postgres, where pgvector scans them."""
RESIDENT_PASSAGES = 10_000
SCANNED_AT_ONCE = 2000
"""Where pgvector cannot compute, a large user's vectors are fetched this many at a time."""

_HEAD = f"""
    SELECT epoch, recipe, passages, vector_sum, found.terms, found.entries FROM users,
    (SELECT array_agg(term) AS terms, array_agg(entries) AS entries FROM ({postings.READ}) AS each_term) AS found
    WHERE user_key = %(user)s
"""
_WITH_EPOCH = "SELECT found.*, epoch FROM users LEFT JOIN ({}) AS found ON true WHERE users.user_key = %(user)s"
_SEEN = "user_key = %(user)s AND number < %(count)s"
_NEW = f"{_SEEN} AND number >= %(known)s"
_CHOSEN = "user_key = %(user)s AND number = ANY(%(numbers)b::int[])"
_TRAITS = (
    f"SELECT string_agg(traits, '' ORDER BY number), string_agg(links, '' ORDER BY number) FROM passages WHERE {_NEW}"
)
_PASSAGES = "SELECT number, request, id, speaker, time, text, image, producer, context, lead FROM passages WHERE "
_SESSIONS = f"SELECT number, session_id FROM requests WHERE {_CHOSEN}"
_VECTORS = "SELECT string_agg(int4send(number) || halfvec_send(vector), '') FROM vectors WHERE "
_VECTOR_COUNT = f"SELECT count(*) FROM vectors WHERE {_NEW}"
_SCAN = (
    f"SELECT string_agg(int4send(number) || float8send(vector <#> %(vector)s::halfvec), '') FROM vectors WHERE {_SEEN}"
)
_OPENINGS = f"SELECT number, left(text, %(length)s) FROM passages WHERE {_SEEN} AND text LIKE ANY(%(patterns)s)"
_FINGERPRINTS = f"SELECT number, fingerprint FROM passages WHERE {_SEEN} AND fingerprint IS NOT NULL"
_SCANNED = np.dtype([("number", ">i4"), ("negated", ">f8")])
_LIKE_ESCAPES = str.maketrans({"\\": r"\\", "%": r"\%", "_": r"\_"})


def open_memory(
    database: Database, cache: UserCache, user: UUID, recipe: UUID, terms: Iterable[str]
) -> "Snapshot | None":
    """The user's memory, or None if it is empty. `terms` are those that signals are expected to ask for."""
    terms = list(terms)
    with database.connect() as connection:
        head = connection.exec_driver_sql(_HEAD, {"user": user, "terms": terms}).first()
    if head is not None and head.recipe != recipe:
        raise IndexChanged
    if head is None or not head.passages:
        cache.drop(user)
        return None
    return Snapshot(database, cache, user, head, terms)


class Snapshot:
    def __init__(self, database: Database, cache: UserCache, user: UUID, head: Row[Any], terms: Sequence[str]) -> None:
        self._database, self._user = database, user
        self.epoch: UUID = head.epoch
        self._count: int = head.passages
        self.vector_sum: Vectors = np.frombuffer(head.vector_sum, "<f4")
        self._postings: dict[str, Postings | None] = dict.fromkeys(terms)
        self._postings.update(zip(head.terms or (), map(postings.unpack, head.entries or ()), strict=True))

        known = cache.get(user)
        if known is None or known.epoch != self.epoch or len(known.columns) != self._count:
            known = self._load(known if known is not None and known.epoch == self.epoch else None)
            cache.put(user, known)
        self._resident = known
        self.columns, self.vector_count = known.columns, known.vector_count

    def postings(self, terms: Iterable[str]) -> Mapping[str, Postings]:
        terms = list(terms)
        if missing := [term for term in terms if term not in self._postings]:
            self._postings.update(dict.fromkeys(missing))
            for term, entries in self._read(postings.READ, terms=missing):
                found = postings.unpack(entries)
                if (seen := found.passages < self._count).any():
                    self._postings[term] = Postings(found.passages[seen], found.counts[seen])
        return {term: known for term in terms if (known := self._postings[term]) is not None}

    def similarities(self, vector: Vectors) -> Scores:
        if not len(self.vector_sum):
            return np.zeros(self._count, np.float32)
        if self._resident.vectors is not None:
            return self._resident.vectors @ np.asarray(vector, np.float32)
        if not self._database.pgvector_computes:
            pages = np.split(np.arange(self._count), range(SCANNED_AT_ONCE, self._count, SCANNED_AT_ONCE))
            read = (self._read_vectors(_NEW, page, known=int(page[0]), count=int(page[-1]) + 1) for page in pages)
            return np.concatenate([vectors @ np.asarray(vector, np.float32) for vectors in read])
        scanned = np.frombuffer(self._read_bytes(_SCAN, vector=str(vector.tolist())), _SCANNED)
        scores = np.zeros(self._count, np.float32)
        scores[scanned["number"]] = -scanned["negated"]
        return scores

    def vectors(self, numbers: Numbers) -> Vectors:
        if self._resident.vectors is not None:
            return self._resident.vectors[numbers]
        distinct, places = np.unique(numbers, return_inverse=True)
        return self._read_vectors(_CHOSEN, distinct, numbers=distinct.tolist())[places]

    def passages(self, numbers: Sequence[int]) -> list[Passage]:
        if not len(numbers):
            return []
        known = self._resident.passages or self._read_passages(_CHOSEN, numbers=list(map(int, numbers)))
        return [known[number] for number in numbers]

    def opening_with(self, prefixes: Sequence[str]) -> Mask:
        patterns = [f"%{prefix.translate(_LIKE_ESCAPES)}%" for prefix in prefixes]
        starts, mask = tuple(prefixes), np.zeros(self._count, bool)
        length = LABEL_CHARS + max(map(len, prefixes), default=0)
        held = self._resident.passages
        openings: Iterable[Any] = (
            ((number, it.text[:length]) for number, it in enumerate(held) if any(map(it.text.__contains__, starts)))
            if held
            else self._read(_OPENINGS, length=length, patterns=patterns)
        )
        for number, text in openings:
            mask[number] = opens_with(text, starts)
        return mask & self.columns.opens_text

    def fingerprints(self) -> tuple[Numbers, NDArray[np.uint8]]:
        rows = sorted(self._read(_FINGERPRINTS))
        prints = np.array([np.frombuffer(fingerprint, np.uint8) for _, fingerprint in rows], np.uint8)
        return np.array([number for number, _ in rows], np.intp), prints

    def remember(self, key: Hashable, compute: Callable[[], Scores]) -> Scores:
        remembered = self._resident.remembered
        if (scores := remembered.get(key)) is None:
            scores = compute()
            scores.flags.writeable = False
            if len(remembered) < REMEMBERED_SCORES:
                remembered[key] = scores
        return scores

    def _load(self, other: Resident | None) -> Resident:
        """Read only what another search of this epoch has not. That one may be an Add ahead of this one."""
        fits = self._count <= RESIDENT_PASSAGES and self._count * len(self.vector_sum) <= RESIDENT_VALUES
        if other is None or (fits and other.passages is None):
            other = Resident(self.epoch, Columns(b""), 0)
        known = min(len(other.columns), self._count)
        new_records, new_links = next(iter(self._read(_TRAITS, known=known)), (b"", b""))
        records, old_links = other.columns.traits[:known].tobytes() + new_records, np.frombuffer(other.links, LINK)
        links = old_links[old_links["passage"] < known].tobytes() + (new_links or b"")
        ends = sorted((len(other.columns), self._count))
        ((between,),) = self._read(_VECTOR_COUNT, known=ends[0], count=ends[1])
        vector_count = other.vector_count + (between if known < self._count else -between)
        resident = Resident(self.epoch, Columns(records, other.columns, links), vector_count, links)
        if not fits:
            return resident

        added = self._read_passages(_NEW, known=known)
        resident.passages = [*(other.passages or [])[:known], *(added[number] for number in sorted(added))]
        resident.vectors = np.zeros((self._count, len(self.vector_sum)), np.float32)
        if other.vectors is not None and other.vectors.size and len(self.vector_sum):
            resident.vectors[:known] = other.vectors[:known]
        resident.vectors[known:] = self._read_vectors(_NEW, np.arange(known, self._count), known=known)
        return resident

    def _read_passages(self, where: str, **values: object) -> dict[int, Passage]:
        rows = self._read(_PASSAGES + where, **values)
        requests = self._read(_SESSIONS, numbers=list({row[1] for row in rows}))
        sessions = {number: id_text(session_id) for number, session_id in requests}
        return {
            number: Passage(
                name, sessions[request], speaker, time, text, image, producer, tuple(context or ()), lead or ""
            )
            for number, request, name, speaker, time, text, image, producer, context, lead in rows
        }

    def _read_vectors(self, where: str, ascending: Numbers, **values: object) -> Vectors:
        dimensions = len(self.vector_sum)
        sent = np.dtype([("number", ">i4"), ("header", "V4"), ("vector", ">f2", (dimensions,))])
        rows = np.frombuffer(self._read_bytes(_VECTORS + where, **values), sent)
        vectors = np.zeros((len(ascending), dimensions), np.float32)
        vectors[np.searchsorted(ascending, rows["number"])] = rows["vector"]
        return vectors

    def _read_bytes(self, statement: str, **values: object) -> bytes:
        return b"".join(packed for (packed,) in self._read(statement, **values))

    def _read(self, statement: str, **values: object) -> list[tuple[Any, ...]]:
        """The rows whose first value is not null."""
        values = {"user": self._user, "count": self._count, **values}
        with self._database.connect() as connection:
            rows = connection.exec_driver_sql(_WITH_EPOCH.format(statement), values).all()
        if not rows or rows[0][-1] != self.epoch:
            raise EpochChanged
        return [row[:-1] for row in rows if row[0] is not None]
