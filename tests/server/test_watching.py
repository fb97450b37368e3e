"""Logs and metrics say what happened, and never what was said."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.servers import eventually, message
from tests.turnstile import obedient
from tests.wire import metric, refusal, rows_of

KEY = "hush-key"
SECRET = "hush-words"


@pytest.fixture(scope="module")
def watched(start_module_server, tmp_path_factory):
    env = obedient(tmp_path_factory.mktemp("turnstile")) | {"MINUTEBOOK_API_KEYS": KEY, "TZ": "Asia/Tokyo"}
    return start_module_server(env=env)


def lines(server):
    return [json.loads(line) for line in server.log.split("\n")[:-1]]


def line_of(server, request_id):
    """It is written just after the answer is sent."""
    return eventually(lambda: [line for line in lines(server) if line.get("request_id") == request_id])[-1]


def settle(server, marker):
    server.http.get("/info", headers={"X-Request-Id": marker})
    line_of(server, marker)


def test_an_add_is_logged_with_its_id_and_the_time_in_utc(watched, user):
    watched.add(user, ["Hello."], request_id=user)
    line = line_of(watched, user)
    assert line.items() >= {"level": "info", "event": "request", "route": "/add", "status": 200}.items()
    assert line["time"].endswith("Z")
    assert abs(datetime.fromisoformat(line["time"]) - datetime.now(UTC)) < timedelta(hours=1)


def test_a_request_id_cannot_forge_a_line_or_steer_a_terminal(watched, user):
    forged = '\n{"event": "forged"}\x1b[2J\ud800'
    watched.add(user, ["Hello."], request_id=forged)
    assert line_of(watched, forged)["event"] == "request"
    assert "\x1b" not in watched.log


def test_an_internal_error_is_logged_by_its_place_and_not_its_words(watched, user):
    response = watched.try_add(user, [f"CRASH {SECRET}"], request_id=user)
    assert refusal(response) == (500, "internal_error")
    assert line_of(watched, user)["level"] == "error"
    (failure,) = [line for line in lines(watched) if line.get("error") == "RuntimeError"]
    assert "turnstile.py" in failure["stack"][-1]
    assert failure["request_id"] == user
    assert SECRET not in watched.log + response.text


def test_a_database_error_that_quotes_a_row_is_not_repeated_and_writes_nothing(watched, user):
    watched.sql("ALTER TABLE passages ADD CONSTRAINT allergic CHECK (text NOT LIKE 'pollen%%')")
    response = watched.try_add(user, [f"pollen {SECRET}"], request_id=user)
    watched.sql("ALTER TABLE passages DROP CONSTRAINT allergic")
    assert refusal(response) == (500, "internal_error")
    line_of(watched, user)
    assert SECRET not in watched.log + response.text
    assert rows_of(watched, user) == {}
    watched.add(user, [f"pollen {SECRET}"], request_id=user)


def test_neither_logs_nor_metrics_nor_errors_hold_content_users_or_keys(watched, user):
    watched.add(SECRET, [message(SECRET, role=SECRET, timestamp=SECRET)], session_id=SECRET)
    assert watched.search(SECRET, SECRET, options=[SECRET])
    refused = [
        watched.try_search(SECRET, SECRET, top_k=SECRET),
        watched.try_search(SECRET, SECRET, weights={SECRET: 1}),
        watched.http.post("/add", content=f'{{"{SECRET}'),
        watched.http.get(f"/{SECRET}?{SECRET}"),
        watched.http.get("/info", headers={"X-Api-Key": SECRET}),
    ]
    assert [response.status_code for response in refused] == [422, 422, 400, 404, 401]
    watched.post("/delete", {"user_id": SECRET})
    settle(watched, user)

    assert all(line.keys() >= {"time", "level", "event"} for line in lines(watched))
    shown = [watched.log, watched.http.get("/metrics").text, watched.http.get("/info").text]
    assert "hush" not in "".join(shown + [response.text for response in refused])


def test_metrics_count_requests_by_status_and_time_each_stage(watched, user):
    def counts():
        wanted = [("/add", "200"), ("/add", "422"), ("/search", "200"), ("/delete", "401"), ("other", "404")]
        requests = [metric(watched, "minutebook_requests_total", route=at, status=status) for at, status in wanted]
        stages = ("add_queue", "add_index", "add_store", "search_queue", "search_rank")
        return requests + [metric(watched, "minutebook_stage_seconds_count", stage=stage) for stage in stages]

    before = counts()
    watched.add(user, ["Hello."])
    watched.try_add(user, [])
    watched.search(user, "hello")
    watched.http.post("/delete", headers={"X-Api-Key": "wrong"})
    watched.http.get("/nowhere")
    assert counts() == [count + 1 for count in before]
    assert metric(watched, "minutebook_request_seconds_sum", route="/add") > 0
    assert metric(watched, "minutebook_healthy") == 1
