"""Who may call: whoever has a key or, where there are none, programs on this machine. And how far they reach."""

import hashlib
import hmac
import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.types import Scope

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.config.settings import Settings
from minutebook_server.errors import ApiError, Code

_AUTHORITY = re.compile(r"(?:https?://)?(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:/@]+))(?::\d+)?")
# A proxy may rewrite Host to its upstream's, but it owns up in one of these.
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_PRIVATE_DOMAINS = (".local", ".internal", ".home.arpa")


def check_exposure(settings: Settings) -> None:
    if settings.require_key and not settings.has_keys:
        raise ConfigurationError(f"The profile {settings.profile} needs a key: set MINUTEBOOK_API_KEYS")
    if not (settings.has_keys or settings.no_auth or is_loopback(settings.host)):
        raise ConfigurationError(
            f"Listening on {settings.host!r} would let anyone in: set MINUTEBOOK_API_KEYS, or pass --no-auth to mean it"
        )


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


@dataclass(frozen=True)
class Reach:
    """What a caller may touch. By default, everything."""

    user: str | None = None
    prefix: str = ""
    read_only: bool = False

    @property
    def is_bound(self) -> bool:
        return self.user is not None or bool(self.prefix)

    def covers(self, user_id: str) -> bool:
        return self.user in (None, user_id) and user_id.startswith(self.prefix)

    def require(self, user_id: str) -> None:
        """The answer is the same whether or not that user exists."""
        if not self.covers(user_id):
            raise ApiError(403, Code.FORBIDDEN, "this key does not reach that user_id: use one that it is bound to")

    def require_everyone(self) -> None:
        if self.is_bound:
            raise ApiError(403, Code.FORBIDDEN, "this concerns every user, and the key is bound to some: use another")

    def require_writing(self) -> None:
        if self.read_only:
            raise ApiError(403, Code.FORBIDDEN, "this key is read-only: use another to add, erase or delete")


def reach_of(scope: Scope) -> Reach:
    """Of a request that has passed the gate. One that needed no key has none."""
    reach: Reach = scope["reach"]
    return reach


class Access:
    def __init__(self, settings: Settings) -> None:
        keys = [(key, Reach()) for key in settings.api_keys]
        keys += [(it.key, Reach(it.user, it.prefix or "", it.read_only)) for it in settings.keys.values()]
        # Digests are all one length, so comparing them tells nothing of a key's.
        self._keys = [(hashlib.sha256(key.get_secret_value().encode()).digest(), reach) for key, reach in keys]
        self._no_auth = settings.no_auth

    def check_place(self, headers: Headers) -> None:
        """A key proves enough, since no web page has it."""
        if self._keys:
            return
        if not (self._no_auth or _is_local(headers)):
            reason = "with no key, only this machine is served: set MINUTEBOOK_API_KEYS, or pass --no-auth"
            raise ApiError(403, Code.FORBIDDEN, reason)
        if _is_from_foreign_page(headers):
            reason = (
                "with no key, a web page is served only if it is this server's own, opened by its IP address or "
                "over HTTPS: do that, or set MINUTEBOOK_API_KEYS"
            )
            raise ApiError(403, Code.FORBIDDEN, reason)

    def check_key(self, headers: Headers) -> Reach:
        """Of two valid keys in one request, the one that is listed first counts."""
        if not self._keys:
            return Reach()
        scheme, _, credential = headers.get("authorization", "").partition(" ")
        offered = [headers.get("x-api-key", ""), credential if scheme.lower() in ("bearer", "token") else ""]
        digests = [hashlib.sha256(key.strip(" \t").encode("latin-1")).digest() for key in offered]
        if found := [reach for key, reach in self._keys for digest in digests if hmac.compare_digest(digest, key)]:
            return found[0]
        reason = "send a valid key as Authorization: Bearer KEY, Authorization: Token KEY or X-Api-Key: KEY"
        raise ApiError(401, Code.UNAUTHORIZED, reason)


def _is_local(headers: Headers) -> bool:
    names = [_name_in(headers[name]) for name in ("host", "origin") if name in headers]
    return all(map(is_loopback, names)) and not any(name in headers for name in _PROXY_HEADERS)


def _is_from_foreign_page(headers: Headers) -> bool:
    """A site can point its own name at this server, so that Origin agrees with Host. It cannot do so over HTTPS."""
    if (origin := headers.get("origin")) is None or is_loopback(name := _name_in(origin)):
        return False
    scheme, _, authority = origin.partition("://")
    is_own = authority == headers.get("host")
    if scheme == "https":  # The browser's own word holds where a proxy has rewritten Host.
        return not (is_own or headers.get("sec-fetch-site") == "same-origin")
    return not is_own or _can_be_registered(name)


def _can_be_registered(name: str) -> bool:
    with suppress(ValueError):
        ip_address(name)
        return False
    return not name or ("." in name and not name.endswith(_PRIVATE_DOMAINS))


def _name_in(authority: str) -> str:
    found = _AUTHORITY.fullmatch(authority)
    return found["v6"] or found["name"] if found else ""
