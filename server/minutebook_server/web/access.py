"""Who may call: whoever has a key or, where there are none, programs on this machine."""

import hashlib
import hmac
import re
from contextlib import suppress
from ipaddress import ip_address

from starlette.datastructures import Headers

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.config.settings import Settings
from minutebook_server.errors import ApiError, Code

_AUTHORITY = re.compile(r"(?:https?://)?(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:/@]+))(?::\d+)?")
# A proxy may rewrite Host to its upstream's, but it owns up in one of these.
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def check_exposure(settings: Settings) -> None:
    if settings.require_key and not settings.api_keys:
        raise ConfigurationError(f"The profile {settings.profile} needs a key: set MINUTEBOOK_API_KEYS")
    if not (settings.api_keys or settings.no_auth or is_loopback(settings.host)):
        raise ConfigurationError(
            f"Listening on {settings.host!r} would let anyone in: set MINUTEBOOK_API_KEYS, or pass --no-auth to mean it"
        )


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


class Access:
    def __init__(self, settings: Settings) -> None:
        # Digests are all one length, so comparing them tells nothing of a key's.
        self._keys = [hashlib.sha256(key.get_secret_value().encode()).digest() for key in settings.api_keys]
        self._local_only = not (settings.api_keys or settings.no_auth)

    def check(self, headers: Headers, needs_key: bool) -> None:
        if self._local_only and not _is_local(headers):
            reason = "with no key, only this machine is served: set MINUTEBOOK_API_KEYS, or pass --no-auth"
            raise ApiError(403, Code.FORBIDDEN, reason)
        if self._keys and needs_key and not self._has_key(headers):
            reason = "send a valid key as Authorization: Bearer KEY, Authorization: Token KEY or X-Api-Key: KEY"
            raise ApiError(401, Code.UNAUTHORIZED, reason)

    def _has_key(self, headers: Headers) -> bool:
        scheme, _, credential = headers.get("authorization", "").partition(" ")
        offered = [headers.get("x-api-key", ""), credential if scheme.lower() in ("bearer", "token") else ""]
        digests = [hashlib.sha256(key.strip(" \t").encode("latin-1")).digest() for key in offered]
        return sum(hmac.compare_digest(digest, key) for digest in digests for key in self._keys) > 0


def _is_local(headers: Headers) -> bool:
    sent = dict(headers)
    for name in ("host", "origin"):
        if name in sent and not ((at := _AUTHORITY.fullmatch(sent[name])) and is_loopback(at["v6"] or at["name"])):
            return False
    return sent.keys().isdisjoint(_PROXY_HEADERS)
