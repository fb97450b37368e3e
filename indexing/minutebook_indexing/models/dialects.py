"""Where OpenAI-compatible services differ: in the options that a model takes, and how they report an empty account."""

import logging
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from minutebook_indexing.errors import ModelUnavailable

if TYPE_CHECKING:
    import openai

logger = logging.getLogger(__name__)

_EFFORTS = ("none", "low", None)
"""What a reasoning model is asked for, in turn. Only without reasoning does it take a temperature."""
_REASONING_TOKENS = 4000
"""Reasoning counts towards the limit on a reply, and would leave a short one no room."""
_REFUSAL = re.compile(r"unsupported|not support|unknown.parameter|unrecognized", re.IGNORECASE)
_OPTIONS = ("max_tokens", "temperature", "reasoning_effort")
# Alibaba Cloud says `insufficient_quota` of its limit on tokens a minute.
_ALIBABA = re.compile(r"aliyuncs\.com|text-embedding-v\d")
_UNPAID_SECONDS = 60


class Dialect:
    """How one model wants its options. It is learnt from refusals, which are free, so no list of models goes stale."""

    def __init__(self) -> None:
        self.step = 0
        """At 0 a request goes as it was written. Each further step tries the next of the efforts."""

    def learn(self, error: "openai.APIStatusError", sent: Mapping[str, Any], step: int) -> bool:
        """Whether a request that was sent at that step is worth sending in the next form."""
        said = f"{error.code} {error.param} {error.message}"  # A proxy may pass on the message alone.
        is_named = any(option in sent and option in said for option in _OPTIONS)
        if not (error.status_code == 400 and is_named and _REFUSAL.search(said)) or step == len(_EFFORTS):
            return False
        self.step = max(self.step, step + 1)
        return True


def worded(body: Mapping[str, Any], step: int) -> dict[str, Any]:
    """An effort, a `max_completion_tokens` or a temperature other than 0 is its author's choice, and stays."""
    body = dict(body)
    if not step:
        return body
    if effort := body.get("reasoning_effort", _EFFORTS[step - 1]):
        body["reasoning_effort"] = effort
    if limit := body.pop("max_tokens", None):
        body.setdefault("max_completion_tokens", limit + (0 if effort == "none" else _REASONING_TOKENS))
    if step > 1 and body.get("temperature") == 0:
        del body["temperature"]
    return body


def raise_if_unpaid(error: "openai.APIStatusError", model: str, url: str) -> None:
    """OpenAI reports an empty account or a spending limit with a 429, but no slower pace will mend it."""
    if "insufficient_quota" in (error.type, error.code) and not _ALIBABA.search(f"{url} {model}"):
        reason = f"{model} answered insufficient_quota: its account has no credit left, or has reached a spending limit"
        logger.error("a model's account cannot pay", extra={"reason": reason})
        raise ModelUnavailable(reason, _UNPAID_SECONDS) from None
