"""How an entry's method differs from Minutebook's. Nothing is recorded of the original, so nothing can go stale."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from minutebook_indexing.code import home_of, meaning_of
from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.profile.facts import Facts, flatten
from minutebook_indexing.profile.files import built_in_profiles, read_profile
from minutebook_indexing.profile.tables import MethodProfile
from minutebook_server.config.settings import Settings
from minutebook_server.freeze.repository import Repository
from minutebook_server.freeze.sources import OUR_PACKAGES, SUFFIXES

_METHOD_TABLES = set(MethodProfile.model_fields) - {"chat_model", "generative_models"}
_ORIGINAL_BRANCHES = ("upstream/HEAD", "upstream/main")
# These may be the fork's own. What differs from them is surely a change, but there may be more.
_FALLBACK_BRANCHES = ("origin/HEAD", "origin/main", "HEAD")


@dataclass
class Changes:
    nearest_profile: str
    settings: list[str]
    """The differences from that built-in profile, own units among them."""
    original_commit: str = ""
    """If it is not known, `files` may be incomplete."""
    files: list[str] = field(default_factory=list)


def find_changes(settings: Settings, facts: Facts, repository: Repository | None) -> Changes:
    own = public_part(_method_of(settings.model_dump()), facts)
    differences = {name: list(_differences(_method_of(read_profile(name)), own)) for name in built_in_profiles()}
    nearest = min(differences, key=lambda name: (len(differences[name]), name != settings.profile))
    changes = Changes(nearest, differences[nearest])
    homes = [home for name in (*OUR_PACKAGES, "minutebook_configs") if (home := home_of(name))]
    if repository is None or homes[0] / "__init__.py" not in repository.tracked():
        return changes

    named = settings.entry.original_commit.strip()
    changes.original_commit = _fork_point(repository, *([named] if named else _ORIGINAL_BRANCHES))
    if named and not changes.original_commit:
        raise ConfigurationError(f"entry.original_commit: {named!r} is not in this repository's history; fetch it")
    if base := changes.original_commit or _fork_point(repository, *_FALLBACK_BRANCHES):
        touched = [path for path in repository.changed_since(base) if any(map(path.is_relative_to, homes))]
        changes.files = repository.names([path for path in touched if _really_differs(repository, base, path)])
    return changes


def public_part(given: Facts, facts: Facts) -> Facts:
    """A key that a running unit has and its facts lack is one that the unit declares secret."""
    units = tuple(name.removesuffix("use") for name in facts if name.endswith(".use"))
    return {name: value for name, value in given.items() if name in facts or not name.startswith(units)}


def _fork_point(repository: Repository, *branches: str) -> str:
    points = (repository.line("merge-base", "--end-of-options", "HEAD", branch) for branch in branches)
    return next(filter(None, points), "")


def _method_of(profile: Mapping[str, Any]) -> Facts:
    method = MethodProfile(**{name: table for name, table in profile.items() if name in _METHOD_TABLES})
    return {name: value for name, value in flatten(method.model_dump()).items() if value is not None}


def _differences(original: Facts, own: Facts) -> Iterator[str]:
    for name in original | own:
        if original.get(name) != own.get(name):
            now = f"= {json.dumps(own[name], ensure_ascii=False)}" if name in own else "is unset"
            yield f"{name} {now}" + (f" (was {json.dumps(original[name])})" if name in original else "")


def _really_differs(repository: Repository, base: str, path: Path) -> bool:
    """A new comment, another layout or another number of threads is no change of method."""
    before = repository.git("show", f"{base}:{repository.names([path])[0]}") or b""
    after = path.read_bytes() if path.is_file() else b""
    if path.suffix != ".toml":
        return path.suffix in SUFFIXES and meaning_of(path.name, before) != meaning_of(path.name, after)
    try:
        old, new = (_method_of(tomllib.loads(text.decode("utf-8-sig"))) for text in (before, after))
    except ValueError:
        return True
    return old != new
