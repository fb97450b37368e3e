"""A chat model behind an OpenAI-compatible endpoint."""

import os
import threading
from dataclasses import dataclass
from typing import Any, Self

import openai

from minutebook_bench.errors import BenchError
from minutebook_bench.target import tidy_url
from minutebook_common.contract import REFUSALS, Json
from minutebook_server.terminal import note, printable

_RETRIES = 5  # the SDK's, which honour Retry-After
_SECONDS = 300


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input + other.input, self.output + other.output)


@dataclass(frozen=True)
class Reply:
    text: str = ""
    tokens: Tokens = Tokens()
    failure: str | None = None  # why there is no usable text


class Model:
    """Safe to share between threads."""

    def __init__(self, name: str, base_url: str, key_variable: str, temperature: float) -> None:
        self.name = name.strip()
        try:
            self.url = tidy_url(base_url).removesuffix("/chat/completions")
        except BenchError as error:
            raise BenchError("A model's base URL looks like https://host/v1, with no password or query.") from error
        self.temperature: float | None = temperature
        self.spent = Tokens()
        self._key_variable = key_variable
        self._key = os.environ.get(key_variable, "").strip()
        if not (self._key and self._key.isascii() and self._key.isprintable()):
            raise BenchError(f"Set {key_variable} to the key for {self.url}. If it needs none, any word will do.")
        self._client = openai.OpenAI(base_url=self.url, api_key=self._key, timeout=_SECONDS, max_retries=_RETRIES)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.close()

    def settings(self) -> Json:
        return {"model": self.name, "base_url": self.url, "temperature": self.temperature}

    def require_working(self) -> None:
        """Learn of a wrong key, name or temperature before the histories are sent, and not as wrong answers."""
        greeting = [{"role": "user", "content": "Reply with the word OK."}]
        failure = self.ask(greeting).failure
        if failure and "temperature" in failure and self.temperature == 0:
            note(f"{self.name} refuses a temperature of 0, so it runs at its own, and its replies may vary.")
            self.temperature = None
            failure = self.ask(greeting).failure
        if failure:
            raise BenchError(failure)

    def ask(self, messages: list[Any]) -> Reply:
        temperature = openai.omit if self.temperature is None else self.temperature
        try:
            completion = self._client.chat.completions.create(
                model=self.name, messages=messages, temperature=temperature
            )
            text, usage = completion.choices[0].message.content or "", completion.usage
            tokens = Tokens(usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else Tokens()
        except openai.APIStatusError as error:
            if error.status_code in REFUSALS:
                return Reply(failure=self._explain(error))
            raise BenchError(self._explain(error)) from error
        except openai.OpenAIError as error:
            raise BenchError(f"{self.url} gave no answer ({type(error).__name__}).") from error
        except UnicodeEncodeError:
            return Reply(failure="The prompt holds half of a Unicode character, which cannot be sent.")
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise BenchError(f"{self.url} did not send a chat completion. A base URL often ends in /v1.") from error
        with self._lock:
            self.spent += tokens
        return Reply(text, tokens)

    def _explain(self, error: openai.APIStatusError) -> str:
        answered = f"{self.name} at {self.url} answered {error.status_code}"
        if error.status_code in (401, 403):  # the provider's own words quote the key
            return f"{answered}. Check {self._key_variable}."
        said = error.body.get("message", error.message) if isinstance(error.body, dict) else error.message
        return f"{answered}: {printable(str(said).replace(self._key, '[key]'), 200)}"
