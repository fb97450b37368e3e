"""All that shapes a server's results, as content hashes: two servers that agree here answer alike."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, SecretStr
from pydantic_core import to_jsonable_python

from minutebook_indexing.method import Method
from minutebook_server.config.settings import Settings
from minutebook_server.freeze.sources import Sources

VERSION = version("minutebook")
_SHAPING_SETTINGS = {"input_policy", "max_image_pixels", "evidence"}
# These say where a unit runs or how fast, so an operator may change them in the middle of a run.
_OPERATIONAL = {
    *("base_url", "api_key_env", "device", "threads", "parallel", "batch_size", "batch_tokens"),
    *("timeout", "requests_per_minute", "tokens_per_minute"),
}
# A forker's unit may take a secret in its table. It is never written out, and may be replaced.
_SECRET = re.compile(r"key|(.*[-_])?((api|access|secret|private)[-_]?key|token|secret|password|authorization)", re.I)
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|(?<=\S)\?\S*=\S*")

Facts = dict[str, Any]


def shaping(settings: Settings, method: Method) -> Facts:
    """A flat table of JSON values, so that a difference can be named."""
    tables = settings.model_dump(include=_SHAPING_SETTINGS)
    tables |= {"order of signals": list(method.signals), "order of enrichers": list(method.enrichers)}
    for place, unit in method.units.items():
        kind, _, name = place.partition(".")
        table = (getattr(settings, kind)[name] if name else getattr(settings, kind)).model_dump()
        defaults = unit.model_dump() if isinstance(unit, BaseModel) else {}
        tables[place] = table | defaults | {"use": f"{type(unit).__module__}:{type(unit).__qualname__}"}
    facts = flatten(tables)
    for place, card in method.cards.items():
        facts[f"model of {place}"] = f"{card.name}@{card.revision}"
        facts |= {f"prompt of {place}": sha256(card.prompt)} if card.prompt else {}
    sources = Sources(method.units.values())
    facts |= {f"code of {name}": digest for name, digest in sources.hashes().items()}
    return facts | {f"version of {name}": number for name, number in sources.versions().items()}


def flatten(tables: Mapping[str, Any]) -> Facts:
    """Settings by their dotted names, less secrets and what is operational."""

    def leaves(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in table.items():
            if isinstance(value, Mapping):
                yield from leaves(value, f"{prefix}{name}.")
            elif not (name in _OPERATIONAL or isinstance(value, SecretStr) or _SECRET.fullmatch(str(name))):
                yield f"{prefix}{name}", _plain(value)

    return dict(leaves(tables, ""))


def fingerprint(facts: Facts) -> str:
    return sha256(json.dumps(facts, sort_keys=True))


def describe(settings: Settings, method: Method) -> dict[str, Any]:
    """The body of `/info`."""
    return {
        "name": "minutebook",
        "version": VERSION,
        "profile": Path(settings.profile).stem,
        "fingerprint": fingerprint(shaping(settings, method)),
        "frozen": settings.frozen is not None,
        "models": [
            {"unit": place, "name": card.name, "revision": card.revision, "generative": card.generative}
            for place, card in method.cards.items()
        ],
        "weights": method.weights,
    }


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _plain(value: Any) -> Any:
    """As JSON that is the same in every process, which a set's order and an object's address are not."""
    if isinstance(value, Mapping):
        return flatten(value)
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    plain = to_jsonable_python(value, bytes_mode="hex", fallback=lambda unknown: type(unknown).__name__)
    return _URL_SECRETS.sub("", plain) if isinstance(plain, str) and "://" in plain else plain
