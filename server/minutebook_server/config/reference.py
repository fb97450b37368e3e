"""Prints docs/settings.md from the settings, the built-in units and the profiles. `make docs` runs it."""

import inspect
import json
import sys
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from minutebook_indexing.profile.files import DEFAULT_PROFILE, built_in_profiles
from minutebook_indexing.profile.tables import RewriterTable, SignalTable, UnitTable
from minutebook_indexing.profile.units import BUILT_IN, unit_class
from minutebook_server.config.settings import Key, Settings

OPENING = """# Settings

<!-- Written by `make docs`. Edit the docstrings of the settings and units instead. -->

A setting comes from the profile, then a `MINUTEBOOK_*` variable, then a flag. The last one wins.

| where | a setting | a key of a table |
|---|---|---|
| profile | `add_threads = 8` | `signals.dense.weight = 2` |
| variable | `MINUTEBOOK_ADD_THREADS=8` | `MINUTEBOOK_SIGNALS__DENSE__WEIGHT=2` |
| flag | `--set add_threads=8`; a few have their own, such as `--port` | `--set signals.dense.weight=2` |

A profile is a TOML file. It is laid over the one that it names in `extends`, or else over `default`. Tables merge key
by key, except that one with another `use` drops the old unit's keys. An unknown key is an error. The defaults below
are those before any [profile](#profiles). To name a unit of your own, see the [tutorial](tutorial.md)."""

_TABLES: dict[str, type[BaseModel]] = {"signals": SignalTable, "rewriters": RewriterTable}
_UNITS = {"evidence": "Writer"}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def reference() -> str:
    return "\n\n".join(filter(None, _blocks())) + "\n"


def _blocks() -> Iterator[str]:
    fields = Settings.model_fields
    tables = {name: type(field.default) for name, field in fields.items() if isinstance(field.default, BaseModel)}
    yield OPENING
    yield "## Server"
    yield _table({name: field for name, field in fields.items() if name not in {*tables, *BUILT_IN, "keys"}})
    yield f"## Keys\n\n`[keys.NAME]`. {fields['keys'].description} {Key.__doc__}"
    yield _table(Key.model_fields)
    for name, table in tables.items():
        if name not in BUILT_IN:
            yield f"## {name.capitalize()}\n\n`[{name}]`. {fields[name].description}"
            yield _table(table.model_fields)
    for kind, units in BUILT_IN.items():
        yield f"## {kind.capitalize()}\n\n`[{kind if kind in tables else f'{kind}.NAME'}]`. {fields[kind].description}"
        yield _table((tables | _TABLES).get(kind, UnitTable).model_fields)
        for name in units:
            unit = unit_class(kind, name)
            yield f"### {_UNITS.get(kind, kind.capitalize().removesuffix('s'))} `{name}`"
            yield inspect.cleandoc(unit.__doc__ or "")
            yield _table(getattr(unit, "model_fields", {}))
    yield "## Profiles"
    for name in sorted(built_in_profiles(), key=lambda name: name != DEFAULT_PROFILE):
        text = files("minutebook_configs").joinpath(f"{name}.toml").read_text("utf-8-sig")
        yield f"### Profile `{name}`\n\n```toml\n{text.strip()}\n```"


def _table(fields: dict[str, FieldInfo]) -> str:
    rows = [f"| `{name}` | {_default(field)} | {_meaning(field)} |" for name, field in fields.items()]
    return "\n".join(["| key | default | meaning |", "|---|---|---|", *rows]) if rows else ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, "", (), {}) else _code(value)


def _meaning(field: FieldInfo) -> str:
    """Its docstring, and the values that it may take."""
    meaning = " ".join((field.description or "").split())
    if get_origin(field.annotation) is Literal:
        meaning += f" One of {', '.join(map(_code, get_args(field.annotation)))}."
    bounds = [
        f"{word} {limit:,}"
        for key, word in _BOUNDS.items()
        for rule in field.metadata
        if (limit := getattr(rule, key, None)) is not None
    ]
    return meaning.replace("|", r"\|") + (f" {', '.join(bounds).capitalize()}." if bounds else "")


def _code(value: Any) -> str:
    return f"`{json.dumps(to_jsonable_python(value), ensure_ascii=False)}`".replace("|", r"\|")


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
