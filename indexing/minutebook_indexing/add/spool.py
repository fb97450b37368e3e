"""Keeps the batches of one Add until its transaction, in bounded memory."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile

from minutebook_indexing.add.analyse import Batch
from minutebook_indexing.errors import ModelUnavailable


class Spool:
    """The last batch stays in memory. Those before it wait in a file that has no name, and goes with this object."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._last = next(batches := iter(batches))
        self._filed = 0
        for batch in batches:
            self._file_last()
            self._last = batch

    def _file_last(self) -> None:
        try:
            if not self._filed:
                self._file = TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            pickle.dump(self._last, self._file)
            self._file.flush()
        except OSError as error:
            raise ModelUnavailable(f"the temporary folder cannot hold a large Add ({error.strerror})") from None
        self._filed += 1

    def __iter__(self) -> Iterator[Batch]:
        """One reader at a time."""
        if self._filed:
            self._file.seek(0)
        yield from (pickle.load(self._file) for _ in range(self._filed))
        yield self._last
