"""One user's memory with no server and no database, for tests of a unit or a profile."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from minutebook_indexing.add.analyse import Batch, Entry
from minutebook_indexing.add.pieces import unfinished
from minutebook_indexing.data.arrays import Mask, Numbers, Scores, Vectors
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import MAX_COUNT, Memory, Postings, opens_with
from minutebook_indexing.data.messages import Image, Message, Note, message_id, storable
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.requests import Add, Search
from minutebook_indexing.data.results import Found
from minutebook_indexing.data.traits import pack_links
from minutebook_indexing.errors import ConfigurationError, first_problem
from minutebook_indexing.method import Method
from minutebook_indexing.profile.files import DEFAULT_PROFILE, overlay, read_profile
from minutebook_indexing.profile.tables import NAMED_KINDS, MethodProfile
from minutebook_indexing.search.bm25 import best_matches
from minutebook_indexing.text.terms import terms


class InMemory:
    """A `Memory` that runs a profile's whole method, and finds what a server would, ids aside. For one thread."""

    user_id = "user"

    def __init__(self, profile: str | PathLike[str] = DEFAULT_PROFILE, **tables: Any) -> None:
        """`tables` are laid over the profile, as another profile would be.

        A unit can stand for its table or for its `use`: `InMemory("lexical", filters={"mine": Mine()})`.
        """
        self._method = _method_of(fspath(profile), tables)
        self.clear()

    def clear(self) -> Self:
        """Forget all that was added. The models stay loaded."""
        self.warnings: list[str] = []
        """What a server would have put in `warnings`, of every call so far."""
        self.columns = Columns(b"")
        self.vector_sum: Vectors = np.zeros(0, np.float32)
        self.vector_count = 0
        self._entries: list[Entry] = []
        self._messages: list[Message] = []
        self._message_of: list[Message] = []
        self._unfinished: defaultdict[str, list[Message]] = defaultdict(list)
        self._notes: list[Note] = []
        self._postings: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._remembered: dict[Hashable, Scores] = {}
        self._vectors: Vectors | None = None
        return self

    def add(self, *messages: str | Message, session_id: str = "session") -> Self:
        """One Add. A string is a message of the user's, without a time."""
        write_id, warn = f"{len(self._messages)}:".encode(), self.warnings.append
        said = [Message("user", (storable(it),)) if isinstance(it, str) else it for it in messages]
        add = Add(write_id, session_id, said, before=self._unfinished[session_id])
        notes, _, batches = self._method.add(add, self, warn)
        self._unfinished[session_id] = unfinished([*self._unfinished[session_id], *said])
        kept = [
            replace(it, parts=tuple(part for part in it.parts if isinstance(part, str)), id=message_id(write_id, index))
            for index, it in enumerate(said)
        ]
        self._messages += kept
        self._notes += [note.as_earlier(write_id) for note in notes]
        for batch in batches:
            self._extend(batch)
            self._message_of += [kept[entry.position] for entry in batch.entries]
        links = b"".join(pack_links(number, it.links) for number, it in enumerate(self._entries) if it.links)
        self.columns = Columns(b"".join(entry.traits for entry in self._entries), self.columns, links)
        self._remembered, self._vectors = {}, None
        return self

    def _extend(self, batch: Batch) -> None:
        vocabulary, first = list(batch.vocabulary), len(self._entries)
        for term, entry, count in zip(batch.posted_terms, batch.posted_entries, batch.posted_counts, strict=True):
            self._postings[vocabulary[term]][first + entry] = min(count, MAX_COUNT)
        # Stored vectors have 16 bits.
        if halves := [entry.vector.astype(np.float16) for entry in batch.entries if entry.vector is not None]:
            self.vector_sum = np.array(halves).sum(axis=0, dtype="f4") + (self.vector_sum if self.vector_count else 0)
            self.vector_count += len(halves)
        self._entries += batch.entries

    def query(self, *parts: str | Image, options: Sequence[str] = ()) -> Query:
        """The query as a unit would be given it. It has a vector if a unit of the profile uses one."""
        return self._method.reader.read(Search(parts, options), self._method.weights, self.warnings.append)

    def search(
        self,
        *parts: str | Image,
        options: Sequence[str] = (),
        top_k: int = 100,
        max_tokens: int | None = None,
        weights: Mapping[str, float] | None = None,
        now: int | None = None,
        withhold: bool | None = None,
        relevant: bool = False,
    ) -> Found:
        """One Search, explained. `now` is in Unix milliseconds."""
        method = self._method
        if unknown := sorted(set(weights or ()) - set(method.weights)):
            raise ConfigurationError(f"weights: {unknown[0]} is not among {', '.join(method.weights)}")
        if not self._entries:
            return Found()
        search = Search(parts, options, top_k, max_tokens, weights or {}, now, withhold=withhold, explain=True)
        return method.search(replace(search, relevant=relevant), self, self.warnings.append)

    # Memory

    def postings(self, terms: Iterable[str]) -> Mapping[str, Postings]:
        found = {term: self._postings[term] for term in terms if term in self._postings}
        return {
            term: Postings(np.array(list(it), np.intp), np.array(list(it.values()), "f4")) for term, it in found.items()
        }

    def similarities(self, vector: Vectors) -> Scores:
        if not self.vector_count:
            return np.zeros(len(self._entries), np.float32)
        return self._all_vectors() @ np.asarray(vector, np.float32)

    def vectors(self, numbers: Numbers) -> Vectors:
        return self._all_vectors()[numbers]

    def passages(self, numbers: Sequence[int]) -> list[Passage]:
        return [self._entries[number].passage for number in numbers]

    def opening_with(self, prefixes: Sequence[str]) -> Mask:
        opening: Mask = np.array([opens_with(it.passage.text, tuple(prefixes)) for it in self._entries], bool)
        return opening & self.columns.opens_text

    def fingerprints(self) -> tuple[Numbers, NDArray[np.uint8]]:
        prints = {number: list(it.fingerprint) for number, it in enumerate(self._entries) if it.fingerprint}
        return np.array(list(prints), np.intp), np.array(list(prints.values()), np.uint8)

    def remember(self, key: Hashable, compute: Callable[[], Scores]) -> Scores:
        if key not in self._remembered:
            self._remembered[key] = compute()
            self._remembered[key].flags.writeable = False
        return self._remembered[key]

    # Archive

    def recent(self, limit: int) -> list[Message]:
        return self._messages[-limit:] if limit > 0 else []

    def matching(self, text: str, limit: int) -> list[Message]:
        found = (self._message_of[number] for number in best_matches(self.postings(terms(text)), len(self._entries)))
        return list({message.id: message for message in found}.values())[: max(limit, 0)]

    def notes_on(self, image: Image) -> list[Note]:
        return [note for note in self._notes if note.image == image.digest]

    def notes_of(self, enricher: str, message_ids: Collection[str]) -> list[Note]:
        return [it for it in self._notes if it.enricher == enricher and not set(it.cites).isdisjoint(message_ids)]

    def memory(self) -> Memory | None:
        return self if self._entries else None

    def _all_vectors(self) -> Vectors:
        if self._vectors is None:
            none = np.zeros_like(self.vector_sum)
            rows = [none if entry.vector is None else entry.vector for entry in self._entries]
            self._vectors = np.array(rows, np.float16).astype(np.float32)
        return self._vectors


def _method_of(profile: str, tables: Mapping[str, Any]) -> Method:
    made: dict[str, object] = {}

    def plain(place: str, table: Any) -> Any:
        if place in NAMED_KINDS:
            return {name: plain(f"{place}.{name}", inner) for name, inner in table.items()}
        table = table if isinstance(table, dict) else {"use": table}
        if isinstance(unit := table.get("use", ""), str):
            return table
        made[place] = unit
        return table | {"use": type(unit).__name__}

    own = {
        name: value if name in ("chat_model", "generative_models", "time_zone") else plain(name, value)
        for name, value in tables.items()
    }
    base = {name: value for name, value in read_profile(profile).items() if name in MethodProfile.model_fields}
    try:
        return Method(MethodProfile(**overlay(base, own)), made)
    except ValidationError as error:
        raise ConfigurationError(first_problem(error)) from None
