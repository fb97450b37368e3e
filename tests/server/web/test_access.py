"""Keys; and, without them, the Host and Origin checks."""

import httpx
import pytest

from minutebook_indexing import ConfigurationError
from minutebook_server.config.settings import load_settings
from minutebook_server.web.access import check_exposure
from tests.servers import message, minutebook
from tests.turnstile import KEYS
from tests.wire import answer, begun, refusal, rows_of

FOREIGN = [
    *({"Host": host} for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80", "")),
    *({"Host": host} for host in ("localhost@example.test", "example.test/localhost", "192.0.2.1", "[2001:db8::1]")),
    *({"Origin": origin} for origin in ("https://example.test", "http://localhost.example.test", "null")),
    *({name: "192.0.2.1"} for name in ("X-Forwarded-For", "Forwarded", "X-Real-Ip")),
]


@pytest.fixture(scope="module")
def stranger(guarded):
    with httpx.Client(base_url=guarded.url, timeout=60) as client:
        yield client


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("Authorization", "Bearer {}"),
        ("Authorization", "Token {}"),
        ("authorization", "bearer  {}"),
        ("X-Api-Key", "{}"),
    ],
)
def test_each_key_works_in_each_form(stranger, key, name, form):
    assert stranger.get("/info", headers={name: form.format(key).encode()}).status_code == 200


def test_a_proxy_s_own_authorization_does_not_hide_a_key(stranger):
    assert stranger.get("/info", headers={"Authorization": "Bearer proxy", "X-Api-Key": KEYS[0]}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {},
        *({"X-Api-Key": key} for key in ("", "first-ke", "first-key2", "FIRST-KEY", "first-key, second/Key=", b"\xff")),
        *({"Authorization": value} for value in ("Bearer", "first-key", "Basic first-key", "Bearer wrong")),
    ],
)
def test_any_other_key_is_401(stranger, headers):
    response = stranger.get("/info?api_key=first-key", headers=headers)
    assert refusal(response) == (401, "unauthorized")
    assert response.headers["www-authenticate"] == "Bearer"
    assert "first-ke" not in response.text


def test_no_spelling_of_a_route_gets_round_the_key(guarded, stranger, user):
    body = {"request_id": "r", "user_id": user, "session_id": "s", "messages": [message("Hello.")]}
    for spelling in ("/{}", "/v1/{}", "/{}/", "/v1/v1/{}", "/health/%2e%2e/{}", "/{}?/health"):
        for name in ("add", "search", "delete"):
            assert stranger.post(spelling.format(name), json=body).status_code == 401
        for name in ("info", "metrics", "unknown"):
            assert stranger.get(spelling.format(name)).status_code == 401
    assert rows_of(guarded, user) == {}


def test_a_missing_key_is_refused_before_the_body_is_read(guarded):
    with begun(guarded, "/add", 1000, key="wrong") as connection:
        assert refusal(answer(connection)) == (401, "unauthorized")


def test_health_the_spec_and_probes_need_no_key_and_show_none(stranger):
    responses = [stranger.get(path) for path in ("/health", "/v1/health", "/docs", "/openapi.json")]
    responses += [stranger.head(path) for path in ("/add", "/search", "/health")]
    assert {response.status_code for response in responses} == {200}
    assert not any(KEYS[0] in response.text for response in responses)


def test_the_spec_says_which_routes_need_a_key(stranger):
    spec = stranger.get("/openapi.json").json()
    assert spec["security"] == [{name: []} for name in spec["components"]["securitySchemes"]]
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            assert (stranger.request(method, path).status_code == 401) == (operation.get("security") != []), path


def test_with_a_key_any_host_is_served(guarded):
    assert {guarded.http.get("/info", headers=headers).status_code for headers in FOREIGN} == {200}


@pytest.mark.parametrize("headers", FOREIGN, ids=str)
def test_without_a_key_neither_a_tunnel_nor_a_web_page_is_served(server, user, headers):
    body = {"request_id": "r", "user_id": user, "session_id": "s", "messages": [message("Hello.")]}
    assert refusal(server.http.post("/add", json=body, headers=headers)) == (403, "forbidden")
    assert refusal(server.http.get("/health", headers=headers)) == (403, "forbidden")
    assert server.search(user, "hello") == []


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:8000", "127.0.0.2", "[::1]:8000"])
def test_without_a_key_this_machine_is_served_and_a_stray_key_ignored(server, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Authorization": "Bearer unused"}
    assert server.http.get("/info", headers=headers).status_code == 200


def test_no_auth_serves_any_program_and_its_own_pages_and_no_other_page(start_server):
    def page(origin):
        return {"Origin": origin, "Host": origin.partition("://")[2]}

    opened = start_server("--no-auth")
    own = ("http://192.0.2.1:8000", "http://[2001:db8::1]", "http://nas:80", "http://nas.local", "https://example.test")
    proxied = {"Origin": "https://example.test", "Sec-Fetch-Site": "same-origin"}
    for headers in (*(it for it in FOREIGN if "Origin" not in it), *map(page, own), proxied):
        assert opened.http.get("/info", headers=headers).status_code == 200, headers

    opened.add("ana", ["The kettle is blue."])
    foreign = [it for it in FOREIGN if "Origin" in it] + [proxied | {"Sec-Fetch-Site": "same-site"}]
    # The last is a site that has pointed its own name at this server.
    foreign += [{"Origin": "http://192.0.2.9", "Host": "192.0.2.1"}, page("http://example.test:8000")]
    for headers in foreign:
        for path in ("/delete", "/mcp?user=ana", "/ui/private/users"):
            assert refusal(opened.http.post(path, json={"user_id": "ana"}, headers=headers)) == (403, "forbidden")
    assert opened.search("ana", "kettle")


def test_without_a_key_the_server_will_not_listen_beyond_loopback(tmp_path):
    result = minutebook("serve", "--host", "0.0.0.0", "--port", 0, "--data-dir", tmp_path / "data")
    assert result.returncode == 1
    assert "MINUTEBOOK_API_KEYS" in result.stderr and len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("exposed", [{"host": "::"}, {"host": "example.test"}, {"profile": "leaderboard"}])
def test_a_key_is_what_allows_exposure(exposed):
    with pytest.raises(ConfigurationError, match="MINUTEBOOK_API_KEYS"):
        check_exposure(load_settings(**exposed))
    check_exposure(load_settings(**exposed, api_keys="key"))
