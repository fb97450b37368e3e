"""The base of units that run a hosted chat model under a versioned prompt."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from typing import Any, ClassVar, Self

from pydantic import Field, JsonValue, model_validator

from minutebook_indexing.data.messages import storable
from minutebook_indexing.models.budget import Budget
from minutebook_indexing.models.pacing import Pacer
from minutebook_indexing.models.provider import Provider
from minutebook_indexing.protocols import HOSTED, ModelCard, Unit
from minutebook_indexing.text.tokens import IMAGE_TOKENS, count_tokens
from minutebook_indexing.turn import RANKING

_OPENAI_URL = "https://api.openai.com/v1"


class ChatUnit(Unit):
    """A base for a unit that asks a hosted chat model. It sees to the key, the card, pacing and the count of tokens."""

    model: str = Field("gpt-4o-mini", min_length=1)
    """The chat model. Unless it is given here, it is the profile's `chat_model`, if that is set."""
    base_url: str | None = None
    """The address of an OpenAI-compatible API. By default `OPENAI_BASE_URL`, or else OpenAI's own."""
    api_key_env: str = "OPENAI_API_KEY"
    """The environment variable that holds the key."""
    timeout: float = Field(30, gt=0)
    """Seconds to wait for an answer."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Request options to add or replace, such as `{max_completion_tokens = 2000, reasoning_effort = "low"}`."""
    drop_options: tuple[str, ...] = ()
    """Request options to leave out, for a model that refuses them, such as `["response_format"]`."""
    tokens_an_add: int | None = Field(None, ge=1)
    """The most that an enricher may spend on one Add. Past it, the Add is stored without its notes."""
    tokens_a_day: int | None = Field(None, ge=1)
    """The most that the unit may spend on a day in UTC, in each process."""

    prompt: ClassVar[str] = ""
    """The system prompt, which a subclass sets. It goes on the registration sheet."""
    _provider: Provider
    _budget: Budget

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        # Another model named there would pass by the registration sheet and `generative_models`.
        if ours := sorted({*self.options, *self.drop_options} & {"model", "messages", "stream"}):
            raise ValueError(f"options: {ours[0]} cannot be changed or dropped")
        return self

    def model_post_init(self, context: Any) -> None:
        self._provider = Provider(self.model, openai_url(self.base_url), self.api_key_env, self.timeout, Pacer())
        self._budget = Budget(self.tokens_an_add, self.tokens_a_day)

    @cached_property
    def card(self) -> ModelCard:
        """The model and the prompt."""
        changes = dict(self.options) | dict.fromkeys(self.drop_options)
        options = json.dumps(changes, sort_keys=True) if changes else ""
        return ModelCard(self.model, HOSTED, generative=True, prompt=self.prompt, options=options)

    def ask(self, content: str | Sequence[Mapping[str, object]], *, retry: bool = False, **options: object) -> str:
        """Return the model's reply, or "" if it declined. `options` go into the request.

        A failure is `ModelUnavailable`. With `retry`, one that may pass is first tried again for a few seconds.
        """
        messages = [{"role": "system", "content": self.prompt}, {"role": "user", "content": content}]
        body = {"messages": messages, "temperature": 0, **options, **self.options}
        body = {name: value for name, value in body.items() if name not in self.drop_options}
        texts = [content] if isinstance(content, str) else [part.get("text") for part in content]
        most = sum(count_tokens(it) if isinstance(it, str) else IMAGE_TOKENS for it in (self.prompt, *texts))
        most += limit if isinstance(limit := body.get("max_completion_tokens", body.get("max_tokens")), int) else 0
        RANKING.give_up()
        self._budget.take(most)
        spent = 0
        try:
            reply, charged = self._provider.post("/chat/completions", body, _reply_of, retry=retry)
            spent = charged or most
            return reply
        finally:
            self._budget.take(spent - most, is_spent=True)


def released_prompt(name: str) -> str:
    """A file in prompts/. A released prompt is never edited: a change is a new file with the next number."""
    return files(__package__).joinpath("prompts", f"{name}.txt").read_text("utf-8")


def openai_url(base_url: str | None) -> str:
    """Where OpenAI's SDK would send a request."""
    return base_url or os.environ.get("OPENAI_BASE_URL", "").strip() or _OPENAI_URL


def _reply_of(answer: Any) -> tuple[str, int]:
    """With the tokens that it cost, if the server says."""
    choice, usage = answer["choices"][0], answer.get("usage") or {}
    reply = "" if choice.get("finish_reason") == "content_filter" else choice["message"].get("content") or ""
    reply = "".join(part.get("text", "") for part in reply) if isinstance(reply, list) else reply
    return storable(reply.replace("\0", "")).strip(), int(usage.get("prompt_tokens") or 0) + int(
        usage.get("completion_tokens") or 0
    )


def printable_line(reply: str) -> str:
    """A model's words as one line of printable text: it can write NULs and lone surrogates, which nothing stores."""
    return "".join(filter(str.isprintable, " ".join(reply.split())))
