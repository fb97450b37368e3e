"""Keeps what has been indexed until its transaction, in bounded memory."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Generic, TypeVar

from minutebook_indexing.errors import ModelUnavailable

T = TypeVar("T")


class Spool(Generic[T]):
    """The last item stays in memory. Those before it wait in a file that has no name, and goes with this object."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._last: list[T] = []
        self._filed = 0
        self.extend(items)

    def extend(self, items: Iterable[T]) -> None:
        """Not once it has been read."""
        for item in items:
            if self._last:
                self._file_last()
            self._last = [item]

    def _file_last(self) -> None:
        try:
            if not self._filed:
                self._file = TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            pickle.dump(self._last[0], self._file)
            self._file.flush()
        except OSError as error:
            raise ModelUnavailable(f"the temporary folder cannot hold what is indexed ({error.strerror})") from None
        self._filed += 1

    def __len__(self) -> int:
        return self._filed + len(self._last)

    def __iter__(self) -> Iterator[T]:
        """One reader at a time."""
        if self._filed:
            self._file.seek(0)
        yield from (pickle.load(self._file) for _ in range(self._filed))
        yield from self._last
