"""What built an index. Passages indexed by two recipes must never be ranked together.

A recipe has two parts. Where its embedding differs, every vector is void. Where only its rules do, the index can be
rebuilt from the stored messages, with the vectors of the texts that are unchanged.
"""

import json
import unicodedata
from collections.abc import Mapping
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

from minutebook_indexing.add.index import Index
from minutebook_indexing.code import OURS, code_of, data_named, digest, digest_of, versions_of

Recipe = Mapping[str, str]
Settings = Mapping[str, Any]

EMBEDDING = ("embedder", "vectors")
EMBEDDER_CODE = "the embedder's files and settings"
"""Most changes to these leave its vectors as they were, which a sample can show."""
_NOT_OF_VECTORS = ("query_prefix", "scripts")
# Asking the installer for these would add a third of a second to each start. Empty: no version changes a result.
_DISTRIBUTIONS = {
    "numpy": [],
    "pydantic": [],
    "regex": ["regex"],
    "Stemmer": ["pystemmer"],
    "PIL": ["pillow"],
    "pyvips": ["pyvips-binary"],
    "opencc": ["opencc"],
    "markdown_it": ["markdown-it-py"],
}


def recipe_of(index: Index, cutter_settings: Settings, embedder_settings: Settings) -> dict[str, str]:
    recipe = {"embedder": "none"}
    if index.embedder is not None:
        card, spec = index.embedder.card, index.embedder.spec
        recipe["embedder"] = f"{card.name}@{card.revision}"
        recipe["vectors"] = f"{spec.dimensions} dimensions, {spec.max_tokens} tokens, prefix {spec.passage_prefix!r}"
        recipe["embedded scripts"] = ", ".join(spec.scripts) or "all"
        settings = {name: value for name, value in embedder_settings.items() if name not in _NOT_OF_VECTORS}
        recipe[EMBEDDER_CODE] = version_of(index.embedder, settings)
    rules = code_of(Index.__module__, type(index.cutter).__module__, within=OURS)
    owners = {**(packages_distributions() if rules.libraries - _DISTRIBUTIONS.keys() else {}), **_DISTRIBUTIONS}
    libraries = versions_of({name for package in rules.libraries for name in owners.get(package, ())})
    return recipe | {
        "passages of at most": f"{index.max_tokens} tokens",
        "noise": "kept" if index.keep_noise else "left out",
        "cutter": f"{type(index.cutter).__name__} {version_of(index.cutter, cutter_settings)}",
        "analyser and passage rules": digest(digest_of(rules, origins=True), json.dumps(libraries)),
        "Unicode": unicodedata.unidata_version,
        "time zone": str(index.zone or "UTC"),
    }


def version_of(unit: object, settings: Settings) -> str:
    """Follows a unit's own files, its settings and the files that they name, its card, and its `version` if it has one.

    Of this package, only the unit's own folder counts, so that an edit elsewhere never has its results paid for again.
    """
    module = type(unit).__module__
    code = digest_of(code_of(module, within=module.rpartition(".")[0]), origins=False)
    own = {**getattr(unit, "__dict__", {}), **settings}.values()  # A default may name a file too.
    values = [one for value in own for one in (value if isinstance(value, list | tuple) else [value])]
    model = [getattr(getattr(unit, "card", None), name, "") for name in ("name", "revision", "prompt", "options")]
    declared = json.dumps(
        [type(unit).__qualname__, repr(getattr(unit, "version", "")), model, settings], sort_keys=True
    )
    return digest(code, declared, *data_named(values, Path()))


def has_same_embedding(built: Recipe, wanted: Recipe) -> bool:
    return all(built.get(name) == wanted.get(name) for name in EMBEDDING)


def difference(built: Recipe, wanted: Recipe) -> str | None:
    """The weightiest one, in words."""
    for name in (*EMBEDDING, *(name for name in wanted if name in built)):
        if built.get(name) != wanted.get(name):
            return f"The index was built with {name} {built.get(name)}, and this profile has {wanted.get(name)}"
    return None if built == wanted else "The index was built by another version"
