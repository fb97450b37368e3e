"""All that shapes a server's results, as content hashes: two servers that agree here answer alike."""

import hashlib
import inspect
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel

import minutebook_indexing
import minutebook_server
from minutebook_indexing.method import Method
from minutebook_server.settings import Settings

VERSION = version("minutebook")
_SHAPING_SETTINGS = {"input_policy", "max_image_pixels", "evidence"}
# These say where a unit runs or how fast, so an operator may change them in the middle of a run.
_OPERATIONAL = {"base_url", "api_key_env", "threads", "parallel", "timeout", "requests_per_minute", "tokens_per_minute"}


def shaping(settings: Settings, method: Method) -> dict[str, Any]:
    """A flat table, so that a difference can be named."""
    facts = settings.model_dump(mode="json", include=_SHAPING_SETTINGS)
    facts["weights"] = list(method.weights.items())
    for package in (minutebook_indexing, minutebook_server):
        facts[f"code of {package.__name__}"] = _hash_files(Path(package.__path__[0]))
    for place, unit in method.units.items():
        kind = type(unit)
        own = unit.model_dump(mode="json") if isinstance(unit, BaseModel) else _table(settings, place)
        facts[place] = {"use": f"{kind.__module__}:{kind.__qualname__}"} | {
            name: value for name, value in own.items() if name not in _OPERATIONAL
        }
        if (package_name := kind.__module__.partition(".")[0]) != minutebook_indexing.__name__:
            facts[f"code of {package_name}"] = _hash_files(_home(kind))
    if method.reranker:
        facts["reranker"]["depth"] = settings.reranker.depth
    for place, card in method.cards.items():
        facts[f"model of {place}"] = {"name": card.name, "revision": card.revision, "prompt": sha256(card.prompt)}
    return facts


def describe(settings: Settings, method: Method) -> dict[str, Any]:
    """The body of `/info`."""
    return {
        "name": "minutebook",
        "version": VERSION,
        "profile": Path(settings.profile).stem,
        "fingerprint": sha256(json.dumps(shaping(settings, method), sort_keys=True, default=str)),
        "models": [
            {"unit": place, "name": card.name, "revision": card.revision, "generative": card.generative}
            for place, card in method.cards.items()
        ],
        "weights": method.weights,
    }


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _table(settings: Settings, place: str) -> dict[str, Any]:
    kind, _, name = place.partition(".")
    table = getattr(settings, kind)
    return dict((table[name] if name else table).model_extra)


def _home(kind: type) -> Path:
    """The top package that a class comes from, or its lone module."""
    path = Path(inspect.getfile(kind))
    levels = kind.__module__.count(".") + (path.stem == "__init__")
    return path.parents[levels - 1] if levels else path


def _hash_files(home: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(home.rglob("*")) if home.is_dir() else [home]:
        if path.suffix in (".py", ".txt"):
            # A checkout on Windows has other line ends, and the same code.
            digest.update(f"{path.relative_to(home).as_posix()}\0".encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
