"""Where a server is and how to be let in. Hooks import this, so httpx is loaded only to read a URL."""

from __future__ import annotations

import os
from urllib.parse import urlsplit

DEFAULT_URL = "http://127.0.0.1:8000"
AUTH_SCHEMES = ("bearer", "token", "x-api-key")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def variable(name: str) -> str:
    """The environment's MINUTEBOOK_<name>; empty if it is not set."""
    return os.environ.get(f"MINUTEBOOK_{name}", "").strip()


def count_variable(name: str) -> int | None:
    typed = variable(name)
    if typed and (not typed.isdecimal() or int(typed) < 1):
        raise ValueError(f"MINUTEBOOK_{name} is {typed!r}. It must be a whole number of 1 or more.")
    return int(typed) if typed else None


def base_url(typed: str, guess_scheme: bool = False, key_place: str = "MINUTEBOOK_API_KEY") -> str:
    """The server's base URL, also from `localhost:8000/` or a pasted `.../search`."""
    import httpx

    typed = typed.strip()
    try:
        url = httpx.URL(typed if "://" in typed else f"http://{typed}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.userinfo or url.query:
        raise ValueError(f"Give the server's URL without a password or a query. A key goes in {key_place}.")
    if url.scheme not in ("http", "https") or not url.host or "%" in url.host or not 0 < (url.port or 1) < 2**16:
        raise ValueError(f"{typed!r} is not a server's URL. One looks like {DEFAULT_URL}.")
    is_unsure = "://" not in typed and url.host not in _LOOPBACK
    if is_unsure and not guess_scheme:
        raise ValueError(f"Start {typed!r} with https:// or http://, so that no key travels in the clear by accident.")
    if is_unsure and url.port in (None, 443):
        url = url.copy_with(scheme="https")
    base = str(url.copy_with(fragment=None)).rstrip("/")
    head, _, route = base.rpartition("/")
    return head.rstrip("/") if route in ("add", "search", "health") and url.path.strip("/") else base


def is_proxied(url: str) -> bool:
    """Whether the environment's proxy applies. None can reach this machine's loopback."""
    return urlsplit(url).hostname not in _LOOPBACK


def key_header(key: str, scheme: str) -> dict[str, str]:
    """An empty scheme is `bearer`."""
    if (known := scheme.lower() or "bearer") not in AUTH_SCHEMES:
        raise ValueError(f"The authentication scheme is {scheme!r}. It must be one of: {', '.join(AUTH_SCHEMES)}.")
    if not (key.isascii() and key.isprintable()):
        raise ValueError("The key holds a character that cannot go in an HTTP header. Copy it again.")
    if not key:
        return {}
    return {"X-Api-Key": key} if known == "x-api-key" else {"Authorization": f"{known.capitalize()} {key}"}
