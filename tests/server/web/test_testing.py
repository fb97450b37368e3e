"""The `testing` profile, over plain HTTP as a test in any language would use it."""

import hashlib
import json
import time
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.profile.files import built_in_profiles, read_profile
from minutebook_server.config.settings import load_settings
from minutebook_server.web import faults as testing
from tests.servers import eventually


@pytest.fixture(scope="module")
def target(start_module_server, tmp_path_factory):
    no_models = {"HF_HOME": str(tmp_path_factory.mktemp("models")), "HF_HUB_OFFLINE": "1"}
    return start_module_server(profile="testing", env={"MINUTEBOOK_API_KEYS": "key"} | no_models)


@pytest.fixture
def script(target, user):
    return lambda fault, **details: target.post("/testing/faults", {"user_id": user, "fault": fault} | details)


@pytest.fixture
def log(target, user):
    return lambda: target.post("/v1/testing/requests", {"user_id": user}).json()["data"]


def test_it_is_strict_and_raw_and_uses_no_model(target, user, log):
    target.add(user, [{"role": "user", "content": "I fired the kiln yesterday.", "timestamp": 1683554160000}])
    assert [item["content"] for item in target.search(user, "kiln")] == ["I fired the kiln yesterday."]
    assert target.post("/search", {"user_id": user, "query": "kiln"}).status_code == 422
    assert [request["status"] for request in log()] == [200, 200, 422]
    assert target.http.get("/info").json()["models"] == []


def test_faults_play_in_order_for_their_user_and_route_only(target, user, script):
    script("status", status=429, retry_after=120, times=2, route="add")
    script("status", status=409, code="request_conflict", route="add")
    script("malformed", route="add")
    target.add(f"{user}-other", ["The kiln is hot."])
    assert target.search(user, "kiln") == []

    first, second, third, fourth = (target.try_add(user, ["The kiln is hot."]) for _ in range(4))
    assert [each.status_code for each in (first, second, third, fourth)] == [429, 429, 409, 200]
    assert (first.headers["Retry-After"], third.json()["detail"]["code"]) == ("120", "request_conflict")
    with pytest.raises(ValueError):
        fourth.json()
    assert target.search(user, "kiln") == []
    target.add(user, ["The kiln is hot."])


def test_a_lost_response_was_committed_and_its_retry_stores_nothing(target, user, script, log):
    script("lose_response")
    with pytest.raises(httpx.RemoteProtocolError, match="without sending a response"):
        target.try_add(user, ["The kiln is hot."], request_id="r")
    assert len(target.search(user, "kiln")) == 1
    sent = target.try_add(user, ["The kiln is hot."], request_id="r").request
    assert len(target.search(user, "kiln")) == 1

    lost, _, retried, _ = log()
    assert (lost["fault"], lost["status"], retried["fault"], retried["status"]) == ("lose_response", None, None, 200)
    assert lost["request_id"] == retried["request_id"] == retried["body"]["request_id"] == "r"
    assert lost["body_sha256"] == retried["body_sha256"] == hashlib.sha256(sent.content).hexdigest()
    assert lost["received_at"] < retried["received_at"]
    assert "ERROR" not in target.log.upper()


def test_a_delayed_add_is_served_even_if_its_client_has_left(target, user, script, log):
    script("delay", seconds=0.5)
    body = {"request_id": "r", "user_id": user, "session_id": "s", "messages": [{"role": "user", "content": "kiln"}]}
    with closing(HTTPConnection(target.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/add", json.dumps(body), {"X-Api-Key": "key"})
        eventually(log)
    eventually(lambda: log()[0]["status"])
    assert time.time() - log()[0]["received_at"] >= 0.5
    assert len(target.search(user, "kiln")) == 1


def test_reset_forgets_faults_and_requests_but_not_memories(target, user, script, log):
    target.add(user, ["The kiln is hot."])
    script("malformed")
    target.post("/testing/reset", {"user_id": user})
    assert log() == []
    assert len(target.search(user, "kiln")) == 1


@pytest.mark.parametrize(
    ("fault", "details", "named"),
    [
        ("explode", {}, "fault"),
        ("status", {}, "status"),
        ("status", {"status": 99}, "status"),
        ("status", {"status": 204}, "status"),
        ("delay", {"seconds": 1e6}, "seconds"),
        ("delay", {}, "seconds"),
        ("malformed", {"retry_after": 1}, "retry_after"),
        ("malformed", {"times": 0}, "times"),
        ("malformed", {"tiems": 2}, "tiems"),
    ],
)
def test_a_bad_script_is_refused_by_name(script, fault, details, named):
    response = script(fault, **details)
    assert response.status_code == 422
    assert named in response.json()["detail"]["reason"]


def test_without_the_key_nothing_is_scripted_played_or_read(target, user, script, log):
    script("status", status=500)
    for path in ("/testing/faults", "/testing/requests", "/testing/reset", "/search"):
        assert target.http.post(path, json={"user_id": user}, headers={"X-Api-Key": "wrong"}).status_code == 401
    assert log() == []
    assert target.try_search(user, "kiln").status_code == 500


def test_odd_bodies_get_their_usual_answers(target, user, log):
    assert target.http.post("/add", content=b"not JSON").status_code == 400
    assert target.post("/add", {"user_id": 7}).status_code == 422
    target.add(user, ["kiln \ud83d"], request_id="\ud83d")
    target.try_search(user, " " * testing.LARGEST_KEPT_BODY)
    small, large = log()
    assert (small["request_id"], large["body"]) == ("\ud83d", None)


def test_what_is_kept_is_bounded():
    script, body = testing.Script(), bytes(testing.LARGEST_KEPT_BODY)
    for number in range(200):
        script.record(testing.Logged(str(number), "add", None, body, "", 0, None))
    assert testing.KEPT_BYTES - 2 * len(body) < sum(len(kept.body) for kept in script.log) <= testing.KEPT_BYTES
    for number in range(testing.KEPT_REQUESTS + 1):
        script.record(testing.Logged("ana", "add", None, b"", "", number, None))
    assert (len(script.log), script.log[0].received_at) == (testing.KEPT_REQUESTS, 1)


def test_no_other_profile_has_the_routes(server, user, monkeypatch):
    assert [name for name in built_in_profiles() if read_profile(name).get("test_routes")] == ["testing"]
    for path in ("faults", "requests", "reset"):
        assert server.post(f"/testing/{path}", {"user_id": user}).status_code == 404
    monkeypatch.setenv("MINUTEBOOK_TEST_ROUTES", "true")
    with pytest.raises(ConfigurationError, match="only a profile"):
        load_settings()


def test_it_refuses_workers_that_would_not_share_a_script():
    with pytest.raises(ConfigurationError, match="one worker"):
        load_settings(profile="testing", workers=2)
