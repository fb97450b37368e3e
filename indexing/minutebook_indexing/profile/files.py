"""Reads a TOML profile, laid over the one that it extends."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from minutebook_indexing.errors import ConfigurationError

DEFAULT_PROFILE = "default"
MAX_DEPTH = 10
_BUILT_IN = Path(str(files("minutebook_configs")))
_KEPT = {".cutter": ("max_tokens", "keep_noise"), ".evidence": ("max_tokens", "images")}

Table = dict[str, Any]


def built_in_profiles() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def read_profile(name: str, folder: Path = Path(), depth: int = 0) -> Table:
    """A profile that names none to extend extends the default. A path in `extends` starts from its own folder."""
    if depth > MAX_DEPTH:
        raise ConfigurationError(f"profile {name!r}: its `extends` go round in a circle")
    path = _BUILT_IN / f"{name}.toml" if name in built_in_profiles() else folder / Path(name).expanduser()
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        choices = ", ".join(built_in_profiles())
        raise ConfigurationError(f"profile {name!r}: {error.strerror}; give a TOML file or one of {choices}") from None
    except ValueError as error:
        raise ConfigurationError(f"profile {name!r} is not TOML in UTF-8: {error}") from None
    base = table.pop("extends", DEFAULT_PROFILE)
    if not isinstance(base, str) or "profile" in table:
        raise ConfigurationError(f'profile {name!r}: name the profile that it builds on as extends = "NAME"')
    return table if name == DEFAULT_PROFILE else overlay(read_profile(base, path.parent, depth + 1), table)


def overlay(base: Table, top: Table, name: str = "") -> Table:
    """Tables merge key by key, except that one which names another unit drops the old unit's own keys."""
    if top.get("use", base.get("use")) != base.get("use"):
        base = {key: value for key, value in base.items() if key in _KEPT.get(name, ("weight", "runs_before"))}
    return base | {
        key: overlay(base[key], value, f"{name}.{key}")
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in top.items()
    }
