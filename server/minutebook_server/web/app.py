"""Puts one worker together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from minutebook_indexing.method import Method
from minutebook_server.config.settings import Settings
from minutebook_server.errors import ApiError, Code
from minutebook_server.freeze.identity import VERSION
from minutebook_server.service.state import Service
from minutebook_server.service.watch import Watch
from minutebook_server.web.access import Access
from minutebook_server.web.faults import attach_test_routes
from minutebook_server.web.gate import DOCS_FILES, Gate, error_response
from minutebook_server.web.inspector.routes import attach_inspector
from minutebook_server.web.mcp.route import attach_mcp
from minutebook_server.web.routes import Routes
from minutebook_server.wire.openapi import complete_spec

DESCRIPTION = """A memory server for the Add/Search API of the Agent Memory Leaderboard, and independent of it.

Every route also answers under `/v1/`. The schemas show what the `strict` input policy accepts. The other policies
accept more."""


def create_app(settings: Settings, method: Method, url: str) -> FastAPI:
    """The database at `url` is already migrated."""
    service = Service(settings, method, url)
    watch = Watch(service, url)
    routes = Routes(service, watch)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with watch.running():
            yield
        routes.adds.close()
        routes.searches.close()
        service.disconnect()

    app = FastAPIOffline(
        title="Minutebook",
        version=VERSION,
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        static_url=DOCS_FILES,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        # Variables meant for other services would have FastAPI export exceptions' messages, which can quote a payload.
        telemetry=dict.fromkeys(("auto_configure", "tracing", "metrics", "logs"), False),
    )
    routes.attach(app)
    attach_mcp(app, settings)
    if settings.inspector:
        attach_inspector(app, service, routes.searches)
    app.add_exception_handler(HTTPException, _no_such_route)
    if settings.test_routes:
        attach_test_routes(app, settings)
    app.add_middleware(Gate, Access(settings), method.units)
    complete_spec(app, settings.has_keys, list(method.weights), settings.test_routes)
    return app


async def _no_such_route(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code != 405:
        return error_response(ApiError(404, Code.NOT_FOUND, "there is no such route: see /docs"))
    response = error_response(ApiError(405, Code.METHOD_NOT_ALLOWED, "this route takes another method: see /docs"))
    response.headers.update(error.headers or {})
    return response
