"""The base of units that run a hosted chat model under a versioned prompt."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from typing import Any, ClassVar

from pydantic import Field

from minutebook_indexing.models import ModelCard, Unit
from minutebook_indexing.pacing import Pacer
from minutebook_indexing.provider import Provider

_OPENAI_URL = "https://api.openai.com/v1"


class ChatUnit(Unit):
    model: str = Field("gpt-4o-mini", min_length=1)
    """The chat model."""
    base_url: str | None = None
    """The address of an OpenAI-compatible API. By default `OPENAI_BASE_URL`, or else OpenAI's own."""
    api_key_env: str = "OPENAI_API_KEY"
    """The environment variable that holds the key."""
    timeout: float = Field(30, gt=0)
    """Seconds to wait for an answer."""

    prompt_name: ClassVar[str]
    """A file in prompts/. A released prompt is never edited: a change is a new file with the next number."""
    _provider: Provider

    def model_post_init(self, context: Any) -> None:
        url = self.base_url or os.environ.get("OPENAI_BASE_URL", "").strip() or _OPENAI_URL
        self._provider = Provider(self.model, url, self.api_key_env, self.timeout, Pacer())

    @cached_property
    def card(self) -> ModelCard:
        prompt = files("minutebook_indexing").joinpath("prompts", f"{self.prompt_name}.txt").read_text("utf-8")
        return ModelCard(self.model, "hosted", generative=True, prompt=prompt)

    def _ask(self, content: str | Sequence[Mapping[str, object]], *, retry: bool, **options: object) -> str:
        """Return the model's reply, or "" if it declined. The prompt and the content never share a message."""
        messages = [{"role": "system", "content": self.card.prompt}, {"role": "user", "content": content}]
        body = {"messages": messages, "temperature": 0, **options}
        return self._provider.post("/chat/completions", body, _reply_text, retry=retry)


def _reply_text(answer: Any) -> str:
    choice = answer["choices"][0]
    if choice.get("finish_reason") == "content_filter":
        return ""
    reply: str = choice["message"].get("content") or ""
    return printable_line(reply)


def printable_line(reply: str) -> str:
    """A model's words as one line of printable text: it can write NULs and lone surrogates, which nothing stores."""
    return "".join(filter(str.isprintable, " ".join(reply.split())))
