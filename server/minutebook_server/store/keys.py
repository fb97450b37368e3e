"""Ids are opaque: stored as their exact bytes, and keyed by a digest that fits any index."""

import hashlib
from uuid import UUID


def id_bytes(identifier: str) -> bytes:
    return identifier.encode(errors="surrogatepass")


def id_text(stored: bytes) -> str:
    return stored.decode(errors="surrogatepass")


def key_of(identifier: str) -> UUID:
    return UUID(bytes=hashlib.sha256(id_bytes(identifier)).digest()[:16])
