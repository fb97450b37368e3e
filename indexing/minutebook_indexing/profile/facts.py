"""Settings as a flat table of JSON values that is the same in every process, so that it can be hashed and compared."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import SecretStr
from pydantic_core import to_jsonable_python

# These say where a unit runs or how fast, so an operator may change them in the middle of a run.
_OPERATIONAL = {
    *("base_url", "api_key_env", "device", "threads", "parallel", "batch_size", "batch_tokens"),
    *("timeout", "requests_per_minute", "tokens_per_minute", "tokens_an_add", "tokens_a_day"),
}
# A forker's unit may take a secret in its table. It is never written out, and may be replaced.
_SECRET = re.compile(r"key|(.*[-_])?((api|access|secret|private)[-_]?key|token|secret|password|authorization)", re.I)
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|(?<=\S)\?\S*=\S*")

Facts = dict[str, Any]


def flatten(tables: Mapping[str, Any], whole: bool = False) -> Facts:
    """Settings by their dotted names, less secrets and what is operational. A `whole` table is only for hashing."""

    def leaves(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in table.items():
            if isinstance(value, Mapping):
                yield from leaves(value, f"{prefix}{name}.")
            elif whole or not (name in _OPERATIONAL or isinstance(value, SecretStr) or _SECRET.fullmatch(str(name))):
                yield f"{prefix}{name}", _plain(value, whole)

    return dict(leaves(tables, ""))


def _plain(value: Any, whole: bool) -> Any:
    """As JSON that is the same in every process, which a set's order and an object's address are not."""
    if isinstance(value, Mapping):
        return flatten(value, whole)
    if isinstance(value, set | frozenset):
        return sorted((_plain(one, whole) for one in value), key=str)
    if isinstance(value, list | tuple):
        return [_plain(one, whole) for one in value]
    plain = to_jsonable_python(value, bytes_mode="hex", fallback=lambda unknown: type(unknown).__name__)
    return _URL_SECRETS.sub("", plain) if isinstance(plain, str) and "://" in plain and not whole else plain
