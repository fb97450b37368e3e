"""Condenses the evidence of a search into notes that cite it."""

import json
from collections.abc import Mapping, Sequence
from typing import ClassVar

from pydantic import BaseModel, Field, ValidationError

from minutebook_indexing.data.messages import Evidence, Summary
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.models.chat import ChatUnit, printable_line, released_prompt
from minutebook_indexing.text.grounding import is_grounded
from minutebook_indexing.text.terms import terms
from minutebook_indexing.text.tokens import count_tokens

# The default evidence budget. A search that asks for more has only its best part summarised.
_MAX_INPUT_TOKENS = 16_000
_MAX_REPLY_TOKENS = 1500
# As many as the prompt asks for.
_MAX_NOTES = 8


class _Reply(BaseModel):
    notes: list[object]


class _Note(BaseModel):
    text: str
    sources: list[str]


class Summaries(ChatUnit):
    """Has a chat model summarise the evidence, and keeps the notes that their sources bear out."""

    timeout: float = Field(20, gt=0)
    """Seconds to wait for the summaries, after which the search goes on without them."""

    prompt: ClassVar[str] = released_prompt("summary-1")

    def summarise(self, evidence: Sequence[Evidence]) -> list[Summary]:
        texts = _best_texts(evidence)
        if not texts:
            return []
        # As JSON, no stored text can close its quotes and pose as another excerpt.
        excerpts = json.dumps([{"id": id, "text": text} for id, text in texts.items()], ensure_ascii=False)
        reply = self.ask(excerpts, max_tokens=_MAX_REPLY_TOKENS, response_format={"type": "json_object"})
        try:
            notes = _Reply.model_validate_json(reply).notes
        except ValidationError:
            raise ModelUnavailable(f"{self.model} did not answer with notes") from None
        summaries = (summary for note in notes if (summary := _checked(note, texts)))
        return list(dict.fromkeys(summaries))[:_MAX_NOTES]


def _best_texts(evidence: Sequence[Evidence]) -> dict[str, str]:
    texts, room = {}, _MAX_INPUT_TOKENS
    for item in evidence:
        if 0 < (tokens := count_tokens(item.text)) <= room:
            texts[item.id] = item.text
            room -= tokens
    return texts


def _checked(entry: object, texts: Mapping[str, str]) -> Summary | None:
    try:
        note = _Note.model_validate(entry)
    except ValidationError:
        return None
    text = printable_line(note.text)
    sources = tuple(id for id in dict.fromkeys(note.sources) if id in texts)
    if note.sources and not sources:  # A weak model cites by a date. An excerpt with all of the note's words will do.
        sources = tuple(id for id, excerpt in texts.items() if set(terms(text)) <= set(terms(excerpt)))[:1]
    if text and sources and is_grounded(text, (texts[id] for id in sources)):
        return Summary(text, sources)
    return None
