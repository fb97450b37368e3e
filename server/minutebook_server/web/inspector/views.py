"""The views of what a server has: its signals, users, sessions and images."""

import inspect

from minutebook_indexing.data.images import shrink
from minutebook_server.errors import ApiError, Code
from minutebook_server.service.search import titles
from minutebook_server.store import browsing
from minutebook_server.store.archive import load_image
from minutebook_server.store.keys import id_text
from minutebook_server.store.roster import moment_of
from minutebook_server.web.inspector.asking import PAGE_ROWS, Ask, page_of
from minutebook_server.web.inspector.sample import QUESTIONS
from minutebook_server.wire.body import Fields, read_id
from minutebook_server.wire.content import IMAGE_BYTES
from minutebook_server.wire.results import data_url

PREVIEW_BYTES = 1_000_000


def setup(ask: Ask) -> Fields:
    """What each unit that can have a share in a score says of itself, and what the key may do."""
    method = ask.service.method
    places = method.weighted | {f"filters.{name}": f"filters.{name}" for name in method.filters}
    docs = {name: inspect.cleandoc(type(method.units[place]).__doc__ or "") for name, place in places.items()}
    return {
        "descriptions": {name: doc.partition("\n\n")[0] for name, doc in docs.items()},
        "read_only": ask.reach.read_only,
        "user": ask.reach.user,
        "prefix": ask.reach.prefix,
    }


def users(ask: Ask) -> Fields:
    part, start = read_id(ask.fields, "part") if ask.fields.get("part") else "", ask.count("start")
    rows = browsing.list_users(ask.service.reading, part, ask.reach.user, ask.reach.prefix, start, PAGE_ROWS + 1)
    return page_of([{**row, "user_id": id_text(row["user_id"])} for row in rows], start)


def sessions(ask: Ask) -> Fields:
    """With some questions to try, if the user is one of the demo's."""
    user, start = ask.user(), ask.count("start")
    rows = browsing.list_sessions(ask.service.reading, user, start, PAGE_ROWS + 1)
    named = titles(ask.service, user, ids := [id_text(row["session_id"]) for row in rows])
    each = zip(rows, ids, strict=True)
    page = page_of([{**row, "session_id": name, "title": named.get(name, "")} for row, name in each], start)
    return page | {"questions": QUESTIONS.get(ask.fields["user_id"], []) if rows else []}


def revision(ask: Ask) -> Fields:
    """It changes with each Add, erasure, deletion and reindex of the user, and so tells when results are stale."""
    user = ask.user()
    with ask.service.reading.connect() as connection:
        epoch, requests = moment_of(connection, user)
    return {"revision": f"{epoch} {requests}"}


def image(ask: Ask) -> Fields:
    stored = load_image(ask.service.reading, ask.user(), ask.digest("image"))
    if not (shown := stored and shrink(stored, IMAGE_BYTES if ask.fields.get("full") else PREVIEW_BYTES)):
        raise ApiError(404, Code.NOT_FOUND, "this user has no such image")
    return {"url": data_url(shown)}
