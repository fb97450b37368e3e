"""The export file: JSON Lines, between a header and an end line. Whatever version 1 wrote must always be read."""

import base64
import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    PlainValidator,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from minutebook_indexing.data.images import UnreadableImage, inspect
from minutebook_indexing.data.messages import ERASED, Message, Note, Part, storable
from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.protocols import Warn
from minutebook_indexing.text.dates.calendar import moment
from minutebook_server.store.deleting import Deletion
from minutebook_server.store.summaries import KeptSummaries
from minutebook_server.store.writes import Write
from minutebook_server.wire.body import MAX_ID_CHARS
from minutebook_server.wire.listing import write_said
from minutebook_server.wire.timestamps import is_seconds, milliseconds, utc_offset

Record = Write | KeptSummaries | Deletion

FORMAT, VERSION = "minutebook-export", 1
HEADER = {"type": "header", "format": FORMAT, "version": VERSION}
END = {"type": "end"}
_OPTIONAL = ("cites", "replaces", "enricher", "kind", "supersedes", "id", "enriched")
_SECONDS_WARNING = (
    "here and below, a timestamp from 1e9 to 4e9 is read as seconds, as in an Add; "
    "write a time in January or February 1970 as ISO 8601 text"
)


def line_of(fields: dict[str, Any]) -> str:
    """In ASCII, which carries any id, and which no terminal obeys."""
    return json.dumps(fields, default=_spelled) + "\n"


def fields_of(record: Record) -> dict[str, Any]:
    if isinstance(record, Deletion):
        return {"type": "deletion", **vars(record)}
    if isinstance(record, KeptSummaries):
        return {"type": "summaries", **vars(record)}
    named = {name: getattr(record, name) for name in ("user_id", "request_id", "session_id", "digest", "received_at")}
    messages = [_message(it) for it in record.messages]
    notes = [_without_unused(vars(note)) for note in record.notes]
    return _without_unused({"type": "add", **named, "messages": messages, "notes": notes, "enriched": record.enriched})


def _without_unused(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value or name not in _OPTIONAL}


def _spelled(value: datetime | UUID | bytes) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    return value.hex() if isinstance(value, bytes) else str(value)


def _timestamp(time: int | None) -> int | str | None:
    """A time in early 1970 is spelled out, since as a number it would be read as seconds."""
    return _spelled(moment(time)) if time is not None and milliseconds(time) != time else time


def _message(message: Message) -> dict[str, Any] | None:
    if message == ERASED:
        return None
    fields = {"role": message.role, "timestamp": _timestamp(message.time)} | write_said(message)
    return fields if message.utc_offset is None else fields | {"utc_offset": message.utc_offset}


def read_records(lines: Iterable[bytes], max_pixels: int, warn: Warn) -> Iterator[Record]:
    """The records of one export, or of several joined. The first flaw ends it, and is named with its line."""
    number, is_open, opened, warned = 0, False, False, False
    for number, line in enumerate(lines, 1):
        try:
            if not (text := line.decode("utf-8-sig").strip()):
                continue
            fields = json.loads(text)
            kind = fields.get("type") if isinstance(fields, dict) else None
            if not is_open:
                _check_header(fields if kind == "header" else {})
                is_open = opened = True
            elif kind == "header":
                raise ValueError("a new export begins before the last has ended: that one was cut off")
            elif kind == "end":
                is_open = False
            else:
                record = _record(kind, fields, max_pixels)
                if isinstance(record, Write) and not warned and (warned := _has_seconds(fields)):
                    warn(f"Line {number:,}: {_SECONDS_WARNING}")
                yield record
        except (ValueError, RecursionError, OverflowError, UnreadableImage) as error:
            raise ConfigurationError(f"Line {number:,}: {_problem(error)}") from None
    if not opened:
        raise ConfigurationError("The file is empty: give one that `minutebook export` wrote")
    if is_open:
        raise ConfigurationError(f"The file stops after line {number:,} without its end line: it was cut off")


def _check_header(fields: dict[str, Any]) -> None:
    if fields.get("format") != FORMAT:
        raise ValueError("this is not the header of an export: give a file that `minutebook export` wrote")
    try:
        version = TypeAdapter(PositiveInt).validate_python(fields.get("version"))
    except ValidationError:
        raise ValueError(f"the header's version must be a whole number, such as {VERSION}") from None
    if version > VERSION:
        raise ValueError(f"the header's version is above {VERSION}: the file needs a later Minutebook")


def _has_seconds(add: dict[str, Any]) -> bool:
    return any(is_seconds(message.get("timestamp")) for message in add["messages"] if message)


