"""Calls to an OpenAI-compatible service: its key, retries, errors and bill."""

import os
import re
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from prometheus_client import Counter

from minutebook_indexing.errors import ConfigurationError, ModelBusy, ModelUnavailable
from minutebook_indexing.models.dialects import Dialect, raise_if_unpaid, worded
from minutebook_indexing.models.loading import Lazy
from minutebook_indexing.models.pacing import LONGEST_PAUSE_SECONDS, Pacer

if TYPE_CHECKING:
    import openai

T = TypeVar("T")

# Enough to ride out a blip. After that the client retries, and no thread is held meanwhile.
_ATTEMPTS = 3
_FIRST_BACKOFF_SECONDS = 0.25
_PATIENCE_SECONDS = 10

_PASSING_STATUSES = (408, 409, 429)
_INPUT_STATUSES = (400, 413, 415, 422)
_FILTER_CODE = re.compile(r"data_?inspection|content_(filter|policy)", re.IGNORECASE)
# DashScope reports an unpaid account with a 400.
_ACCOUNT_CODE = re.compile(r"arrearage|quota|billing|api_?key", re.IGNORECASE)
_MODEL_CODE = re.compile(r"model_?not_?found", re.IGNORECASE)
_OPTION_CODE = re.compile(r"(unsupported|unknown)_(parameter|value)")
_TOO_LONG = re.compile(r"input length|context.length|too (long|large)|tokens", re.IGNORECASE)
_PLAIN_CODE = re.compile(r"[A-Za-z_.]{1,50}")


class Rejected(ModelUnavailable):
    """The service will not take this request. That is an outage, unless the caller shows the input is to blame."""

    def __init__(self, reason: str, *, filtered: bool, too_long: bool = False) -> None:
        super().__init__(reason)
        self.filtered = filtered
        self.too_long = too_long


class Misconfigured(ModelUnavailable):
    """The service has no such model, or the model takes no such option. No retry will help."""


class Provider:
    """One model at one address. Its errors never quote the service, whose messages may hold the input or the key."""

    def __init__(self, model: str, base_url: str, api_key_env: str, timeout: float, pacer: Pacer) -> None:
        self._model = model
        self._pacer = pacer
        self._api_key_env = api_key_env
        key, self.url = _read_key(model, api_key_env), _check_url(model, base_url)
        self._client = Lazy(lambda: _connect(self.url, key, timeout))
        self._dialect = Dialect()

    def post(
        self,
        path: str,
        body: Mapping[str, object],
        parse: Callable[[Any], T],
        *,
        tokens: int = 0,
        bulk: bool = False,
        retry: bool = True,
    ) -> T:
        """Send a request of about `tokens` tokens and parse the JSON that comes back."""
        client = self._client.get()
        import openai

        step = self._dialect.step
        sent = worded(body, step)
        for attempt in range(_ATTEMPTS if retry else 1):
            self._pacer.wait(tokens, patience=_PATIENCE_SECONDS if retry else 0, bulk=bulk)
            sent_at = time.monotonic()
            try:
                # The SDK's typed responses would check every float of every vector in Python.
                answer = client.post(path, body={"model": self._model, **sent}, cast_to=object)
                self._count(answer, tokens)
                return parse(answer)
            except openai.APIStatusError as error:
                raise_if_unpaid(error, self._model, self.url)
                if self._dialect.learn(error, sent, step):
                    return self.post(path, body, parse, tokens=tokens, bulk=bulk, retry=retry)
                outage = self._explain(error)
                if error.status_code < 500 and error.status_code not in _PASSING_STATUSES:
                    break
                pause = _retry_after(error.response.headers.get("Retry-After", ""))
                if isinstance(outage, ModelBusy):
                    outage.retry_after = self._pacer.refused(pause, sent_at)
                elif pause:
                    self._pacer.pause(pause)
                    outage.retry_after = pause
            except openai.APITimeoutError:
                outage = ModelUnavailable(f"{self._model} did not answer in time")
            except openai.OpenAIError:
                outage = ModelUnavailable(f"{self._model} cannot be reached")
            except (ValueError, LookupError, TypeError, AttributeError):
                outage = ModelUnavailable(f"{self._model} sent an answer that cannot be read")
            if retry and attempt + 1 < _ATTEMPTS:
                time.sleep(_FIRST_BACKOFF_SECONDS * 2**attempt)
        raise outage

    def _count(self, answer: Any, estimated: int) -> None:
        usage = answer.get("usage") or {}
        spent = usage.get("prompt_tokens") or usage.get("total_tokens") or 0
        MODEL_TOKENS.labels(self._model, "input").inc(spent)
        if written := usage.get("completion_tokens"):
            MODEL_TOKENS.labels(self._model, "output").inc(written)
        self._pacer.settle(estimated, spent)

    def _explain(self, error: "openai.APIStatusError") -> ModelUnavailable:
        status, code = error.status_code, str(error.code or "")
        reason = f"{self._model} answered {status}" + (f" ({code})" if _PLAIN_CODE.fullmatch(code) else "")
        if status == 429:
            return ModelBusy(reason)
        if status == 404 or _MODEL_CODE.search(code):
            return Misconfigured(f"{reason}: check the model's name and base URL")
        if _OPTION_CODE.fullmatch(code):
            option = error.param if _PLAIN_CODE.fullmatch(error.param or "") else "the option that it refuses"
            return Misconfigured(f"{reason}: in the profile, change {option} in `options` or list it in `drop_options`")
        if status in _INPUT_STATUSES and not _ACCOUNT_CODE.search(code):
            too_long = status == 413 or bool(_TOO_LONG.search(error.message))
            return Rejected(reason, filtered=bool(_FILTER_CODE.search(code)), too_long=too_long)
        if status in (401, 403):
            reason += f": check the key in {self._api_key_env}"
        return ModelUnavailable(reason)


def _connect(url: str, key: str, timeout: float) -> "openai.OpenAI":
    import openai

    # The SDK's own retries would not wait for a turn.
    return openai.OpenAI(base_url=url, api_key=key, timeout=timeout, max_retries=0)


def _read_key(model: str, variable: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
        raise ConfigurationError(f"api_key_env for {model} must be the name of an environment variable, not a key")
    key = os.environ.get(variable, "").strip()
    if not key:
        raise ConfigurationError(f"{model} needs a key: set {variable}")
    if not (key.isascii() and key.isprintable()):
        raise ConfigurationError(f"{variable} holds a character that no key has: copy the key again")
    return key


def _check_url(model: str, url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    except ValueError:
        pass
    raise ConfigurationError(f"the base URL of {model} must look like https://host/v1 or http://host:port/v1")


def _retry_after(header: str) -> float:
    """The header holds seconds or a date. Anything else asks for no pause."""
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except ValueError:
            return 0
    return min(seconds, LONGEST_PAUSE_SECONDS) if seconds > 0 else 0


MODEL_TOKENS = Counter(
    "minutebook_model_tokens", "Tokens charged by hosted models. The kind is input or output.", ["model", "kind"]
)
