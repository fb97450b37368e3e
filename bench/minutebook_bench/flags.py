"""Flags that several commands read alike."""

import argparse
import os
import re
from collections.abc import Iterable
from pathlib import Path

from minutebook_bench.errors import BenchError
from minutebook_common.settings import AUTH_SCHEMES, variable

_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def key_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that every command takes. Each adds its own `url`, since some can do without one."""
    parser.add_argument("--key", help="the server's key (default: $MINUTEBOOK_API_KEY)")
    parser.add_argument(
        "--auth", type=str.lower, choices=AUTH_SCHEMES, default="bearer", help="how to send it (default: bearer)"
    )


def key_from(args: argparse.Namespace) -> str:
    return args.key or variable("API_KEY")


def positive(typed: str) -> int:
    """An argparse type for counts."""
    if not typed.strip().isdecimal() or int(typed) < 1:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number of 1 or more")
    return int(typed)


def duration(typed: str) -> float:
    """An argparse type: seconds, from `90`, `90s`, `20m` or `1.5h`."""
    match = re.fullmatch(r"\s*(\d{1,6}(?:\.\d+)?)\s*(s|m|min|h|)\s*", typed.lower())
    if not match or not float(match[1]):
        raise argparse.ArgumentTypeError(f"{typed!r} is not a time such as 90s, 20m or 2h")
    return float(match[1]) * _UNITS[match[2]]


def budget(typed: str) -> int:
    """An argparse type for a number of tokens."""
    found = re.fullmatch(r"([1-9]\d{0,8})(k?)", typed.strip().lower())
    if not found:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a number of tokens such as 500, 4000 or 4k")
    return int(found[1]) * (1000 if found[2] else 1)


def budgets(typed: str) -> list[int]:
    return sorted({budget(part) for part in typed.replace(",", " ").split() or [typed]})


def require_writable(*outputs: Path | None, inputs: Iterable[str] = ()) -> None:
    """Learn before a long run that its results can be saved, and not over its data or each other."""
    taken = {Path(typed).expanduser().resolve() for typed in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise BenchError(f"{path} is named twice, and would be overwritten. Choose another name for the output.")
        taken.add(path.resolve())
        if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise BenchError(f"{path} cannot be written. Name a file in a folder that exists.")
