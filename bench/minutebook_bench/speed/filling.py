"""Fills the store directly with real text and synthetic vectors, since embedding a million passages takes hours."""

from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice

import numpy as np

from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.messages import Message
from minutebook_indexing.data.requests import Add
from minutebook_indexing.method import Method
from minutebook_server.store import index_record, writes
from minutebook_server.store.database import Database
from minutebook_server.terminal import note

NOISE = 0.02


class Filler:
    def __init__(self, database: Database, method: Method, messages: Sequence[Message], vectors: Vectors) -> None:
        self._database = database
        self._method, self._recipe = method, index_record.recipe_key(method.recipe)
        self._messages, self._vectors = messages, vectors
        self._chance = np.random.default_rng(0)
        self._analysed = cache(self._analyse)

    def user(self, name: str, size: int, step: int) -> None:
        """A session every `step` messages. Once the text runs out it is used again, marked so that it is no repeat."""
        for start in range(0, size, step):
            self._store(name, start, *self._analyse(start, step))

    def crowd(self, users: int, size: int, step: int) -> None:
        """Users take turns, so that each one's rows lie scattered among the others'."""
        for start in range(0, size, step):
            for user in range(users):
                self._store(f"crowd-{user}", start, *self._analysed(start + user % 8 * size, step))

    def _analyse(self, start: int, count: int) -> tuple[list[Message], Batch]:
        lap, offset = divmod(start, len(self._messages))
        chosen = islice(cycle(self._messages), offset, offset + count)
        messages = [Message(it.role, (it.text + f" ({lap})" * bool(lap),), it.time) for it in chosen]
        (batch,) = self._method.index.analysed(Add(str(start).encode(), str(start), messages), note)
        vectors = self._vectors.take(range(offset, offset + len(batch.entries)), axis=0, mode="wrap")
        vectors += self._chance.normal(0, NOISE * bool(lap), vectors.shape).astype(np.float32)
        for entry, vector in zip(batch.entries, vectors, strict=True):
            entry.vector = vector / np.linalg.norm(vector)
        return messages, batch

    def _store(self, user: str, start: int, messages: list[Message], batch: Batch) -> None:
        write = writes.Write(user, f"fill-{start}", str(start), b"fill", messages)
        with self._database.transaction() as connection:
            writes.store(connection, write, [batch], writes.lock_user(connection, user, self._recipe))
