"""Where the server is and how to be let in, from arguments or the environment."""

from __future__ import annotations

import os

import httpx

DEFAULT_URL = "http://127.0.0.1:8000"
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def variable(name: str) -> str:
    """The environment's MINUTEBOOK_<name>; empty if it is not set."""
    return os.environ.get(f"MINUTEBOOK_{name}", "").strip()


def count_variable(name: str) -> int | None:
    typed = variable(name)
    if typed and (not typed.isdecimal() or int(typed) < 1):
        raise ValueError(f"MINUTEBOOK_{name} is {typed!r}. It must be a whole number of 1 or more.")
    return int(typed) if typed else None


def base_url(typed: str) -> str:
    """The server's base URL, also from `localhost:8000/` or a pasted `.../search`."""
    typed = typed.strip()
    try:
        url = httpx.URL(typed if "://" in typed else f"http://{typed}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.userinfo or url.query:
        raise ValueError("Give the server's URL without a password or a query. A key goes in MINUTEBOOK_API_KEY.")
    if url.scheme not in ("http", "https") or not url.host or "%" in url.host or not 0 < (url.port or 1) < 2**16:
        raise ValueError(f"{typed!r} is not a server's URL. One looks like {DEFAULT_URL}.")
    if "://" not in typed and url.host not in LOOPBACK:
        raise ValueError(f"Start {typed!r} with https:// or http://, so that no key travels in the clear by accident.")
    head, _, last = url.path.rstrip("/").rpartition("/")
    path = head if last in ("add", "search", "health") else url.path
    return str(url.copy_with(path=path or "/", fragment=None)).rstrip("/")


def key_header(key: str, scheme: str) -> dict[str, str]:
    headers = {
        "bearer": {"Authorization": f"Bearer {key}"},
        "token": {"Authorization": f"Token {key}"},
        "x-api-key": {"X-Api-Key": key},
    }
    if scheme.lower() not in headers:
        raise ValueError(f"The authentication scheme is {scheme!r}. It must be one of: {', '.join(headers)}.")
    if not (key.isascii() and key.isprintable()):
        raise ValueError("The key holds a character that cannot go in an HTTP header. Copy it again.")
    return headers[scheme.lower()] if key else {}
