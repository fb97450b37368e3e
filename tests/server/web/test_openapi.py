"""The spec is true: its examples work, its schemas describe the answers, and nothing made from it gets a 500."""

import re

import httpx
import jsonschema_rs
import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from tests.pictures import landscape, parts, saved
from tests.servers import message

POSTS = ["/add", "/search", "/delete"]
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def spec(server):
    return server.http.get("/openapi.json").json()


def example(spec, name):
    return spec["components"]["schemas"][name]["examples"][0]


def assert_described(spec, response):
    """With every object closed, so that a field which the spec leaves out fails too."""
    operation = spec["paths"][response.url.path][response.request.method.lower()]
    schema = operation["responses"][str(response.status_code)]["content"]["application/json"]["schema"]
    closed = {name: it | {"additionalProperties": False} for name, it in spec["components"]["schemas"].items()}
    jsonschema_rs.validate(schema | {"components": {"schemas": closed}}, response.json())


def test_the_docs_page_shows_the_spec(server, spec):
    assert "/openapi.json" in server.http.get("/docs").text
    assert set(spec["paths"]) >= {*POSTS, "/health", "/info"}
    schemathesis.openapi.from_dict(spec).validate()


def test_every_example_fits_its_schema(spec):
    for schema in spec["components"]["schemas"].values():
        for value in schema.get("examples", []):
            jsonschema_rs.validate(schema | {"components": spec["components"]}, value)


def test_the_examples_work_in_order_and_get_the_answers_shown(server, spec, user):
    own = {"user_id": user}
    assert server.post("/add", example(spec, "Add") | own).json() == example(spec, "Added") | own
    (item,) = server.post("/search", example(spec, "Search") | own).json()["data"]
    (shown,) = example(spec, "Found")["data"]
    assert item | {"id": "", "score": 0} == shown | {"id": "", "score": 0}
    assert server.post("/add", example(spec, "Add") | {"messages": None}).json() == example(spec, "Error")
    assert server.post("/delete", example(spec, "Delete") | own).json()["deleted"]["messages"] == 1


def test_every_kind_of_answer_is_described_in_full(server, spec, user):
    said = [message("Hello.", "system", 0), message(parts("Look."))]
    responses = [
        server.try_add(user, said, request_id="r"),
        server.try_add(user, ["Other."], request_id="r"),
        server.try_search(user, parts("hello\0"), explain=True),
        server.try_search(user, ""),
        server.http.post("/search"),
        server.post("/delete", {"user_id": user}),
        server.http.get("/health"),
        server.http.get("/info"),
        server.http.get("/info", headers={"Host": "example.test"}),
    ]
    assert [response.status_code for response in responses] == [200, 409, 200, 422, 400, 200, 200, 200, 403]
    for response in responses:
        assert_described(spec, response)


@pytest.mark.parametrize("mode", GenerationMode)
@pytest.mark.parametrize("path", POSTS)
def test_schemathesis_finds_no_500_and_no_undescribed_answer(server, spec, user, path, mode):
    server.add(user, [message("The kettle is blue.", timestamp=0), "Is it?"])
    operation = schemathesis.openapi.from_dict(spec)[path]["POST"]

    @settings(max_examples=5 if path == "/delete" else 15)
    @given(operation.as_strategy(generation_mode=mode))
    def check(case):
        if isinstance(case.body, dict) and case.body.get("user_id") and isinstance(case.body["user_id"], str):
            case.body["user_id"] = user
        case.call_and_validate(base_url=server.url, checks=CHECKS, timeout=120)

    check()


_ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | st.just("image_url"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["type", "text", "image_url", "url"]), inner),
    max_leaves=5,
)


def test_any_value_in_any_field_is_stored_or_refused_and_never_a_500(server, spec, user):
    said = st.fixed_dictionaries({}, optional=dict.fromkeys(["role", "content", "timestamp"], _ANYTHING))
    fields = ["query", "options", "top_k", "max_tokens", "explain", "weights"]

    @settings(max_examples=30)
    @given(st.lists(said | _ANYTHING, max_size=3), st.sampled_from(fields), _ANYTHING)
    def check(messages, field, value):
        search = {"user_id": user, "query": "hello", "top_k": 5, field: value}
        for response in (server.try_add(user, messages), server.post("/search", search)):
            assert response.status_code in (200, 422)
            assert_described(spec, response)

    check()


def test_the_docs_page_needs_no_other_host_and_no_key(guarded):
    page = httpx.get(f"{guarded.url}/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert "//" not in "".join(links)
    assert [httpx.get(guarded.url + link).status_code for link in links] == [200] * 3


@pytest.fixture(scope="module")
def strict(start_module_server):
    return start_module_server(profile="testing")


def test_the_spec_has_plain_names_and_all_that_a_test_can_script(strict, user):
    spec = strict.http.get("/openapi.json").json()
    operations = [operation for path in spec["paths"].values() for operation in path.values()]
    names = ["search", "add", "delete", "sessions", "messages", "erase", "health", "info"]
    names += ["script_fault", "list_requests", "reset"]
    assert [operation["operationId"] for operation in operations] == names
    assert all("500" in operation["responses"] for operation in operations)
    assert "scripted_fault" in spec["components"]["schemas"]["Code"]["enum"]
    for code in (None, "quota"):
        own = {"user_id": user}
        assert_described(spec, strict.post("/testing/faults", own | {"fault": "status", "status": 500, "code": code}))
        assert_described(spec, strict.try_search(user, "hello"))
    assert_described(spec, strict.post("/testing/requests", own))
    assert strict.post("/testing/reset", own | {"route": "add"}).status_code == 422
    assert_described(spec, strict.post("/testing/reset", own))


def _said(**changes):
    return "/add", {"request_id": str(changes), "session_id": "s", "messages": [message("Hello.") | changes]}


def _asked(**changes):
    return "/search", {"query": "hello", "top_k": 5} | changes


@pytest.mark.parametrize(
    ("path", "body"),
    [
        *(_said(content=it) for it in (" \n", "\u3000\x1c", "\ufeff", parts(" "), parts(" ", "Hi"), [], None)),
        _said(content=parts(" ", saved(landscape(1)))),
        _said(content=[{"type": "image_url", "image_url": {"url": "https://example.test/a.png"}}]),
        _said(content=[{"type": "text", "text": "Hi", "cache": True}]),
        *(_said(timestamp=it) for it in (None, 10**9 - 1, 10**9, 4 * 10**9, 4 * 10**9 + 1, 0.5, "0", 10**15)),
        *(_said(role="system"), _said(name="Ana")),
        *(_asked(query=" "), _asked(top_k=None), _asked(filters={}), _asked(explain=None), _asked(options=None)),
        *(_asked(weights={name: 1}) for name in ("lexical", "dense")),
        ("/delete", {"id": "x"}),
        *(("/testing/faults", {"fault": "status", "status": it}) for it in (None, 204, 503)),
        *(("/testing/faults", {"fault": it, "seconds": 0}) for it in ("delay", "malformed")),
    ],
)
def test_the_spec_accepts_what_the_strict_policy_does(strict, user, path, body):
    spec, body = strict.http.get("/openapi.json").json(), body | {"user_id": user}
    schema = spec["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]
    valid = jsonschema_rs.is_valid(schema | {"components": spec["components"]}, body)
    assert strict.post(path, body).status_code == (200 if valid else 422)
