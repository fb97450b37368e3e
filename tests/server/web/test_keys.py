"""Keys that are bound to a user or a prefix, or are read-only."""

import httpx
import pytest

from minutebook_indexing import ConfigurationError
from minutebook_server.config.settings import load_settings
from minutebook_server.web.gate import OPEN_PATHS
from minutebook_server.web.inspector.routes import VIEWS
from tests.servers import message
from tests.wire import refusal, stored

KEYS = {
    "MINUTEBOOK_API_KEYS": "old-key",
    "MINUTEBOOK_KEYS__ANA__KEY": "ana-key",
    "MINUTEBOOK_KEYS__ANA__USER": "team/ana",
    "MINUTEBOOK_KEYS__TEAM__KEY": "team-key",
    "MINUTEBOOK_KEYS__TEAM__PREFIX": "team/",
    "MINUTEBOOK_KEYS__READER__KEY": "reader-key",
    "MINUTEBOOK_KEYS__READER__ALL_USERS": "true",
    "MINUTEBOOK_KEYS__READER__READ_ONLY": "true",
}
USERS = ["team/ana", "team/anatole", "team", "Team/ana", "other/team/ana"]
REACH = {"ana-key": USERS[:1], "team-key": USERS[:2], "reader-key": USERS, "old-key": USERS}
READING = {"/search": {"query": "kettle", "top_k": 5}, "/sessions": {}, "/messages": {}, "/testing/requests": {}}
WRITING = {
    "/testing/faults": {"fault": "delay", "seconds": 0},
    "/testing/reset": {},
    "/erase": {"session_id": "session"},
    "/delete": {},
    "/add": {"request_id": "r", "session_id": "session", "messages": [message("The kettle is blue.")]},
}


@pytest.fixture(scope="module")
def keyed(start_module_server):
    server = start_module_server(profile="testing", env=KEYS | {"MINUTEBOOK_INSPECTOR": "true"})
    for user in USERS:
        server.add(user, **WRITING["/add"])
    return server


def post(keyed, key, path, body):
    return keyed.http.post(path, json=body, headers={"X-Api-Key": key})


def test_no_route_is_left_out_here(keyed):
    assert set(keyed.http.get("/openapi.json").json()["paths"]) - OPEN_PATHS == {*READING, *WRITING, "/info"}


@pytest.mark.parametrize("key", REACH)
def test_a_key_reaches_its_users_and_no_others(keyed, key):
    for path, fields in (READING | WRITING).items():
        for user in USERS:
            before, response = stored(keyed, user), post(keyed, key, f"/v1{path}/", {"user_id": user} | fields)
            if user in REACH[key] and (path in READING or key != "reader-key"):
                assert response.status_code == 200, (path, user)
            else:
                assert (refusal(response), stored(keyed, user)) == ((403, "forbidden"), before), (path, user)


@pytest.mark.parametrize("view", [view.__name__ for view in VIEWS if view.__name__ not in ("setup", "users")])
def test_nor_does_it_in_the_inspector(keyed, view):
    fields = READING["/search"] if view == "search" else {}
    assert refusal(post(keyed, "team-key", f"/ui/private/{view}", {"user_id": "team"} | fields)) == (403, "forbidden")


@pytest.mark.parametrize("key", REACH)
def test_the_inspector_lists_only_its_users(keyed, key):
    listed = post(keyed, key, "/ui/private/users", {}).text + post(keyed, key, "/ui/private/setup", {}).text
    assert [user for user in USERS if f'"{user}"' in listed] == REACH[key]


def test_what_concerns_everyone_is_for_a_key_that_reaches_everyone(keyed):
    statuses = [keyed.http.get("/metrics", headers={"X-Api-Key": key}).status_code for key in REACH]
    assert statuses == [403, 403, 200, 200]
    everyones = {"user_id": "team/ana", "fault": "malformed", "any_user": True}
    assert refusal(post(keyed, "team-key", "/testing/faults", everyones)) == (403, "forbidden")


def test_a_refused_request_uses_up_no_fault_and_shows_in_no_log(keyed, user):
    keyed.post("/testing/faults", {"user_id": user, "fault": "malformed"})
    assert post(keyed, "ana-key", "/search", {"user_id": user} | READING["/search"]).status_code == 403
    assert post(keyed, "reader-key", "/add", {"user_id": user} | WRITING["/add"]).status_code == 403
    seen = keyed.post("/testing/requests", {"user_id": user}).json()
    assert (seen["data"], len(seen["unplayed"])) == ([], 1)


def test_no_key_is_shown_and_none_is_not_enough(keyed):
    assert httpx.get(f"{keyed.url}/info").status_code == 401
    assert "-key" not in keyed.http.get("/info").text + keyed.log


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"KEY": "s3cret"}, "exactly one"),
        ({"KEY": "s3cret", "PREFIX": ""}, "prefix"),
        ({"KEY": "s3cret", "USER": "ana", "ALL_USERS": "true"}, "exactly one"),
        ({"KEY": "s3cret", "USER": "ana", "READONLY": "true"}, "readonly"),
        ({"KEY": "s3cret", "USER": "ana "}, "keys.ana.user: .* blank space"),
        ({"KEY": "s3cret", "USER": "\nana"}, "blank space"),
        ({"KEY": "s3cret", "USER": " ", "PREFIX": "a"}, "blank space"),
        ({"KEY": "s3cret", "PREFIX": "ana\u00a0\r"}, "keys.ana.prefix: .* blank space"),
        ({"USER": "ana"}, "key"),
        ({"KEY": "old-s3cret", "USER": "ana"}, "another key"),
    ],
)
def test_a_key_whose_reach_is_in_doubt_stops_the_start(monkeypatch, table, cause):
    monkeypatch.setenv("MINUTEBOOK_API_KEYS", "old-s3cret")
    for name, value in table.items():
        monkeypatch.setenv(f"MINUTEBOOK_KEYS__ANA__{name}", value)
    with pytest.raises(ConfigurationError, match=cause) as refused:
        load_settings()
    assert "s3cret" not in str(refused.value)


def test_a_line_end_is_no_part_of_a_binding_and_a_profile_binds_exactly(monkeypatch, tmp_path):
    (profile := tmp_path / "keys.toml").write_text('keys.bo = {key = "bos", user = "bo "}')
    for name, value in {"KEY": "anas\r", "USER": "Ana Lee\r\n", "PREFIX": "\r"}.items():
        monkeypatch.setenv(f"MINUTEBOOK_KEYS__ANA__{name}", value)
    keys = load_settings(profile=str(profile)).keys
    assert (keys["ana"].user, keys["bo"].user) == ("Ana Lee", "bo ")
