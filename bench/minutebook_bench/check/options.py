"""Flags that `check` and `bench load` read alike."""

import argparse
import re

_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def duration(typed: str) -> float:
    """An argparse type: seconds, from `90`, `90s`, `20m` or `1.5h`."""
    match = re.fullmatch(r"\s*(\d{1,6}(?:\.\d+)?)\s*(s|m|min|h|)\s*", typed.lower())
    if not match or not float(match[1]):
        raise argparse.ArgumentTypeError(f"{typed!r} is not a time such as 90s, 20m or 2h")
    return float(match[1]) * _UNITS[match[2]]
