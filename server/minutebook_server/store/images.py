"""Reads stored images back."""

from collections.abc import Sequence
from uuid import UUID

from minutebook_indexing.data.messages import Image
from minutebook_server.store.database import Database

_SIZES = "SELECT digest, octet_length(data) FROM images WHERE user_key = %(user)s AND digest = ANY(%(digests)s)"
_IMAGE = "SELECT data, media_type FROM images WHERE user_key = %(user)s AND digest = %(digest)s"


def image_sizes(database: Database, user: UUID, digests: Sequence[bytes]) -> dict[bytes, int]:
    with database.connect() as connection:
        rows = connection.exec_driver_sql(_SIZES, {"user": user, "digests": list(digests)})
        return {digest: size for digest, size in rows}  # noqa: C416


def load_image(database: Database, user: UUID, digest: bytes) -> Image | None:
    with database.connect() as connection:
        row = connection.exec_driver_sql(_IMAGE, {"user": user, "digest": digest}).first()
    return None if row is None else Image(*row)
