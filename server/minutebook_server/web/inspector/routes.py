"""Serves the inspector. Its data waits in the Search queue, like any other read."""

from collections.abc import Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response

from minutebook_server.service.state import Service
from minutebook_server.web.access import reach_of
from minutebook_server.web.admission import Lane, Queue, lane_of
from minutebook_server.web.gate import json_response
from minutebook_server.web.inspector import results, transcripts, views
from minutebook_server.web.inspector.asking import Ask
from minutebook_server.web.inspector.files import FILES, MEDIA_TYPES
from minutebook_server.wire.body import Fields
from minutebook_server.wire.results import encode

View = Callable[[Ask], Fields]
VIEWS: tuple[View, ...] = (
    views.setup,
    views.users,
    views.sessions,
    views.revision,
    views.image,
    results.search,
    transcripts.messages,
    transcripts.named,
    transcripts.more,
)

HEADERS = {
    # With Trusted Types and no policy, the browser refuses to make markup of any string.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "private, no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def attach_inspector(app: FastAPI, service: Service, searches: Queue) -> None:
    def serve_file(route: str, path: Path) -> None:
        content = path.read_bytes()

        @app.get(route, include_in_schema=False)
        async def file() -> Response:
            return Response(content, headers=HEADERS, media_type=MEDIA_TYPES[path.suffix])

    def serve_view(view: View) -> None:
        @app.post(f"/ui/private/{view.__name__}", include_in_schema=False)
        async def data(request: Request) -> Response:
            async with searches.admit(request) as place:
                ask = Ask(service, reach_of(request.scope), place.body)
                lane = Lane.IMAGES if view is views.image else lane_of(ask.body)
                return json_response(await searches.run(lane, lambda: encode(view(ask))), headers=HEADERS)

    for route, path in FILES.items():
        serve_file(route, path)
    for view in VIEWS:
        serve_view(view)
