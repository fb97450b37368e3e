"""One user's history and questions. These models are also the bench's own JSONL format."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from minutebook_common.contract import Json, milliseconds, text_of
from minutebook_server.terminal import printable

_QUERY_KEPT = 200  # characters: enough to know a question by, and a query can be a whole document


class Record(BaseModel):
    """Fields that a model does not name are dropped on reading, so they can never reach a server."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class TextPart(Record):
    type: Literal["text"]
    text: str


class ImagePart(Record):
    type: Literal["image_url"]
    image_url: dict[str, str]


Content = str | list[Annotated[TextPart | ImagePart, Field(discriminator="type")]]


def _is_blank(content: Content) -> bool:
    return not (content.strip() if isinstance(content, str) else content)


class Message(Record):
    key: str | None = None
    role: str = "user"
    content: Content
    timestamp: int | None = Field(default=None, ge=milliseconds(datetime.min), le=milliseconds(datetime.max))  # noqa: DTZ901

    @field_validator("role")
    @classmethod
    def _plain_role(cls, value: str) -> str:
        return value.strip().lower()

    @field_validator("content", mode="before")
    @classmethod
    def _null_is_blank(cls, value: Any) -> Any:
        """Exported chats have null content where the assistant only called a tool."""
        return "" if value is None else value

    @field_validator("timestamp", mode="before")
    @classmethod
    def _read_iso_text(cls, value: Any) -> Any:
        if isinstance(value, str) and not value.strip().lstrip("-").isdecimal():
            return milliseconds(datetime.fromisoformat(value.strip()))
        return value

    def is_blank(self) -> bool:
        """The contract has no place for such a message, so it is not sent."""
        return _is_blank(self.content)

    def wire(self) -> Json:
        """The message as an Add carries it: without its key, which would give the labels away."""
        return self.model_dump(exclude={"key"}, exclude_none=True)


class Session(Record):
    messages: list[Message]
    whole: bool = False  # one Add however long, as a coding trajectory is sent


class Question(Record):
    query: Content
    options: list[str] | None = None
    evidence: list[Annotated[list[str], Field(min_length=1)]] = []  # every group is needed; any key of it will do
    needs: list[str] = []  # what a result must also hold for a span to be of use, such as its table's header
    stale: list[str] = []  # keys of what was replaced, or holds for another time
    answer: str | None = None
    asked_on: str | None = None  # for the reader alone: Search has no field for it
    category: str = "uncategorised"

    @field_validator("query")
    @classmethod
    def _asks_something(cls, value: Content) -> Content:
        if _is_blank(value):
            raise ValueError("it is blank")
        return value

    @field_validator("evidence", mode="before")
    @classmethod
    def _group_lone_keys(cls, value: Any) -> Any:
        return [group if isinstance(group, list) else [group] for group in value] if isinstance(value, list) else value

    @field_validator("needs", "stale", mode="before")
    @classmethod
    def _list_a_lone_one(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [] if value is None else [value]

    def wire(self) -> Json:
        """The question as a Search carries it."""
        return self.model_dump(include={"query", "options"}, exclude_none=True)

    def label(self) -> str:
        return printable(text_of(self.wire()["query"]), _QUERY_KEPT)

    def evidence_keys(self) -> set[str]:
        return {key for group in self.evidence for key in group}

    def labelled_keys(self) -> set[str]:
        return self.evidence_keys().union(self.stale)


class History(Record):
    sessions: list[Session]
    questions: list[Question]
    spans: dict[str, str] = {}  # by key, a fact or a table's row that only its very words can tell from its twin

    def messages(self) -> list[Message]:
        return [message for session in self.sessions for message in session.messages]

    @model_validator(mode="after")
    def _evidence_exists(self) -> Self:
        if self.questions and all(message.is_blank() for message in self.messages()):
            raise ValueError("there are questions but no messages")
        keys = {message.key for message in self.messages()} | self.spans.keys()
        for number, question in enumerate(self.questions, 1):
            if unknown := question.evidence_keys() - keys:
                raise ValueError(f"question {number} has the evidence {min(unknown)!r}, but no message has that key")
            if unknown := set(question.stale) - keys:
                raise ValueError(f"question {number} has {min(unknown)!r} as stale, but no message has that key")
        return self


@dataclass(frozen=True)
class User:
    """A history and the questions chosen from it. An id such as 3.17 is the third user's 17th question."""

    history: History
    questions: dict[str, Question]


@dataclass(frozen=True)
class Suite:
    name: str
    users: list[User]

    def questions(self) -> dict[str, Question]:
        return {name: question for user in self.users for name, question in user.questions.items()}
