"""Keeps what was worked out from several passages, as `Passage.remember` does for one."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar, cast

from minutebook_indexing.data.memory import Memory, View
from minutebook_indexing.data.passages import Passage

T = TypeVar("T")


def lasting(read: Callable[..., T], memory: Memory, number: int, *given: Hashable) -> T:
    """`read(memory, number, *given)`, kept with that passage. Only the last result is kept.

    It is worked out anew if any passage that it read now reads otherwise, so it never shows what a filter withholds.
    Whatever else it depends on, and a later Add can change, must be in `given`.
    """
    place: list[Any] = memory.passages([number])[0].remember(lambda _: [None], (lasting, read))
    if kept := place[0]:
        was_given, numbers, passages, result = kept
        if was_given == given and memory.passages(numbers) == passages:
            return cast(T, result)
    found = read(noting := _Noting(memory), number, *given)
    place[0] = given, list(noting.read), list(noting.read.values()), found
    return found


class _Noting(View):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self.read: dict[int, Passage] = {}

    def passages(self, numbers: Sequence[int]) -> list[Passage]:
        found = self._memory.passages(numbers)
        self.read.update(zip(numbers, found, strict=True))
        return found
