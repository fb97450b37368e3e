"""All that shapes a server's results, as content hashes: two servers that agree here answer alike."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from minutebook_indexing.add.recipe import EMBEDDING
from minutebook_indexing.method import METHOD_VERSION, Method
from minutebook_indexing.profile.facts import Facts, flatten
from minutebook_indexing.profile.tables import NAMED_KINDS
from minutebook_server.config.settings import Settings
from minutebook_server.freeze.sources import Sources

VERSION = version("minutebook")
_SHAPING_SETTINGS = {"input_policy", "max_image_pixels", "time_zone"}


def shaping(settings: Settings, method: Method, sources: Sources | None = None) -> Facts:
    """A flat table of JSON values, so that a difference can be named."""
    tables = settings.model_dump(include=_SHAPING_SETTINGS)
    tables |= {f"order of {kind}": list(getattr(method, kind)) for kind in NAMED_KINDS}
    tables |= {place: method.settings_of(place) for place in method.units}
    facts = flatten(tables)
    for place, card in method.cards.items():
        facts[f"model of {place}"] = f"{card.name}@{card.revision}"
        facts |= {f"prompt of {place}": sha256(card.prompt)} if card.prompt else {}
    sources = sources or Sources(method.units.values())
    facts |= {f"code of {name}": digest for name, digest in sources.digests().items()}
    return facts | {f"version of {name}": number for name, number in sources.versions().items()}


def fingerprint(facts: Facts) -> str:
    return sha256(json.dumps(facts, sort_keys=True))


def store_key(method: Method) -> str:
    """Equal for two methods of which each can take over the other's data, keeping its vectors and its kinds of note."""
    enrichers = {name: method.settings_of(f"enrichers.{name}")["use"] for name in method.enrichers}
    return sha256(json.dumps([[method.recipe.get(name) for name in EMBEDDING], enrichers], sort_keys=True))[:12]


def describe(settings: Settings, method: Method, sources: Sources | None = None) -> dict[str, Any]:
    """The body of `/info`."""
    return {
        "name": "minutebook",
        "version": VERSION,
        "method": METHOD_VERSION,
        "profile": Path(settings.profile).stem,
        "fingerprint": fingerprint(shaping(settings, method, sources)),
        "store": store_key(method),
        "frozen": settings.frozen is not None,
        "models": [
            {"unit": place, "name": card.name, "revision": card.revision, "generative": card.generative}
            for place, card in method.cards.items()
        ],
        "weights": method.weights,
    }


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
