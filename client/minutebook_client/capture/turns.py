"""One message or one step of work in a conversation, and the Add that stores it once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timezone
from typing import NamedTuple

from minutebook_client import Client, Message, StatusError
from minutebook_client.capture.work import IN_COMMANDS, Step, written
from minutebook_client.protocol import PERMANENT_CONFLICT
from minutebook_common.settings import variable
from minutebook_hooks.masking import Detector, Masker, is_all_private


class Turn(NamedTuple):
    id: str
    """The source's own id of the message. As the request id, it lets the server know a repeat, erased or not."""
    session_id: str
    role: str
    text: str
    time: int | None
    """In Unix milliseconds."""
    is_aside: bool = False
    """Whether the user said it in the midst of a reply, which then goes on."""
    step: Step | None = None
    """A call of a tool. `masked` writes it out as `text` and `result`."""
    result: str = ""


def masked(conversation: Iterable[Turn], detectors: Sequence[Detector]) -> Iterator[Turn]:
    """The turns as they may leave this machine. One that is all private is left out, and so is the reply to it."""
    masker, answers_private = Masker(detectors), False
    # What was said must be masked alike with and without the work, or a known request id would get another body.
    of_work = Masker([*detectors, *IN_COMMANDS], following=masker, shell=True)
    for turn in conversation:
        if turn.step:
            if (messages := written(turn.step, of_work)) and not answers_private:
                yield turn._replace(text=messages[0], step=None, result=messages[1])
            continue
        text = masker.mask(turn.text)
        is_private = is_all_private(text)
        if turn.role == "user":
            answers_private = is_private or (answers_private and turn.is_aside)
        if not (is_private or answers_private):
            yield turn._replace(text=text)


def store(client: Client, user_id: str, turn: Turn) -> None:
    """An Add of its own, so that its id is the same however the conversation is cut into hooks and imports."""
    messages = [Message(turn.text, turn.role, turn.time)]
    if turn.result:
        messages.append(Message(turn.result, "user", turn.time))
    try:
        client.add(user_id, messages, session_id=turn.session_id, request_id=turn.id, time_zone=_zone(turn.time))
    except StatusError as error:
        if error.code != PERMANENT_CONFLICT:  # it is there under a fork's session, or was masked by other detectors
            raise


def _zone(time: int | None) -> str | None:
    """This machine's offset on that day."""
    if variable("TIME_ZONE") or time is None:
        return None
    return f"{datetime.fromtimestamp(time / 1000, timezone.utc).astimezone():%z}"[:5]
