"""The order in which a lane's one thread takes up its jobs."""

import threading

import pytest

from minutebook_server.web.turns import Turns


def order_of(*jobs):
    """Jobs are (user, size). They all wait while a job too small to be overtaken is at work."""
    turns, go, started = Turns(1, "test"), threading.Event(), []
    turns.submit(go.wait, "first", 0)
    futures = [turns.submit(lambda job=job: started.append(job), *job[:2]) for job in jobs]
    go.set()
    for future in futures:
        future.result(30)
    turns.close()
    return started


def test_users_take_turns_and_each_keeps_their_own_order():
    jobs = [("ana", 100, n) for n in range(3)] + [("bo", 100, n) for n in range(3)]
    assert order_of(*jobs) == [(user, 100, n) for n in range(3) for user in ("ana", "bo")]


def test_a_turn_is_measured_in_bytes():
    users = [user for user, _ in order_of(*[("ana", 300)] * 2, *[("bo", 101)] * 5)]
    assert users == ["bo", "bo", "ana", "bo", "bo", "bo", "ana"]


def test_a_stream_of_newcomers_starves_no_larger_job():
    turns, go, served = Turns(1, "test"), threading.Event(), []

    def newcomer():
        served.append(None)
        if not large.done() and len(served) < 100:
            turns.submit(newcomer, len(served), 100)
        else:
            finished.set()

    finished = threading.Event()
    turns.submit(go.wait, "first", 0)
    large = turns.submit(lambda: len(served), "large", 300)
    turns.submit(newcomer, 0, 100)
    go.set()
    assert large.result(30) < 10
    assert finished.wait(30)


def test_a_failure_reaches_its_caller_and_frees_the_thread():
    turns = Turns(1, "test")
    with pytest.raises(ZeroDivisionError):
        turns.submit(lambda: 1 / 0, "ana", 1).result(30)
    assert turns.submit(lambda: 7, "ana", 1).result(30) == 7
