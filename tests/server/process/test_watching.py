"""Logs and metrics say what happened, and never what was said."""

import json
from datetime import UTC, datetime, timedelta

from tests.servers import eventually, message
from tests.turnstile import KEYS
from tests.wire import metric, refusal, rows_of

SECRET = "hush-words"


def lines(server):
    return [json.loads(line) for line in server.log.split("\n")[:-1]]


def line_of(server, request_id):
    """It is written just after the answer is sent."""
    return eventually(lambda: [line for line in lines(server) if line.get("request_id") == request_id])[-1]


def settle(server, marker):
    server.http.get("/info", headers={"X-Request-Id": marker})
    line_of(server, marker)


def test_an_add_is_logged_with_its_id_and_the_time_in_utc(guarded, user):
    guarded.add(user, ["Hello."], request_id=user)
    line = line_of(guarded, user)
    assert line.items() >= {"level": "info", "event": "request", "route": "/add", "status": 200}.items()
    assert line["time"].endswith("Z")
    assert abs(datetime.fromisoformat(line["time"]) - datetime.now(UTC)) < timedelta(hours=1)


def test_a_request_id_cannot_forge_a_line_or_steer_a_terminal(guarded, user):
    forged = '\n{"event": "forged"}\x1b[2J\ud800'
    guarded.add(user, ["Hello."], request_id=forged)
    assert line_of(guarded, forged)["event"] == "request"
    assert "\x1b" not in guarded.log


def test_a_failed_enricher_is_named_and_logged_by_its_place_and_not_its_words(guarded, user):
    response = guarded.try_add(user, [f"CRASH {SECRET}"], request_id=user)
    assert (refusal(response), rows_of(guarded, user)) == ((503, "model_unavailable"), {})
    assert "enrichers.obedient failed (RuntimeError)" in response.text
    assert line_of(guarded, user)["level"] == "error"
    (failure,) = [line for line in lines(guarded) if line.get("error") == "RuntimeError"]
    assert "turnstile.py" in failure["stack"][-1]
    assert failure["unit"] == "enrichers.obedient"
    assert SECRET not in guarded.log + response.text


def test_a_database_error_that_quotes_a_row_is_not_repeated_and_writes_nothing(guarded, user):
    guarded.sql("ALTER TABLE passages ADD CONSTRAINT allergic CHECK (text NOT LIKE 'pollen%%')")
    response = guarded.try_add(user, [f"pollen {SECRET}"], request_id=user)
    guarded.sql("ALTER TABLE passages DROP CONSTRAINT allergic")
    assert refusal(response) == (500, "internal_error")
    assert eventually(lambda: [line for line in lines(guarded) if line.get("request_id") == user and "stack" in line])
    assert SECRET not in guarded.log + response.text
    assert rows_of(guarded, user) == {}
    guarded.add(user, [f"pollen {SECRET}"], request_id=user)


def test_neither_logs_nor_metrics_nor_errors_hold_content_users_or_keys(guarded, user):
    guarded.add(SECRET, [message(SECRET, role=SECRET, timestamp=SECRET)], session_id=SECRET)
    assert guarded.search(SECRET, SECRET, options=[SECRET])
    refused = [
        guarded.try_search(SECRET, SECRET, top_k=SECRET),
        guarded.try_search(SECRET, SECRET, weights={SECRET: 1}),
        guarded.http.post("/add", content=f'{{"{SECRET}'),
        guarded.http.get(f"/{SECRET}?{SECRET}"),
        guarded.http.get("/info", headers={"X-Api-Key": SECRET}),
    ]
    assert [response.status_code for response in refused] == [422, 422, 400, 404, 401]
    guarded.post("/delete", {"user_id": SECRET})
    settle(guarded, user)

    assert all(line.keys() >= {"time", "level", "event"} for line in lines(guarded))
    shown = [guarded.log, guarded.http.get("/metrics").text, guarded.http.get("/info").text]
    everything = "".join(shown + [response.text for response in refused])
    assert not any(secret in everything for secret in (SECRET, *KEYS))


def test_metrics_count_requests_by_status_and_time_each_stage(guarded, user):
    def counts():
        wanted = [("/add", "200"), ("/add", "422"), ("/search", "200"), ("/delete", "401"), ("other", "404")]
        requests = [metric(guarded, "minutebook_requests_total", route=at, status=status) for at, status in wanted]
        stages = ("add_queue", "add_index", "add_store", "search_queue", "search_rank")
        return requests + [metric(guarded, "minutebook_stage_seconds_count", stage=stage) for stage in stages]

    before = counts()
    guarded.add(user, ["Hello."])
    guarded.try_add(user, [])
    guarded.search(user, "hello")
    guarded.http.post("/delete", headers={"X-Api-Key": "wrong"})
    guarded.http.get("/nowhere")
    assert counts() == [count + 1 for count in before]
    assert metric(guarded, "minutebook_request_seconds_sum", route="/add") > 0
    assert metric(guarded, "minutebook_healthy") == 1
