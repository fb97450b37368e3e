"""`Memory` on Postgres: one user as they stood when the search's first statement ran.

That statement fixes an epoch and a count of passages. Since passages are only appended, any later read sees the same
moment by keeping below that count, in a statement that checks the epoch. So no connection is held between reads, while
a model may run. A warm search needs no later read, unless its user is too large to be held.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from minutebook_indexing.data.arrays import Mask, Numbers, Scores, Vectors
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import Postings, opens_with
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.data.traits import LINK
from minutebook_indexing.text.speakers import LABEL_CHARS
from minutebook_indexing.turn import RANKING
from minutebook_server.errors import EpochChanged, IndexChanged
from minutebook_server.store import postings
from minutebook_server.store.cache import REMEMBERED_SCORES, Resident, UserCache
from minutebook_server.store.database import Database
from minutebook_server.store.holdings import Holdings
from minutebook_server.store.keys import id_text

RESIDENT_VALUES = 12_000_000
"""A user whose vectors hold more numbers than this stays in Postgres, where pgvector scans them."""
RESIDENT_PASSAGES = 30_000
RESIDENT_TERMS = 200_000
"""So many rows of postings are read at once, and so many terms held. Random text has millions."""
SCANNED_AT_ONCE = 2000
"""Where pgvector cannot compute, a large user's vectors are fetched this many at a time."""

_HEAD = "SELECT epoch, recipe, passages, vector_sum FROM users WHERE user_key = %(user)s"
_WITH_EPOCH = "SELECT found.*, epoch FROM users LEFT JOIN ({}) AS found ON true WHERE users.user_key = %(user)s"
_SEEN = "user_key = %(user)s AND number < %(count)s"
_NEW = f"{_SEEN} AND number >= %(known)s"
_CHOSEN = "user_key = %(user)s AND number = ANY(%(numbers)b::int[])"
_TRAITS = f"""
    SELECT string_agg(traits, '' ORDER BY number), string_agg(links, '' ORDER BY number),
    (SELECT count(*) FROM vectors WHERE {_NEW}) FROM passages WHERE {_NEW}
"""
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
    database: Database, cache: UserCache, user: UUID, recipe: UUID, lazily: bool = False
) -> "Snapshot | None":
    """The user's memory, or None if it is empty. `lazily` is for a caller who reads little of it."""
    epoch, built, count, vector_sum = next(iter(database.fetch(_HEAD, {"user": user})), (None, recipe, 0, b""))
    if built != recipe:
        raise IndexChanged
    if epoch is None or not count:
        cache.drop(user)
        return None
    memory = Snapshot(database, cache, user, epoch, count, np.frombuffer(vector_sum, "<f4"))
    if not lazily:
        memory.held()
    return memory


