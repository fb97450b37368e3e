"""Changes to a profile that are typed on the command line: `--set KEY=VALUE` and `--weight NAME=NUMBER`."""

import argparse
import math
import tomllib
from collections.abc import Iterable
from typing import Any, NamedTuple

Table = dict[str, Any]


class Setting(NamedTuple):
    typed: str
    table: Table


def set_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a line of TOML to lay over the profile, such as cutter.max_tokens=120; repeatable",
    )


def setting(typed: str) -> Setting:
    """A value that is not TOML is a string, since a shell eats the quotes."""
    key, equals, value = (part.strip() for part in typed.partition("="))
    try:
        table = tomllib.loads(f"{key} = 0")
    except ValueError:
        table = {}
    if not (table and equals and value) or "\n" in key:
        raise argparse.ArgumentTypeError(f"{key!r} is not of the form KEY=VALUE, such as cutter.max_tokens=120")
    try:
        read = tomllib.loads(f"value = {value}")["value"]
    except ValueError:
        if value.startswith(("[", "{")):
            raise argparse.ArgumentTypeError(f"{key}: this is not TOML. Put KEY=VALUE in single quotes.") from None
        read = value
    return Setting(f"{key}={value}", _with_leaf(table, read))


def as_flags(settings: Iterable[Setting]) -> list[str]:
    return [f"--set={one.typed}" for one in settings]


def merged(tables: Iterable[Table]) -> Table:
    """Key by key, and the last wins."""
    total: Table = {}
    for table in tables:
        for key, value in table.items():
            are_tables = isinstance(value, dict) and isinstance(total.get(key), dict)
            total[key] = merged([total[key], value]) if are_tables else value
    return total


def weights(typed: str) -> dict[str, float]:
    """An argparse type for `dense=2`, or `dense=2,lexical=1`."""
    found = {}
    for pair in typed.split(","):
        name, _, number = pair.partition("=")
        try:
            found[name.strip().removeprefix("signals.").removesuffix(".weight")] = weight = float(number)
        except ValueError:
            weight = math.nan
        if not math.isfinite(weight):
            raise argparse.ArgumentTypeError(f"{typed!r} is not of the form NAME=NUMBER, such as dense=1.5")
    return found


def _with_leaf(path: Table, leaf: Any) -> Table:
    return {key: _with_leaf(inner, leaf) if isinstance(inner, dict) else leaf for key, inner in path.items()}
