"""What the filters share: taking a sentence out of a passage, and finding the reply that may repeat it."""

from collections.abc import Iterable, Iterator, Sequence

from minutebook_indexing.data.arrays import NO_PASSAGE
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.data.results import Withheld
from minutebook_indexing.text.speakers import opening_label

SCRAP_LETTERS = 8
"""What is left of a passage must have more than this to be worth showing: "Thanks!" and "UPDATE" are not."""


def taken_out(
    number: int, passage: Passage, spans: Iterable[tuple[int, int]], reason: str, instead: Sequence[int] = ()
) -> Iterator[Withheld]:
    """The whole passage goes if that is all that it says."""
    text, spans = passage.text, sorted(set(spans))
    label = opening_label(text)
    starts = [len(label) * (passage.speaker in label), *(end for _, end in spans)]
    left = "".join(text[start:end] for start, (end, _) in zip(starts, [*spans, (len(text), 0)], strict=True))
    # A Chinese character says about as much as a short word.
    letters = sum(1 if letter.isascii() else 3 for letter in left if letter.isalpha())
    if letters <= SCRAP_LETTERS and not any(map(str.isdigit, left)):
        yield Withheld([number], reason, instead=instead)
    else:
        yield from (Withheld([number], reason, text[start:end], instead, start) for start, end in spans)


def reply_to(number: int, columns: Columns) -> list[int]:
    """The passages of the assistant's message that follows this passage's."""
    reply = columns.next[columns.passages_of(columns.message[number])[-1]]
    is_reply = reply != NO_PASSAGE and columns.by_assistant[reply]
    return list(columns.passages_of(columns.message[reply]).tolist()) if is_reply else []
