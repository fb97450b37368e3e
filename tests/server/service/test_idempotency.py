"""However an Add is retried, it is stored once."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from minutebook_server.store.keys import key_of
from minutebook_server.wire.digests import digests_of
from tests.servers import message
from tests.wire import refusal, rows_of, stored

SAID = message("The kettle is blue.", timestamp=1683554160000)


def at_once(calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))


def test_a_repeated_add_gets_the_same_answer_and_changes_nothing(server, user):
    said = [SAID, message("Noted.", "system")]
    first = server.add(user, said, request_id="r")
    before = rows_of(server, user), server.search(user, "kettle")
    assert [server.add(user, said, request_id="r") for _ in range(3)] == [first] * 3
    assert (rows_of(server, user), server.search(user, "kettle")) == before


def test_spacing_key_order_escapes_and_unknown_fields_make_no_other_body(server, user):
    server.add(user, [message("Zoë")], request_id="r")
    said = {"timestamp": None, "content": "Zoë", "mood": "calm", "role": "user"}
    retry = {"messages": [said], "attempt": 2, "session_id": "session", "user_id": user, "request_id": "r"}
    assert server.http.post("/add", content=json.dumps(retry, indent=4, ensure_ascii=False)).status_code == 200
    assert stored(server, user) == [["Zoë"]]


@pytest.mark.parametrize(
    "change",
    [
        {"session_id": "another"},
        {"messages": [SAID | {"role": "assistant"}, message("a\0")]},
        {"messages": [SAID | {"timestamp": "1683554160000"}, message("a\0")]},
        {"messages": [SAID, message("a\ufffd")]},
        {"messages": [message("a\0"), SAID]},
        {"messages": [SAID]},
    ],
)
def test_any_change_to_a_known_field_is_a_conflict_even_one_that_repairs_alike(server, user, change):
    body = {"request_id": "r", "user_id": user, "session_id": "s", "messages": [SAID, message("a\0")]}
    assert server.post("/add", body).status_code == 200
    assert refusal(server.post("/add", body | change)) == (409, "request_conflict")
    assert len(stored(server, user)) == 2


def test_a_request_id_belongs_to_its_user(server, user):
    server.add(user, ["mine"], request_id="r")
    server.add(f"{user}-2", ["yours"], request_id="r")
    assert (stored(server, user), stored(server, f"{user}-2")) == ([["mine"]], [["yours"]])


def test_the_same_words_under_a_new_id_are_a_new_write(server, user):
    server.add(user, [SAID])
    server.add(user, [SAID])
    assert len(stored(server, user)) == 2


def test_a_refused_add_does_not_use_up_its_id(server, user):
    assert server.try_add(user, [], request_id="r").status_code == 422
    server.add(user, [SAID], request_id="r")
    assert len(stored(server, user)) == 1


def test_racing_retries_store_once(server, user):
    ids = [f"r{number % 4}" for number in range(24)]
    at_once([lambda name=name: server.add(user, [f"{name} asks", f"{name} answers"], request_id=name) for name in ids])
    texts = [text for (text,) in stored(server, user)]
    assert sorted(texts[::2]) == ["r0 asks", "r1 asks", "r2 asks", "r3 asks"]
    assert texts[1::2] == [text.replace("asks", "answers") for text in texts[::2]]
    assert rows_of(server, user)["passages"] == 8


def test_of_racing_bodies_under_one_id_exactly_one_is_stored(server, user):
    responses = at_once([lambda n=n: server.try_add(user, [f"body {n}"], request_id="r") for n in range(8)])
    statuses = [response.status_code for response in responses]
    assert sorted(statuses) == [200] + [409] * 7
    assert stored(server, user) == [[f"body {statuses.index(200)}"]]


def test_what_is_stored_to_recognise_a_retry_never_changes(server, user):
    """A database outlives any release. If this fails, every retry across an upgrade becomes a conflict."""
    image = {"type": "image_url", "image_url": {"url": "data:,", "detail": "low"}}
    said = [message("Zoë\0", timestamp=5), message([{"type": "text", "text": "hi"}, image], "assistant")]
    server.add(user, said, request_id="r\ud800", session_id="s")
    canonical = b'"s"\n["user", "Zo\\u00eb\\u0000", 5]\n'
    canonical += b'["assistant", [["text", "hi", null], ["image_url", null, "data:,"]], null]'

    (row,) = server.sql("SELECT digest, request_key, request_id FROM requests WHERE user_key = %(u)s", u=key_of(user))
    earlier = hashlib.sha256(canonical).digest()
    assert row.digest == b"\2" + hashlib.sha256(earlier + b"[[], []]").digest()
    assert digests_of("s", said).earlier == b"\1" + earlier
    assert row.request_id == b"r\xed\xa0\x80"
    assert row.request_key.bytes == hashlib.sha256(row.request_id).digest()[:16]


def test_a_retry_after_a_restart_stores_nothing_more(start_server, user):
    first = start_server()
    answer = first.add(user, [SAID], request_id="r")
    found = first.search(user, "kettle")
    first.stop()

    second = start_server("--database-url", first.database_url)
    assert second.add(user, [SAID], request_id="r") == answer
    assert refusal(second.try_add(user, ["other"], request_id="r")) == (409, "request_conflict")
    assert second.search(user, "kettle") == found
    assert len(stored(second, user)) == 1
