"""The client against a server that is not Minutebook."""

import pickle
import time
from datetime import UTC, datetime, timedelta, timezone
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from minutebook_client import Client, ContractError, Image, Message, StatusError, UnreachableError, clients

PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture
def client(plain):
    with Client(plain.url, "a-secret-key") as client:
        yield client


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(clients, "time", SimpleNamespace(sleep=waits.append))
    return waits


@pytest.mark.parametrize(
    ("status", "add_retries", "search_retries"),
    [(status, True, True) for status in (408, 425, 429, 500, 502, 503, 504)]
    + [(status, True, False) for status in (409, 524)]
    + [(status, False, False) for status in (301, 400, 401, 404, 413, 422, 501)],
)
def test_retries_follow_the_leaderboards_table(client, plain, status, add_retries, search_retries):
    for call, retries in ((client.add, add_retries), (client.search, search_retries)):
        plain.requests.clear()
        plain.replies = [(status, {"detail": "not now"}, {})]
        if retries:
            call("ana", "hello")
            first, second = plain.requests
            assert first.body == second.body
        else:
            with pytest.raises(StatusError, match=f"{status}: not now"):
                call("ana", "hello")
            assert len(plain.requests) == 1


def test_it_gives_up_after_32_retries_with_the_reason_and_the_id(client, plain, waits):
    plain.replies = [(503, {"detail": {"code": "busy", "reason": "Too much to do."}}, {})] * 40
    with pytest.raises(StatusError) as caught:
        client.add("ana", "hello")
    error = pickle.loads(pickle.dumps(caught.value))  # as a process pool would
    assert (error.status, error.code, error.reason) == (503, "busy", "Too much to do.")
    assert [request.body["request_id"] for request in plain.requests] == [error.request_id] * 33
    assert waits[0] <= 0.2 < 2.5 <= waits[-1] <= 5


def test_retry_after_is_honoured_up_to_a_minute(client, plain, waits):
    asked = ["7", "1.5", "3600", formatdate(time.time() + 30, usegmt=True), formatdate(0, usegmt=True), "soon"]
    plain.replies = [(429, {}, {"Retry-After": value}) for value in asked]
    client.search("ana", "hello")
    assert waits == [7, 1.5, 60, pytest.approx(20, abs=10), 0, pytest.approx(3.75, abs=1.25)]


def test_a_missing_server_is_retried_except_by_health(nowhere, waits):
    with Client(nowhere, retries=2) as client:
        with pytest.raises(UnreachableError, match=f"{nowhere}/health gave no answer"):
            client.health()
        assert not waits
        with pytest.raises(UnreachableError):
            client.add("ana", "hello")
        assert len(waits) == 2


@pytest.mark.parametrize(
    ("call", "status", "reply"),
    [
        ("add", 200, {"success": True, "request_id": "another", "user_id": "ana", "session_id": "r"}),
        ("add", 200, {"success": False, "request_id": "r", "user_id": "ana", "session_id": "r"}),
        ("add", 202, {"success": True, "request_id": "r", "user_id": "ana", "session_id": "r"}),
        ("add", 200, b"<html>"),
        ("search", 200, []),
        ("search", 200, {"data": {}}),
        ("search", 200, {"data": ["text"]}),
        ("search", 200, {"data": [{"id": "1", "content": ""}]}),
        ("search", 200, {"data": [{"id": "1", "content": None}]}),
        ("search", 200, {"data": [{"id": str(number), "content": "a"} for number in range(11)]}),
    ],
)
def test_a_false_success_is_an_error(client, plain, call, status, reply):
    plain.replies = [(status, reply, {})]
    with pytest.raises(ContractError):
        client.add("ana", "hello", request_id="r") if call == "add" else client.search("ana", "hello")


def test_an_error_shows_neither_the_key_nor_control_codes(client, plain):
    plain.replies = [(401, b"\x1b[2Jbad key a-secret-key", {})]
    with pytest.raises(StatusError) as caught:
        client.search("ana", "hello")
    assert caught.value.reason == " [2Jbad key [key]"


def test_a_long_history_is_split_in_order_under_ids_that_repeat(client, plain):
    history = [f"turn {number}" for number in range(25)] + ["word " * 1999, "word " * 5000, "end"]
    assert client.add("ana", iter(history), request_id="r", session_id="s").requests == 5
    bodies = [request.body for request in plain.requests]
    assert [len(body["messages"]) for body in bodies] == [20, 5, 1, 1, 1]
    assert [body["request_id"] for body in bodies] == ["r", "r.part2", "r.part3", "r.part4", "r.part5"]
    assert {body["session_id"] for body in bodies} == {"s"}
    assert plain.texts["ana"] == history