def _problem(error: Exception) -> str:
    """Without the value, which is a user's text."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = json.dumps(".".join(map(str, first["loc"]))[:100])
        return f"{place}: {first['msg'].removeprefix('Value error, ')}"
    if isinstance(error, UnicodeDecodeError):
        return "this is not UTF-8 text: decompress the file, or save it as UTF-8"
    if isinstance(error, json.JSONDecodeError | RecursionError):
        return "this is not one whole JSON object: the file was cut off or reformatted, or is no export"
    return f"an image cannot be read: {error}" if isinstance(error, UnreadableImage) else str(error)


def _session_id(value: Any) -> str:
    # pydantic's own strings refuse the lone surrogates that an id may hold.
    if not isinstance(value, str) or len(value) > MAX_ID_CHARS:
        raise ValueError(f"it must be a string of at most {MAX_ID_CHARS:,} characters")
    return value


def _id(value: Any) -> str:
    if value == "":
        raise ValueError("it cannot be empty")
    return _session_id(value)


def _text(value: str) -> str:
    if storable(value) != value:
        raise ValueError("it holds a NUL or a lone surrogate")
    return value


def _time(value: Any) -> int:
    """As an Add reads it, except that an unreadable one is an error: the file can be mended."""
    if (time := milliseconds(value)) is None:
        raise ValueError("it must be Unix milliseconds or an ISO 8601 time, within the years 1 to 9999")
    return time


def _as_parts(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


_Id = Annotated[str, PlainValidator(_id)]
_Text = Annotated[str, AfterValidator(_text)]
_Hex = Annotated[str, Field(pattern="^([0-9a-fA-F]{2}){1,64}$")]
_MessageId = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class _Line(BaseModel, extra="forbid"):
    """A field that is not known here would be lost, so it is refused."""


class _Source(_Line):
    url: str


class _Part(_Line):
    type: Literal["text", "image_url"]
    text: _Text | None = None
    image_url: _Source | None = None

    def read(self, max_pixels: int) -> Part:
        if self.type == "text" and self.text is not None:
            return self.text
        if self.image_url is None or not self.image_url.url.startswith("data:"):
            raise ValueError("a part needs its text, or its image inline as data:image/png;base64,...")
        return inspect(base64.b64decode(self.image_url.url.partition(",")[2], validate=True), max_pixels)


class _Message(_Line):
    role: _Text
    name: _Text = ""
    timestamp: Annotated[int, PlainValidator(_time)] | None = None
    content: Annotated[list[_Part], Field(min_length=1), BeforeValidator(_as_parts)]
    utc_offset: int | None = Field(None, gt=-24 * 60, lt=24 * 60)

    @model_validator(mode="before")
    @classmethod
    def _keep_the_offset(cls, fields: Any) -> Any:
        return {"utc_offset": utc_offset(fields.get("timestamp"))} | fields if isinstance(fields, dict) else fields

    def read(self, max_pixels: int) -> Message:
        parts = tuple(part.read(max_pixels) for part in self.content)
        return Message(self.role, parts, self.timestamp, utc_offset=self.utc_offset, name=self.name)


class _Note(_Line):
    text: _Text
    sources: Annotated[tuple[int, ...], Field(min_length=1)]
    producer: _Text
    version: _Text
    image: _Hex | None = None
    cites: tuple[_MessageId, ...] = ()
    replaces: tuple[_MessageId, ...] = ()
    enricher: _Text = ""
    kind: _Text = ""
    supersedes: tuple[_MessageId, ...] = ()

    def read(self, messages: list[Message]) -> Note:
        image = bytes.fromhex(self.image) if self.image else None
        if not all(0 <= source < len(messages) and messages[source] != ERASED for source in self.sources):
            raise ValueError("a note's sources are not among the messages of its Add")
        if image and all(image != shown.digest for shown in messages[max(self.sources)].images):
            raise ValueError("a note's image is not in the last of its sources")
        links = self.cites, self.replaces, self.enricher, self.kind, self.supersedes
        return Note(self.text, self.sources, self.producer, self.version, image, *links)


class _Add(_Line):
    user_id: _Id
    request_id: _Id
    session_id: Annotated[str, PlainValidator(_session_id)]
    digest: _Hex
    received_at: AwareDatetime
    messages: list[_Message | None]
    notes: list[_Note]
    enriched: dict[_Text, _Text] = Field(default_factory=dict)

    def read(self, max_pixels: int) -> Write:
        messages = [it.read(max_pixels) if it else ERASED for it in self.messages]
        notes, at = [note.read(messages) for note in self.notes], self.received_at.astimezone(UTC)
        ids = self.user_id, self.request_id, self.session_id
        return Write(*ids, bytes.fromhex(self.digest), messages, notes, at, self.enriched)


class _Summary(_Line):
    text: _Text
    sources: list[_Text]


class _Summaries(_Line):
    user_id: _Id
    key: UUID
    notes: list[_Summary]
    made_at: AwareDatetime


class _Deletion(_Line):
    id: UUID
    deleted_at: AwareDatetime
    cause: _Text
    counts: dict[_Text, int]


def _record(kind: Any, line: dict[str, Any], max_pixels: int) -> Record:
    fields = {name: value for name, value in line.items() if name != "type"}
    if kind == "add":
        return _Add.model_validate(fields).read(max_pixels)
    if kind == "summaries":
        it = _Summaries.model_validate(fields)
        return KeptSummaries(it.user_id, it.key, [note.model_dump() for note in it.notes], it.made_at)
    if kind == "deletion":
        return Deletion(**_Deletion.model_validate(fields).model_dump())
    raise ValueError('its "type" must be add, summaries, deletion or end')
