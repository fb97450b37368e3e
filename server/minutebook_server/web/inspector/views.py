"""The views of what a server has: its signals, users, sessions and images."""

import inspect

from minutebook_indexing.data.images import shrink
from minutebook_server.errors import ApiError, Code
from minutebook_server.service.state import Service
from minutebook_server.store import browsing
from minutebook_server.store.erasing import moment_of
from minutebook_server.store.images import load_image
from minutebook_server.store.keys import id_text
from minutebook_server.web.access import Reach
from minutebook_server.web.inspector.fields import PAGE_ROWS, page_of, read_count, read_fields, read_hex, read_user
from minutebook_server.web.inspector.sample import QUESTIONS
from minutebook_server.wire.body import Fields, read_id
from minutebook_server.wire.content import IMAGE_BYTES
from minutebook_server.wire.results import data_url

PREVIEW_BYTES = 1_000_000


def setup(service: Service, reach: Reach, body: bytes) -> Fields:
    """What each unit that can have a share in a score says of itself, and what the key may do."""
    method = service.method
    places = method.weighted | {f"filters.{name}": f"filters.{name}" for name in method.filters}
    docs = {name: inspect.cleandoc(type(method.units[place]).__doc__ or "") for name, place in places.items()}
    return {
        "descriptions": {name: doc.partition("\n\n")[0] for name, doc in docs.items()},
        "read_only": reach.read_only,
        "user": reach.user,
        "prefix": reach.prefix,
    }


def users(service: Service, reach: Reach, body: bytes) -> Fields:
    fields = read_fields(body)
    part, start = read_id(fields, "part") if fields.get("part") else "", read_count(fields, "start")
    rows = browsing.list_users(service.reading, part, reach.user, reach.prefix, start, PAGE_ROWS + 1)
    return page_of([{**row, "user_id": id_text(row["user_id"])} for row in rows], start)


def sessions(service: Service, reach: Reach, body: bytes) -> Fields:
    """With some questions to try, if the user is one of the demo's."""
    fields = read_fields(body)
    user, start = read_user(fields, reach), read_count(fields, "start")
    rows = browsing.list_sessions(service.reading, user, start, PAGE_ROWS + 1)
    page = page_of([{**row, "session_id": id_text(row["session_id"])} for row in rows], start)
    return page | {"questions": QUESTIONS.get(fields["user_id"], []) if rows else []}


def revision(service: Service, reach: Reach, body: bytes) -> Fields:
    """It changes with each Add, erasure, deletion and reindex of the user, and so tells when results are stale."""
    user = read_user(read_fields(body), reach)
    with service.reading.connect() as connection:
        epoch, requests = moment_of(connection, user)
    return {"revision": f"{epoch} {requests}"}


def image(service: Service, reach: Reach, body: bytes) -> Fields:
    fields = read_fields(body)
    stored = load_image(service.reading, read_user(fields, reach), read_hex(fields, "image"))
    if not (shown := stored and shrink(stored, IMAGE_BYTES if fields.get("full") else PREVIEW_BYTES)):
        raise ApiError(404, Code.NOT_FOUND, "this user has no such image")
    return {"url": data_url(shown)}