class Snapshot:
    def __init__(
        self, database: Database, cache: UserCache, user: UUID, epoch: UUID, count: int, vector_sum: Vectors
    ) -> None:
        self._database, self._cache, self._user, self._count = database, cache, user, count
        self.epoch, self.vector_sum = epoch, vector_sum
        self._postings: dict[str, Postings | None] = {}
        self._passages: dict[int, Passage] = {}

        known = cache.get(user)
        if known is None or known.epoch != epoch or len(known.columns) != count:
            known = self._load(known if known is not None and known.epoch == epoch else None)
            cache.put(user, known)
        self._resident = known
        self.columns, self.vector_count = known.columns, known.vector_count

    def postings(self, terms: Iterable[str]) -> Mapping[str, Postings]:
        if (held := self._at_hand()) and (known := held.postings(terms, self._count)) is not None:
            return known
        terms = list(terms)
        if missing := set(terms).difference(self._postings):
            self._postings.update(dict.fromkeys(missing))
            for term, entries in self._read(postings.READ, terms=list(missing)):
                found = postings.unpack(entries)
                if (seen := found.passages < self._count).any():
                    self._postings[term] = Postings(found.passages[seen], found.counts[seen])
        return {term: read for term in terms if (read := self._postings[term]) is not None}

    def similarities(self, vector: Vectors) -> Scores:
        if not len(self.vector_sum):
            return np.zeros(self._count, np.float32)
        if held := self.held():
            return held.vectors[: self._count] @ np.asarray(vector, np.float32)
        if not self._database.pgvector_computes:
            pages = np.split(np.arange(self._count), range(SCANNED_AT_ONCE, self._count, SCANNED_AT_ONCE))
            read = (self._read_vectors(_NEW, page, known=int(page[0]), count=int(page[-1]) + 1) for page in pages)
            return np.concatenate([vectors @ np.asarray(vector, np.float32) for vectors in read])
        scanned = np.frombuffer(self._read_bytes(_SCAN, vector=str(vector.tolist())), _SCANNED)
        scores = np.zeros(self._count, np.float32)
        scores[scanned["number"]] = -scanned["negated"]
        return scores

    def vectors(self, numbers: Numbers) -> Vectors:
        if held := self.held():
            return held.vectors[: self._count, : len(self.vector_sum)][numbers]
        distinct, places = np.unique(numbers, return_inverse=True)
        return self._read_vectors(_CHOSEN, distinct, numbers=distinct.tolist())[places]

    def passages(self, numbers: Sequence[int]) -> list[Passage]:
        if held := self._at_hand():
            return list(map(held.passages.__getitem__, numbers))
        if missing := set(map(int, numbers)).difference(self._passages):
            self._passages |= self._read_passages(_CHOSEN, numbers=list(missing))
        return [self._passages[number] for number in numbers]

    def opening_with(self, prefixes: Sequence[str]) -> Mask:
        patterns = [f"%{prefix.translate(_LIKE_ESCAPES)}%" for prefix in prefixes]
        starts, mask = tuple(prefixes), np.zeros(self._count, bool)
        length = LABEL_CHARS + max(map(len, prefixes), default=0)
        held = holdings.passages[: self._count] if (holdings := self.held()) else []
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
        other = other or Resident(self.epoch, Columns(b""), 0)
        known = min(len(other.columns), self._count)
        new_records, new_links, more = next(iter(self._read(_TRAITS, known=known)), (b"", b"", 0))
        records, old_links = other.columns.traits[:known].tobytes() + new_records, np.frombuffer(other.links, LINK)
        links = old_links[old_links["passage"] < known].tobytes() + (new_links or b"")
        if known < len(other.columns):
            more = -self._read(_VECTOR_COUNT, known=known, count=len(other.columns))[0][0]
        resident = Resident(self.epoch, Columns(records, other.columns, links), other.vector_count + more, links)
        if self._count <= RESIDENT_PASSAGES and self._count * len(self.vector_sum) <= RESIDENT_VALUES:
            resident.holdings = other.holdings or Holdings()
        return resident

    def held(self) -> Holdings | None:
        """Brought up to this moment. None for a user who is too large."""
        if (held := self._resident.holdings) and len(held.passages) < self._count:
            with held.lock:
                self._catch_up(held)
            self._cache.put(self._user, self._resident)  # at its new size
        return held

    def _at_hand(self) -> Holdings | None:
        held = self._resident.holdings
        return held if held and len(held.passages) >= self._count else None

    def _catch_up(self, held: Holdings) -> None:
        if (known := len(held.passages)) >= self._count:
            return
        added = self._read_passages(_NEW, known=known)
        vectors = self._read_vectors(_NEW, np.arange(known, self._count), known=known)
        entries: Iterable[tuple[str, bytes]] | None = None
        if held.entries is not None and len(held.entries) < RESIDENT_TERMS:
            rows = self._read(postings.READ_ALL, known=known, limit=RESIDENT_TERMS)
            terms, sizes, packed = rows[0] if rows else ("", b"", b"")
            if terms.count("\n") + 1 < RESIDENT_TERMS:
                entries = postings.between(terms, sizes, packed, known, self._count) if rows else ()
        held.extend([added[number] for number in sorted(added)], vectors, entries)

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
        RANKING.give_up()
        rows = self._database.fetch(_WITH_EPOCH.format(statement), values)
        if not rows or rows[0][-1] != self.epoch:
            raise EpochChanged
        return [row[:-1] for row in rows if row[0] is not None]
