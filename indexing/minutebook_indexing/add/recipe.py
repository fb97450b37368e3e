"""What built an index. Passages indexed by two recipes must never be ranked together.

A recipe has two parts. Where its embedding differs, every vector is void. Where only its rules do, the index can be
rebuilt from the stored messages, with the vectors of the texts that are unchanged.
"""

import json
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from minutebook_indexing.add.code import contents_of, hash_of_code, short_hash
from minutebook_indexing.protocols import Cutter, Embedder

Recipe = Mapping[str, str]

EMBEDDING = ("embedder", "vectors")
EMBEDDER_CODE = "the embedder's code and settings"
"""Most changes to these leave its vectors as they were, which a sample can show."""
_NOT_OF_VECTORS = ("query_prefix", "scripts")


def recipe_of(
    index: Callable[..., object],
    cutter: Cutter,
    cutter_settings: Mapping[str, Any],
    embedder: Embedder | None,
    embedder_settings: Mapping[str, Any],
) -> dict[str, str]:
    """`index` is the function that runs the steps."""
    recipe = {"embedder": "none"}
    if embedder is not None:
        card, spec = embedder.card, embedder.spec
        recipe["embedder"] = f"{card.name}@{card.revision}"
        recipe["vectors"] = f"{spec.dimensions} dimensions, {spec.max_tokens} tokens, prefix {spec.passage_prefix!r}"
        recipe["embedded scripts"] = ", ".join(spec.scripts) or "all"
        settings = {name: value for name, value in embedder_settings.items() if name not in _NOT_OF_VECTORS}
        recipe[EMBEDDER_CODE] = version_of(embedder, settings, libraries=False)
    return recipe | {
        "passages of at most": f"{cutter_settings['max_tokens']} tokens",
        "cutter": f"{type(cutter).__name__} {version_of(cutter, cutter_settings, libraries=True)}",
        "analyser and passage rules": hash_of_code(index, libraries=True),
        "Unicode": unicodedata.unidata_version,
    }


def version_of(unit: object, settings: Mapping[str, Any], libraries: bool) -> str:
    """Follows a unit's code, its settings and the files that they name, its card, and its `version` if it has one."""
    values = [one for value in settings.values() for one in (value if isinstance(value, list) else [value])]
    declared = [repr(getattr(unit, name, "")) for name in ("version", "card")]
    code = hash_of_code(type(unit), libraries=libraries)
    return short_hash(json.dumps([code, settings, list(contents_of(values, Path())), declared], sort_keys=True))


def has_same_embedding(built: Recipe, wanted: Recipe) -> bool:
    return all(built.get(name) == wanted.get(name) for name in EMBEDDING)


def has_same_embedder_code(built: Recipe, wanted: Recipe) -> bool:
    """A recipe of the first format does not say, and is taken at its card's word."""
    return EMBEDDER_CODE not in built or built[EMBEDDER_CODE] == wanted.get(EMBEDDER_CODE)


def difference(built: Recipe, wanted: Recipe) -> str | None:
    """The weightiest one, in words."""
    for name in (*EMBEDDING, *(name for name in wanted if name in built)):
        if built.get(name) != wanted.get(name):
            return f"The index was built with {name} {built.get(name)}, and this profile has {wanted.get(name)}"
    return None if built == wanted else "The index was built by another version"
