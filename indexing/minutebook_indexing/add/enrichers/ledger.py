"""A ledger that a chat model keeps: facts, events and rules, each of which may supersede earlier ones.

It is the example to copy for an enricher of your own. The model only proposes: what its sources do not bear out is
dropped, and an entry is one more way to find its messages.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from minutebook_indexing.data.messages import Message, Note
from minutebook_indexing.models.chat import ChatUnit, printable_line, released_prompt
from minutebook_indexing.models.provider import Misconfigured, Rejected
from minutebook_indexing.models.retry_cache import RetryCache
from minutebook_indexing.protocols import History, Warn
from minutebook_indexing.text.dates.calendar import day_in_words, local_time, moment
from minutebook_indexing.text.grounding import is_grounded
from minutebook_indexing.text.speakers import role_of
from minutebook_indexing.text.terms import terms

PROMPT = "ledger-1"
ENTRY_CHARS = 400
REPLY_CHARS = 600
"""An assistant's turn is read this far. It mostly explains, and its user's words are what the ledger is for."""
SHARED_TERMS = 1 / 4
"""An entry must have this share of its words from its sources, or it is about something else."""
RETRIES = 4096


class Entry(BaseModel):
    kind: Literal["fact", "event", "rule", "session"]
    text: str
    sources: list[int]
    supersedes: list[str] = []


class Ledger(ChatUnit):
    """Has a chat model note facts, events and rules, and say which earlier entries they supersede."""

    related: int = Field(12, ge=0)
    """How many earlier entries the model sees."""
    max_entries: int = Field(12, ge=1)
    """The most entries of one Add."""
    max_chars: int = Field(24_000, ge=1000)
    """The most text of one Add that the model sees. Past it, each message is read only in part."""
    hide: bool = False
    """Whether the message behind a superseded entry is withheld, whole. By default the two share an item."""
    tokens_an_add: int | None = Field(30_000, ge=1)
    """The most that one Add may cost. Past it, the Add is stored without entries."""
    tokens_a_day: int | None = Field(20_000_000, ge=1)
    """The same for a day in UTC, in each process."""

    prompt: ClassVar[str] = released_prompt(PROMPT)
    _proposed: RetryCache[list[Entry] | str]

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        self._proposed = RetryCache(RETRIES)

    def enrich(self, messages: Sequence[Message], history: History, warn: Warn) -> list[Note]:
        if not (new := self._to_read(messages)):
            return []
        said = "\n".join(it["text"] for it in new.values() if it["speaker"] != "assistant")
        earlier = {note.id: note for note in history.notes(said, self.related) if note.kind != "session"}
        key = hashlib.sha256(json.dumps([history.user_id, [it.id for it in messages], new]).encode()).digest()
        with self._proposed.lock:
            entries = self._proposed.get(key)
        if entries is None:
            try:  # In an outage nothing is written, and the Add gets a 503 or a 429.
                entries = self._propose(new, earlier)
            except (Rejected, Misconfigured, ValueError) as error:  # A retry would fail alike.
                entries = f"{self.model} did not answer with entries" if isinstance(error, ValueError) else str(error)
            with self._proposed.lock:
                self._proposed[key] = entries
        if isinstance(entries, str):
            warn(f"{entries}; the messages are stored without entries")
            return []
        notes = (self._checked(entry, new, earlier) for entry in entries)
        return list({note.text: note for note in notes if note}.values())[: self.max_entries]

    def _to_read(self, messages: Sequence[Message]) -> dict[int, dict[str, str]]:
        """What people and the assistant said, by its place in the Add. Tools and system prompts are left out."""
        spoken = {
            number: message
            for number, message in enumerate(messages)
            if role_of(message.role) not in ("system", "tool")
            and message.text.strip()
            and not message.text.startswith(("[tool_", "[thinking"))
        }
        new, share = {}, self.max_chars // max(len(spoken), 1)
        for number, it in spoken.items():
            text = it.text[: min(share, REPLY_CHARS) if it.role == "assistant" else share]
            day = {} if it.time is None else {"date": day_in_words(moment(local_time(it.time, it.utc_offset)).date())}
            new[number] = {"speaker": it.name or it.role, **day, "text": text}
        return new

    def _propose(self, new: Mapping[int, Mapping[str, str]], earlier: Mapping[str, Note]) -> list[Entry]:
        """As JSON, no stored text can close its quotes and pose as an instruction. Short ids are easier to copy."""
        ids = {f"e{place}": id for place, id in enumerate(earlier, 1)}
        state = {
            "earlier": [{"id": short, "text": earlier[id].text} for short, id in ids.items()],
            "new": [{"number": number, **message} for number, message in new.items()],
        }
        form = {"type": "json_schema", "json_schema": {"name": "ledger", "strict": True, "schema": _schema(new, ids)}}
        most = 60 * min(self.max_entries, 2 + 2 * len(new))
        reply = self.ask(json.dumps(state, ensure_ascii=False), retry=True, max_tokens=most, response_format=form)
        return [it.model_copy(update={"supersedes": [ids.get(id, "") for id in it.supersedes]}) for it in _read(reply)]

    def _checked(self, entry: Entry, new: Mapping[int, Mapping[str, str]], earlier: Mapping[str, Note]) -> Note | None:
        text, sources = printable_line(entry.text), tuple(sorted(new.keys() & entry.sources))
        older = [earlier[id] for id in dict.fromkeys(entry.supersedes) if id in earlier and entry.kind != "session"]
        own = [value for source in sources for value in new[source].values()]
        said = " ".join(new[source]["text"] for source in sources)
        words = set(terms(text)) - {"user"}
        is_of_sources = len(words.intersection(terms(said))) >= max(SHARED_TERMS * len(words), 1)
        if not (is_of_sources and len(text) <= ENTRY_CHARS and is_grounded(text, [*own, *(it.text for it in older)])):
            return None
        # A word that it took from an earlier entry must go when that entry's message is forgotten or erased.
        known = sorted(earlier.values(), key=lambda it: -len(it.cites))
        lenders = {word: it for it in known for word in terms(it.text)}
        borrowed = sorted(words.difference(terms(" ".join(own))).intersection(lenders))
        cites = tuple(id for word in borrowed for id in lenders[word].cites)
        replaces, supersedes = tuple(id for it in older for id in it.cites if self.hide), tuple(it.id for it in older)
        return Note(text, sources, self.model, PROMPT, None, cites, replaces, kind=entry.kind, supersedes=supersedes)


def _schema(numbers: Mapping[int, object], ids: Mapping[str, str]) -> dict[str, Any]:
    """A server that holds its model to this leaves it no way to cite what it was not shown."""

    def record(**fields: object) -> dict[str, Any]:
        return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}

    entry = record(
        kind=Entry.model_json_schema()["properties"]["kind"],
        text={"type": "string"},
        sources={"type": "array", "items": {"type": "integer", "enum": list(numbers)}, "minItems": 1, "maxItems": 4},
        supersedes={"type": "array", "items": {"type": "string", "enum": [*ids] or [""]}, "maxItems": min(len(ids), 3)},
    )
    return record(entries={"type": "array", "items": entry})


def _read(reply: str) -> list[Entry]:
    """The entries that are whole, also of a reply that is fenced or was cut off. ValueError if it has no list."""
    found = from_json(reply[reply.index("{") :].encode(errors="replace"), allow_partial=True)
    if not isinstance(found.get("entries"), list):
        raise ValueError("no entries")
    entries = []
    for given in found["entries"]:
        try:
            entries.append(Entry.model_validate(given))
        except ValidationError:
            continue
    return entries
