"""What counts as a secret: the patterns of detect-secrets, and a few for what it lacks.

Only its patterns are used. Its checks of a secret against the issuer's service are never run.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.plugins import keyword
from detect_secrets.plugins.base import BasePlugin, RegexBasedDetector
from detect_secrets.plugins.basic_auth import BasicAuthDetector
from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString
from detect_secrets.plugins.ip_public import IPPublicDetector
from detect_secrets.plugins.private_key import PrivateKeyDetector

from minutebook_hooks.masking import Detector

_NAMES = "|".join([*keyword.DENYLIST, "api-key", "access_?key", "secret_key", "passphrase", "token"])
_VALUE = r"""[^\s"'`<>(){}\[\]]*[^\s"'`<>(){}\[\],;.]"""
# A value of six characters or more, with a digit, that is not the call of a function.
_WITH_DIGIT = r"""(?![A-Za-z_][\w.]{0,200}\()(?=[^\s"'`]{0,200}\d)(?=[^\s"'`]{6})"""

_LACKING = [
    # Anthropic, newer OpenAI, GitHub's fine-grained, Google, Hugging Face, npm, Stripe's tests and webhooks.
    Detector(r"\b(?:sk-|github_pat_|AIza|hf_|npm_|[rs]k_test_|whsec_)(?=[\w-]{0,200}[\dA-Z])[\w-]{20,}", re.ASCII),
    # The library's pattern wants a user, and stops at the punctuation that good passwords have.
    Detector(r"://[^\s:/]*:((?!\d+/)[^\s\"]{1,200}|[^\s/\"]+)@", group=1),
    Detector(r"://([\w-]{20,})@", group=1),
    Detector(r"""[?&](?:\w*(?:token|secret|password|signature)|api_?key|key|sig)=([^\s&#"'`<>)]+)""", re.I, 1),
    Detector(r"""Authorization["']?: *["']?(?:Bearer|Basic|Token) +([\w.~+/=-]{8,})""", re.I, 1),
    Detector(rf"\bBearer +{_WITH_DIGIT}([\w.~+/=-]{{16,}})", group=1),
    Detector(r"""\bcurl .{0,200}?(?:-u|--user) +["']?[^\s:]+:([^\s"']+)""", group=1),
    # The library wants quotes, which `.env` files, flags and sentences do without.
    Detector(rf"(?:{_NAMES.upper()})=(?![$=])({_VALUE})", group=1),
    Detector(rf"""(?:{_NAMES}|api key)["']?(?: *[:=] *| is )["'`]?(?!\$){_WITH_DIGIT}({_VALUE})""", re.I, 1),
    Detector(rf"--(?:{_NAMES}) +(?![$-]){_WITH_DIGIT}({_VALUE})", group=1),
]


def detectors() -> list[Detector]:
    return [*_of_issuers(), *_of_keywords(), _of_private_keys(), _of_random_strings(), *_LACKING]


def _of_issuers() -> Iterator[Detector]:
    kinds: Mapping[str, type[BasePlugin]] = get_mapping_from_secret_type_to_class()
    for kind in sorted(kinds.values(), key=str):
        if issubclass(kind, RegexBasedDetector) and kind not in (IPPublicDetector, PrivateKeyDetector):
            for pattern in kind().denylist:
                yield Detector(pattern.pattern, int(pattern.flags), group=int(kind is BasicAuthDetector))


def _of_keywords() -> Iterator[Detector]:
    for pattern, group in keyword.QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP.items():
        yield Detector(pattern.pattern, int(pattern.flags), group)


def _of_private_keys() -> Detector:
    """The library finds the first line. The key is what follows, to its last line or the end of the text."""
    first = "|".join([*(pattern.pattern for pattern in PrivateKeyDetector.denylist), "BEGIN ENCRYPTED PRIVATE KEY"])
    return Detector(rf"-{{0,5}}(?:{first}).*?(?:END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-*|\Z)", re.DOTALL)


def _of_random_strings() -> Detector:
    """By the library's limit, which spares commit ids and UUIDs. Slashes part a string, to spare paths."""
    return Detector(r"(?<![\w+-])(?=[\w+-]*\d)[\w+-]{24,}", re.ASCII, entropy=Base64HighEntropyString().entropy_limit)
