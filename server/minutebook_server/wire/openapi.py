"""Puts the contract into the OpenAPI spec. Routes read their own bodies, so FastAPI cannot work it out."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from minutebook_server.wire import contract

_REFERENCE = "#/components/schemas/{model}"
_SCHEMAS = "x-schemas"
"""Carries a request's schemas from its route to the components."""
_ERRORS = {
    400: "The body is not JSON, or is cut off.",
    401: "The key is missing or wrong.",
    403: "The key is read-only or bound to other users; or the server has none, and the caller is on another machine.",
    408: "The body stopped arriving. Send it again.",
    409: "This `request_id` is stored with another body. Retrying will not help.",
    413: "The body is over the server's limit on bytes, values or parts.",
    422: "A field breaks the contract.",
    429: "The queue is full, or a model's provider limits the rate. Retry after `Retry-After` seconds.",
    500: "A fault in the server. Its log has the stack.",
    503: "The database or a model is away, or under `tolerant` the body is cut off. Retry after `Retry-After` seconds.",
}
BODY_ERRORS = (400, 401, 403, 408, 413, 422, 429, 503)


def documented(takes: type[BaseModel] | None, gives: type[BaseModel], *errors: int) -> dict[str, Any]:
    """The keyword arguments for a route."""
    errors = (*errors, 500)
    responses = {status: {"model": contract.Error, "description": _ERRORS[status]} for status in sorted(errors)}
    extra: dict[str, Any] = {}
    if takes is not None:
        _, schemas = models_json_schema([(takes, "validation")], ref_template=_REFERENCE)
        extra[_SCHEMAS] = schemas["$defs"]
        schema = {"$ref": _REFERENCE.format(model=takes.__name__)}
        extra["requestBody"] = {"required": True, "content": {"application/json": {"schema": schema}}}
    if 401 not in errors:
        extra["security"] = []
    return {"response_model": gives, "responses": responses, "openapi_extra": extra}


def complete_spec(app: FastAPI, keyed: bool, signals: Sequence[str], scripted: bool) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema:
            return app.openapi_schema
        spec = generate()
        schemas = spec["components"]["schemas"]
        for operations in spec["paths"].values():
            for operation in operations.values():
                schemas |= operation.pop(_SCHEMAS, {})
        schemas["Search"]["properties"]["weights"]["anyOf"][0]["propertyNames"] = {"enum": list(signals)}
        if scripted:  # a test may ask for any status, with any code
            code = schemas["Detail"]["properties"]["code"]
            schemas["Detail"]["properties"]["code"] = {"anyOf": [code, {"type": "string"}]}
            for path in ("/add", "/search"):
                responses = spec["paths"][path]["post"]["responses"]
                responses["default"] = responses["500"] | {"description": "A status that a test scripted."}
        if keyed:
            spec["components"]["securitySchemes"] = {
                "bearer": {"type": "http", "scheme": "bearer"},
                "header": {"type": "apiKey", "in": "header", "name": "X-Api-Key"},
            }
            spec["security"] = [{"bearer": []}, {"header": []}]
        return spec

    app.openapi = openapi  # type: ignore[method-assign]
