"""The contract as OpenAPI shows it: what the `strict` input policy accepts. The others accept more."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from minutebook_indexing.profile.tables import MAX_WEIGHT
from minutebook_indexing.text.dates.calendar import EARLIEST, LATEST
from minutebook_server.errors import Code
from minutebook_server.wire.body import MAX_ID_CHARS
from minutebook_server.wire.listing import CURSOR, DEFAULT_LIMIT, MAX_LIMIT
from minutebook_server.wire.search import MAX_TOP_K
from minutebook_server.wire.timestamps import SECONDS

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_CHARS)]
Warnings = Annotated[list[str], Field(default_factory=list, description="Present only when something was repaired.")]
_IDS = {"request_id": "r1", "user_id": "ana", "session_id": "s1"}
_SAID = {"role": "user", "content": "I adopted a beagle named Miso yesterday.", "timestamp": 1683554160000}
_FOUND = {
    "id": "5d1c0a7e3b9f42c8a6d0",
    "content": "[Mon 8 May 2023, 13:56]\nuser: I adopted a beagle named Miso yesterday (7 May 2023).",
    "score": 9.4,
    "session_id": "s1",
    "created_at": "2023-05-08T13:56:00Z",
}


def _example(value: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [value]})


class Closed(BaseModel, extra="forbid"):
    """The base of all that a client sends."""


class TextPart(Closed):
    type: Literal["text"]
    text: str


class ImageUrl(Closed):
    url: str = Field(
        pattern="^data:image/(jpeg|png|webp);base64,",
        description="A whole JPEG, PNG or WebP of up to 10 MiB, inline, within the server's limit on pixels.",
    )


class ImagePart(Closed):
    type: Literal["image_url"]
    image_url: ImageUrl


# Python's white space, spelled out: a pattern's own \s differs between languages.
_NOT_BLANK = r"[^\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
_A_PART_NOT_BLANK: dict[str, Any] = {"contains": {"properties": {"text": {"pattern": _NOT_BLANK}}}}
_NOT_SECONDS: dict[str, Any] = {"not": {"type": "integer", "minimum": int(SECONDS[0]), "maximum": int(SECONDS[1])}}
Content = (
    Annotated[str, Field(min_length=1, pattern=_NOT_BLANK)]
    | Annotated[list[TextPart | ImagePart], Field(min_length=1, json_schema_extra=_A_PART_NOT_BLANK)]
)


Zone = str | None


class Message(Closed):
    role: Literal["user", "assistant"]
    content: Content
    timestamp: int | None = Field(
        None,
        ge=EARLIEST,
        le=LATEST,
        description="When it was said, in Unix milliseconds. From 1e9 to 4e9, it would be seconds.",
        json_schema_extra=_NOT_SECONDS,
    )
    time_zone: Zone = Field(None, description="Where it was said, if not where its Add says.")


class Add(Closed):
    model_config = _example(_IDS | {"messages": [_SAID]})

    request_id: Id = Field(description="A retry with the same id and body stores nothing more.")
    user_id: Id = Field(description="The only isolation boundary, matched exactly.")
    session_id: Id = Field(description="Groups messages. A Search spans all sessions, unless it has `only`.")
    messages: list[Message] = Field(min_length=1, description="With at most 30 MiB of text and images.")
    time_zone: Zone = Field(
        None, description='Where the messages were said: "Europe/Oslo", or an offset such as "-07:00".'
    )


class Added(BaseModel):
    model_config = _example({"success": True} | _IDS)

    success: Literal[True]
    request_id: str
    user_id: str
    session_id: str
    warnings: Warnings


Time = int | Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Session = Annotated[str, Field(max_length=MAX_ID_CHARS)]


class Only(Closed):
    session_id: Session | None = None
    speaker: str | None = Field(None, pattern=_NOT_BLANK, description="A label or a role, in any case.")
    since: Time | None = Field(None, description="The start of a period. An undated message is in none.")
    before: Time | None = Field(None, description="Its end, which is not in it, and is later than `since`.")


class Search(Closed):
    model_config = _example({"query": "What is my dog called?", "user_id": "ana", "top_k": 10})

    query: Content
    user_id: Id
    top_k: int = Field(ge=1, le=MAX_TOP_K, description="The most items to return.")
    options: list[str] | None = Field(None, description="The choices of a multiple-choice question.")
    max_tokens: int | None = Field(None, ge=1, description="A budget for the results, instead of the server's.")
    explain: bool | None = Field(False, description="Give each item's score by signal.")
    raw: bool | None = Field(False, description="Return each passage by itself and unaltered, whatever the writer.")
    withhold: bool | None = Field(
        None, description="False skips the optional filters, and so returns what they withhold."
    )
    now: Time | None = Field(
        None, description='What "yesterday" in the query counts from: Unix milliseconds, or ISO 8601.'
    )
    weights: dict[str, Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]] | None = Field(
        None, description="Overrides for this request, by the names in `/info`."
    )
    only: Only | None = Field(None, description="Return only what meets all of these.")
    relevant: bool | None = Field(False, description="Return only what bears on the query, which may be nothing.")


class Item(BaseModel):
    id: str
    content: Content = Field(description="An array of parts if the query was one, or the user has images.")
    score: float
    session_id: str
    created_at: str = Field(default_factory=str, description="When it was said, in UTC. Absent if it was undated.")
    explain: dict[str, float] = Field(default_factory=dict, description="If asked for: shares that add up to `score`.")


class Asked(BaseModel):
    rewriter: str
    query: str


class Withheld(BaseModel):
    id: str = Field(description="The passage's. Its text is never sent.")
    session_id: str
    score: float = Field(description="What it would have scored.")
    filter: str
    reason: str
    whole: bool = Field(description="False if only a part of its text was withheld.")


class Together(BaseModel):
    id: str = Field(description="The item's.")
    filter: str
    reason: str


class Explanation(BaseModel):
    asked: list[Asked] = Field(description="The further queries, in order.")
    withheld: list[Withheld] = Field(description="The best 100, best first.")
    together: list[Together] = Field(description="The items whose passages a filter put together.")


class Found(BaseModel):
    model_config = _example({"data": [_FOUND]})

    data: list[Item] = Field(description="Best first.")
    warnings: Warnings
    explain: Explanation = Field(
        default_factory=lambda: Explanation(asked=[], withheld=[], together=[]),
        description="If asked for, and a rewriter or a filter acted.",
    )
    only: dict[str, str | int] = Field(
        default_factory=dict, description="The request's, as it was read, if it had one."
    )
    relevant: bool = Field(False, description="True if it was asked for, and so judged. Otherwise absent.")


class Delete(Closed):
    model_config = _example({"user_id": "ana"})

    user_id: Id


class Deleted(BaseModel):
    success: Literal[True]
    user_id: str
    deleted: dict[str, int] = Field(description="How many requests, messages, images, notes and passages.")


class ListSessions(Closed):
    model_config = _example({"user_id": "ana"})

    user_id: Id
    cursor: str | None = Field(None, pattern=CURSOR, description="The `next` of the page before.")
    limit: int | None = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT)
    newest_first: bool | None = False


class ListMessages(ListSessions):
    session_id: Session | None = Field(None, description="By default, those of every session.")


class ListedSession(BaseModel):
    session_id: str
    messages: int
    title: str = Field(default_factory=str, description="The line of its first request that tells it from the others.")
    first_at: str = Field(default_factory=str, description="The time of its earliest dated message, if it has one.")
    last_at: str = Field(default_factory=str, description="That of its latest.")


class MessageHead(BaseModel):
    id: str
    request_id: str
    session_id: str
    role: str
    created_at: str = Field(default_factory=str, description="When it was said, in UTC. Absent if it was undated.")


class ListedMessage(MessageHead):
    name: str = Field(default_factory=str, description="Its speaker's, if it was sent with one.")
    content: str | list[dict[str, Any]] = Field(description="As it was kept, in the form of an Add.")


class Sessions(BaseModel):
    data: list[ListedSession]
    next: str | None = Field(description="The `cursor` of the next page; null on the last.")


class Messages(BaseModel):
    data: list[ListedMessage] = Field(description="Fewer than `limit` once they pass 8 MiB.")
    next: str | None = Field(description="The `cursor` of the next page; null on the last.")


class Erase(Closed):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"user_id": "ana", "id": _FOUND["id"], "dry_run": True}],  # type: ignore[dict-item]
            "oneOf": [{"required": [name]} for name in ("id", "request_id", "session_id")],
        }
    )

    user_id: Id
    id: Id = Field(default_factory=str, description="A message's; or a result's, for the message of its best passage.")
    request_id: Id = Field(default_factory=str, description="Every message of that Add.")
    session_id: Session = Field(default_factory=str, description="Every message of that session.")
    dry_run: bool = Field(False, description="Say what would go, and erase nothing.")


class ErasedMessage(MessageHead):
    opening: str = Field(default_factory=str, description="In a dry run, the start of its text.")


class Erased(BaseModel):
    success: Literal[True]
    user_id: str
    dry_run: bool
    erased: dict[str, int] = Field(description="How many messages, images, notes and summaries.")
    messages: list[ErasedMessage] = Field(description="The first 100.")
    still_hidden: list[ErasedMessage] = Field(
        default_factory=list, description="The first 100 that stay stored, and that a request to forget goes on hiding."
    )
    warnings: list[str] = Field(default_factory=list, description="Present when nothing has that id.")


class Health(BaseModel):
    status: Literal["ok"]


class Model(BaseModel):
    unit: str
    name: str
    revision: str
    generative: bool


class Info(BaseModel):
    name: Literal["minutebook"]
    version: str
    method: int = Field(description="Rises whenever a built-in profile's results change.")
    profile: str
    fingerprint: str = Field(description="A hash of all that shapes results: code, models, prompts and settings.")
    store: str = Field(description="A hash of the embedder and of which enrichers there are.")
    frozen: bool = Field(description="Whether it runs under `--frozen`, and so refuses `weights`.")
    models: list[Model]
    weights: dict[str, float]


class Detail(BaseModel):
    code: Code
    reason: str


class Error(BaseModel):
    model_config = _example({"detail": {"code": "invalid_request", "reason": "messages must be an array of messages"}})

    detail: Detail