def test_large_images_are_spread_over_adds(client, plain):
    client.add("ana", [Message(PNG + bytes(7 * 2**20))] * 3)
    assert [len(request.body["messages"]) for request in plain.requests] == [2, 1]


def test_messages_take_their_wire_form(client, plain, tmp_path):
    (path := tmp_path / "a picture").write_bytes(PNG)
    noon = datetime(2023, 5, 8, 12, tzinfo=UTC)
    client.add(
        "ana",
        [
            Message("Hi \ud83d", speaker="Ana", timestamp=noon.astimezone(timezone(timedelta(hours=8)))),
            Message(["Look", path, PNG, Image(str(path))], "assistant", noon.replace(tzinfo=None), "Bo"),
            {"role": "user", "content": str(path), "timestamp": 0},
        ],
    )
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
    parts = [{"type": "text", "text": "Bo: Look"}, picture, picture, picture]
    assert plain.requests[0].body["messages"] == [
        {"role": "user", "content": "Ana: Hi \ud83d", "timestamp": 1683547200000},
        {"role": "assistant", "content": parts, "timestamp": 1683547200000},
        {"role": "user", "content": str(path), "timestamp": 0},
    ]


def test_only_what_is_relevant_is_asked_for_on_request_and_of_a_server_that_takes_the_field(client, plain):
    client.add("ana", "The logo is teal.")
    plain.replies.append((200, {"data": [], "relevant": True}, {}))
    assert [len(client.search("ana", "any", relevant=relevant)) for relevant in (True, False, True)] == [0, 1, 1]
    assert [request.body.get("relevant") for request in plain.requests[1:]] == [True, None, True, None]


def test_a_session_may_have_a_title(client, plain):
    sessions = [{"session_id": "a", "messages": 2, "title": "Round once"}, {"session_id": "b", "messages": 1}]
    plain.replies.append((200, {"data": sessions, "next": None}, {}))
    assert [it.title for it in client.sessions("ana").items] == ["Round once", None]


def test_a_bad_image_stops_the_add_before_anything_is_sent(client, plain):
    with pytest.raises(ValueError, match="not a JPEG, PNG or WebP"):
        client.add("ana", ["fine"] * 30 + [Message(b"GIF89a")])
    assert not plain.requests


def test_the_budget_holds_on_a_server_that_refuses_the_field(client, plain):
    client.add("ana", ["a" * 40, "长" * 20, "b" * 40, "c" * 40])
    for _ in range(2):
        assert [item.text for item in client.search("ana", "any", max_tokens=25)] == ["a" * 40, "b" * 40]
    assert ["max_tokens" in request.body for request in plain.requests[1:]] == [True, False, False]
    assert client.info() is None


@pytest.mark.parametrize(
    ("scheme", "header", "value"),
    [("", "Authorization", "Bearer k"), ("Token", "Authorization", "Token k"), ("x-api-key", "X-Api-Key", "k")],
)
def test_settings_come_from_the_environment_as_people_type_them(plain, monkeypatch, scheme, header, value):
    monkeypatch.setenv("MINUTEBOOK_URL", f" {plain.url.removeprefix('http://')}//search/\r\n")
    monkeypatch.setenv("MINUTEBOOK_API_KEY", " k\n")
    monkeypatch.setenv("MINUTEBOOK_AUTH_SCHEME", scheme)
    with Client() as client:
        client.health()
    assert (plain.requests[0].path, plain.requests[0].headers[header]) == ("/health", value)


@pytest.mark.parametrize(
    "url", ["ftp://localhost", "http://", "http://a:b@localhost", "localhost:99999", "memory.test"]
)
def test_a_bad_url_is_refused_at_once(url):
    with pytest.raises(ValueError, match=r"URL|https://"):
        Client(url)


def test_a_time_zone_is_left_out_once_a_server_has_refused_it(client, plain):
    plain.replies = [(422, {"detail": "unknown field"}, {})]
    said = Message("Hi", timestamp=datetime(2023, 5, 8, 12, tzinfo=timezone(timedelta(hours=8))))
    for _ in range(2):
        client.add("ana", said, time_zone="Europe/Oslo")
    assert ["time_zone" in str(request.body) for request in plain.requests] == [True, False, False]
