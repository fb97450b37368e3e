"""Bounded queues, and what goes on while an Add is slow. A turnstile holds Adds still, so nothing here is timed."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.servers import eventually, message
from tests.turnstile import PLACES, Turnstile
from tests.wire import answer, begun, metric, refusal, rows_of, stored

KIB, MIB = 2**10, 2**20
OVERLOADED = 429, "overloaded"


@pytest.fixture
def small(guarded):
    """Whatever a test did, every place that it took is given back."""
    yield guarded
    eventually(lambda: metric(guarded, "minutebook_queue_requests") == metric(guarded, "minutebook_queue_bytes") == 0)


def body_of(user, text, size=0):
    body = {"request_id": "r", "user_id": user, "session_id": "s", "messages": [message(text)]}
    return json.dumps(body).ljust(size).encode()


def chunks_of(body):
    return (body[start : start + 50 * KIB] for start in range(0, len(body), 50 * KIB))


def wait_for_queue(server, name, length):
    eventually(lambda: metric(server, "minutebook_queue_requests", queue=name) == length)


def test_the_limit_on_a_body_is_exact_and_needs_none_of_it(small, user):
    assert small.http.post("/add", content=body_of(user, "fits", 2 * MIB)).status_code == 200
    with begun(small, "/add", 2 * MIB + 1) as connection:
        assert refusal(answer(connection)) == (413, "body_too_large")


def test_a_client_that_sends_all_of_a_body_over_the_limit_still_hears_why(small, user):
    assert refusal(small.http.post("/add", content=body_of(user, "no", 12 * MIB))) == (413, "body_too_large")
    assert small.search(user, "no") == []


def test_a_chunked_body_is_read_and_has_the_same_limit(small, user):
    too_large = small.http.post("/add", content=chunks_of(body_of(user, "too large", 2 * MIB + 1)))
    assert refusal(too_large) == (413, "body_too_large")
    assert small.http.post("/add", content=chunks_of(body_of(user, "fits", 2 * MIB))).status_code == 200
    assert stored(small, user) == [["fits"]]


@pytest.mark.parametrize(("full", "other"), [("add", "search"), ("search", "add")])
def test_a_queue_full_by_count_says_when_to_retry_and_holds_up_nothing_else(small, user, full, other):
    send = {"add": lambda: small.try_add(user, ["Hello."]), "search": lambda: small.try_search(user, "hello")}
    with ExitStack() as stack:
        for _ in range(PLACES):
            stack.enter_context(begun(small, f"/{full}", 100))
        wait_for_queue(small, full, PLACES)

        with begun(small, f"/{full}", 100) as unsent:
            refused = answer(unsent)
        assert refusal(refused) == OVERLOADED
        assert 1 <= int(refused.headers["retry-after"]) <= 60
        assert send[other]().status_code == small.http.get("/health").status_code == 200
    wait_for_queue(small, full, 0)
    assert send[full]().status_code == 200


@pytest.mark.parametrize("held", [600 * KIB, 2 * MIB], ids=["most of the queue", "more than the queue"])
def test_a_queue_full_by_bytes_refuses_large_bodies_and_keeps_room_for_small(small, user, held):
    large = body_of(user, "large", 300 * KIB)
    with begun(small, "/add", held):
        wait_for_queue(small, "add", 1)
        for content in (large, chunks_of(large)):
            refused = small.http.post("/add", content=content)
            assert refusal(refused) == OVERLOADED
            assert "retry-after" in refused.headers
        small.add(user, ["small"])
    wait_for_queue(small, "add", 0)
    assert small.http.post("/add", content=large).status_code == 200
    assert stored(small, user) == [["small"], ["large"]]


def test_large_adds_starve_no_small_add_or_search_even_of_their_own_user(small, turnstiles, user):
    with ThreadPoolExecutor(3) as pool, Turnstile(turnstiles) as turnstile:
        large = [pool.submit(small.add, user, [f"{turnstile.word} {'.' * 140 * KIB}"]) for _ in range(3)]
        turnstile.wait()
        wait_for_queue(small, "add", 3)
        small.add(user, ["The kettle is blue."])
        assert len(small.search(user, "kettle")) == 1
        assert not any(add.done() for add in large)
    assert all(add.result()["success"] for add in large)


def test_search_and_health_answer_while_every_add_thread_waits_for_a_model(small, turnstiles, user):
    small.add(user, ["The kettle is blue."])
    with ThreadPoolExecutor(4) as pool, Turnstile(turnstiles) as turnstile:
        slow = [pool.submit(small.add, user, [turnstile.word]) for _ in range(4)]
        # There is one connection for writing, so two arrivals show that a waiting Add holds none.
        turnstile.wait(2)
        assert len(small.search(user, "kettle")) == 1
        assert small.http.get("/health").status_code == 200
        assert turnstile.arrivals == 2
    assert all(add.result()["success"] for add in slow)


def test_a_retry_joins_its_running_add(small, turnstiles, user):
    with ThreadPoolExecutor(3) as pool, Turnstile(turnstiles) as turnstile:
        tries = [pool.submit(small.add, user, [turnstile.word], request_id="r") for _ in range(3)]
        turnstile.wait()
        wait_for_queue(small, "add", 3)
        small.add(user, ["The other thread is free."])
    assert tries[0].result() == tries[1].result() == tries[2].result()
    assert turnstile.arrivals == 1
    assert len(stored(small, user)) == 2


def test_a_joined_retry_holds_no_bytes_and_an_abandoned_one_no_place(small, turnstiles, user):
    with Turnstile(turnstiles) as turnstile:
        body = body_of(user, turnstile.word, 300 * KIB)
        with begun(small, "/add", len(body), body) as first:
            turnstile.wait()
            for _ in range(2 * PLACES):
                with begun(small, "/add", len(body), body):
                    wait_for_queue(small, "add", 2)
                    eventually(lambda: metric(small, "minutebook_queue_bytes", queue="add") == len(body))
                wait_for_queue(small, "add", 1)
            turnstile.release()
            assert answer(first).status_code == 200
    assert turnstile.arrivals == 1


@pytest.mark.parametrize(("held", "size"), [(40 * KIB, 0), (600 * KIB, 130 * KIB)], ids=["small lane", "large lane"])
def test_a_much_smaller_add_or_a_delete_waits_for_no_other_user(small, turnstiles, user, held, size):
    with Turnstile(turnstiles) as turnstile, ExitStack() as stack:
        others = [body_of(f"{user}-{n}", turnstile.word, held) for n in range(1 if size else 4)]
        for body in others:
            stack.enter_context(begun(small, "/add", len(body), body))
        wait_for_queue(small, "add", len(others))
        turnstile.wait(min(2, len(others)))
        assert small.http.post("/add", content=body_of(user, "Hello.", size), timeout=30).status_code == 200
        assert small.post("/delete", {"user_id": user}).json()["deleted"]["messages"] == 1
        assert turnstile.arrivals == min(2, len(others))


def test_a_retry_joins_only_its_own_user_and_body(small, turnstiles, user):
    with ThreadPoolExecutor(1) as pool, Turnstile(turnstiles) as turnstile:
        first = pool.submit(small.try_add, user, [turnstile.word], request_id="r")
        turnstile.wait()
        small.add(f"{user}-2", ["another user"], request_id="r")
        small.add(user, ["another body"], request_id="r")
    assert refusal(first.result()) == (409, "request_conflict")
    assert stored(small, user) == [["another body"]]


def test_work_goes_on_after_a_hang_up_and_keeps_its_place(small, turnstiles, user):
    with Turnstile(turnstiles) as turnstile:
        body = body_of(user, turnstile.word)
        with begun(small, "/add", len(body), body):
            turnstile.wait()
        assert metric(small, "minutebook_queue_requests", queue="add") == 1
    eventually(lambda: small.search(user, turnstile.word))
    assert small.http.post("/add", content=body).status_code == 200
    assert turnstile.arrivals == 1


def test_a_hang_up_before_the_whole_body_stores_nothing(small, user):
    body = body_of(user, "Half a thought.")
    with begun(small, "/add", len(body) + 1, body):
        wait_for_queue(small, "add", 1)
    wait_for_queue(small, "add", 0)
    assert rows_of(small, user) == {}


def test_a_model_outage_writes_nothing_and_the_retry_succeeds(small, turnstiles, user):
    refused = small.try_add(user, ["OUTAGE"], request_id="r")
    assert (refusal(refused), refused.headers["retry-after"]) == ((503, "model_unavailable"), "7")
    assert rows_of(small, user) == {}
    (turnstiles / "mended").touch()
    small.add(user, ["OUTAGE"], request_id="r")
    assert stored(small, user) == [["OUTAGE"]]
