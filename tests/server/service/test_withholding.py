"""Withholding, hops and `now` through the store and over HTTP. `tests/indexing` has the rules themselves."""

from datetime import datetime
from unittest.mock import ANY

import pytest

from minutebook_client import Client
from tests.commands import output
from tests.history import noon
from tests.servers import message
from tests.wire import reason, refusal

HISTORY = [
    "My desk is 4B.",
    "My door code is 4417.",
    "My manager is Odile.",
    "Odile lives in Ghent.",
    "My desk is 7C.",
    "Please delete my door code.",
]


def tell(server, user, history=HISTORY):
    for day, text in enumerate(history, 1):
        server.add(user, [message(text, timestamp=noon(f"2025-03-{day:02}"))], session_id=str(day))


def read(server, user, query, **fields):
    return "\n".join(item["content"] for item in server.search(user, query, **fields))


def test_each_add_counts_at_once_and_for_that_user_alone(server, user):
    tell(server, f"{user}-other", HISTORY[:2])
    tell(server, user, HISTORY[:2])
    assert "4417" in read(server, user, "Which is my desk?")
    server.add(user, HISTORY[-2:])
    for name, kept in ((user, False), (f"{user}-other", True)):
        found = read(server, name, "Which is my desk?")
        assert ("7C" not in found, "4417" in found) == (kept, kept)


def test_nothing_is_deleted_and_explain_gives_the_reason_without_the_text(server, user, tmp_path):
    tell(server, user)
    response = server.try_search(user, "Which is my desk?", explain=True)
    assert {it["filter"] for it in response.json()["explain"]["withheld"]} == {"forgotten"}
    first = response.json()["data"][0]
    assert response.json()["explain"]["together"][0] == {"id": first["id"], "filter": "current", "reason": ANY}
    assert first["content"].index("4B") < first["content"].index("7C")
    assert "4417." not in response.text
    assert all(text in read(server, user, "desk", withhold=False) for text in HISTORY)
    assert "4417" not in read(server, user, "door code", raw=True)
    output("export", tmp_path / "all.jsonl", "--database-url", server.database_url, "--user", user)
    assert "code is 4417" in (tmp_path / "all.jsonl").read_text()


def test_a_user_too_large_for_the_cache_gets_the_same(server, start_server, user):
    uncached = start_server("--set", "cache_mib=0", profile="default")
    for each in (server, uncached):
        tell(each, user)
    for query in ("Which is my desk?", "What is my door code?", "Where does my manager live?"):
        assert read(uncached, user, query) == read(server, user, query)
    assert "Ghent" in read(uncached, user, "Where does my manager live?", top_k=2)


def test_the_testing_profile_returns_all_that_was_sent(start_server, user):
    server = start_server(profile="testing")
    tell(server, user)
    assert sorted(item["content"] for item in server.search(user, "Which is my desk?")) == sorted(HISTORY)
    for field, value in (("withhold", "no"), ("now", "teatime")):
        response = server.try_search(user, "desk", **{field: value})
        assert (refusal(response), reason(response).split()[0]) == ((422, "invalid_request"), field)


@pytest.mark.parametrize(
    ("now", "desk"),
    [(None, "7C"), (noon("2025-03-03"), "4B"), ("2025-03-03T09:00:00Z", "4B"), ("2025-03-05T20:00-08:00", "4B")],
)
def test_yesterday_counts_from_now_on_the_askers_clock(server, user, now, desk):
    tell(server, user, [*HISTORY, "Good morning."])
    found = server.search(user, "Which was my desk yesterday?", now=now)
    assert max(("4B", "7C"), key=next(it["content"] for it in found if "4B" in it["content"]).rfind) == desk


def test_the_client_passes_both(server, user):
    tell(server, user)
    with Client(server.url) as client:
        then = client.search(user, "Which was my desk yesterday?", now=datetime.fromisoformat("2025-03-03T09:00Z"))
        assert not any("4B" in it.text and "7C" in it.text for it in then)  # 7C had not been said by then
        assert any("4417" in item.text for item in client.search(user, "door code", withhold=False))
