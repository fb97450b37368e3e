"""Messages that their sender cut at 8,000 characters, as the leaderboard does: mid-word, each piece labelled anew."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from minutebook_indexing.data.messages import Message
from minutebook_indexing.text.speakers import opening_label, split_label

CUT_CHARS = 8000
MOST_PIECES = 64
"""An Add reads so many earlier pieces again. What goes on for longer is cut as plain text."""
MOST_ADDS_BETWEEN = 256
"""A piece is waited for while so many Adds of the user's other sessions arrive."""


def is_cut(message: Message) -> bool:
    text = message.parts[0] if len(message.parts) == 1 else None
    return isinstance(text, str) and CUT_CHARS in (len(text), len(text) - len(opening_label(text)))


def relabel(first: Message, piece: Message) -> str:
    """The label that a later piece was given, which is no part of the text."""
    label = opening_label(first.text)
    return label if piece.text.startswith(label) else ""


def runs(messages: Iterable[Message]) -> Iterator[list[Message]]:
    """The messages in order, with the pieces of one together."""
    run: list[Message] = []
    for message in messages:
        if run and not _goes_on(run, message):
            yield run
            run = []
        run.append(message)
    if run:
        yield run


def unfinished(messages: Sequence[Message]) -> list[Message]:
    """Of a session's messages so far, the pieces that its next one may go on from."""
    cut = list(takewhile(is_cut, reversed(messages[-MOST_PIECES - 1 :])))[::-1]
    return [*runs(cut)][-1] if cut else []


def _goes_on(run: list[Message], message: Message) -> bool:
    if (
        not is_cut(run[-1])
        or (message.role, message.name) != (run[-1].role, run[-1].name)
        or [type(part) for part in message.parts] != [str]
    ):
        return False
    # Without the first piece's label, one that looks like a speaker's is another speaker's.
    return bool(relabel(run[0], message)) or not (split_label(run[0].text)[0] and split_label(message.text)[0])
