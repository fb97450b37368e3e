"""Listing, filtering and erasing through the client, and faults that reach past a test's own user."""

import asyncio
from datetime import date, datetime

import pytest

from minutebook_client import AsyncClient, Client, ContractError, Image, Message, Session, StatusError
from minutebook_client.testing import ANY_USER, Sandbox
from tests.pictures import landscape, saved

MAY = datetime.fromisoformat("2024-05-08T12:00Z")


def test_pages_and_filters(minutebook):
    client, user, picture = minutebook.client, minutebook.user_id, Image(saved(landscape(1)).data)
    client.add(user, [Message("My kiln is hot.", timestamp=MAY, speaker=it) for it in ("Ana", "Ben")], session_id="a")
    client.add(user, Message(["A kiln.", picture]), session_id="b", request_id="r")

    first = client.sessions(user, limit=1)
    assert first.items == (Session("a", 2, "2024-05-08T12:00:00Z", "2024-05-08T12:00:00Z", "My kiln is hot."),)
    last = client.sessions(user, cursor=first.next)
    assert (last.items, last.next) == ((Session("b", 1, title="A kiln."),), None)
    (shown,) = client.messages(user, session_id="b").items
    assert (shown.request_id, shown.role, shown.text, shown.images) == ("r", "user", "A kiln.", [picture])

    assert [it.text for it in client.search(user, "kiln", speaker="ben")] == ["Ben: My kiln is hot."]
    assert {it.session_id for it in client.search(user, "kiln", since=date(2024, 5, 8))} == {"a"}
    assert client.search(user, "kiln", before=MAY, max_tokens=500) == []


def test_a_request_id_erases_every_add_of_its_call(minutebook):
    async def session():
        async with AsyncClient(minutebook.url, minutebook.api_key) as client:
            await client.add(user, "Keep this.", request_id="r2")
            assert (await client.add(user, lines, request_id="r")).requests == 3
            rehearsed = await client.erase(user, request_id="r", dry_run=True)
            assert ([it.text for it in rehearsed.messages], rehearsed.dry_run) == (lines, True)
            assert (await client.erase(user, request_id="r")).counts == rehearsed.counts
            assert (await client.add(user, lines, request_id="r")).warnings
            assert [it.messages for it in (await client.sessions(user)).items] == [1]
            return (await client.messages(user)).items

    user, lines = minutebook.user_id, [f"Line {number}." for number in range(45)]
    (kept,) = asyncio.run(session())
    assert minutebook.client.erase(user, id=kept.id).counts["messages"] == 1


def test_an_erasure_that_names_nothing_is_not_sent(plain):
    with Client(plain.url) as client, pytest.raises(ValueError, match="exactly one"):
        client.erase("ana", session_id=None)
    assert plain.requests == []


def test_a_server_that_cannot_erase_or_filter_never_seems_to(plain):
    with Client(plain.url) as client:
        with pytest.raises(StatusError, match="cannot list or erase"):
            client.erase("ana", session_id="a")
        plain.replies = [(200, {"data": []}, {}), (200, {"success": True}, {})]
        with pytest.raises(ContractError, match="cannot filter"):
            client.search("ana", "kiln", speaker="Ana")
        with pytest.raises(ContractError, match="what it erased"):
            client.erase("ana", id="1")
    assert "/delete" not in [request.path for request in plain.requests]


def statuses(sandbox, *users):
    def status(user):
        try:
            return sandbox.client.search(user, "kiln") or 200
        except StatusError as error:
            return error.status

    return list(map(status, users))


def test_a_fault_can_wait_and_can_name_another_user(minutebook, user):
    minutebook.fail(503, after=2, user_id=user)
    assert statuses(minutebook, user, minutebook.user_id) == [200, 200]
    assert [(it["user_id"], it["after"]) for it in minutebook.unplayed()] == [(user, 1)]
    assert statuses(minutebook, user, user, user) == [200, 503, 200]
    assert [it.status for it in minutebook.requests(user_id=user)] == [200, 200, 503, 200]
    assert minutebook.unplayed() == []


def test_faults_for_other_users_end_with_their_test(minutebook_server, minutebook, user):
    with Sandbox(minutebook_server) as earlier:
        earlier.fail(429, times=3, user_id=ANY_USER)
        earlier.malform(user_id=user)
        assert statuses(earlier, "made up", "another") == [429, 429]
    assert statuses(minutebook, user, user) == [200, 200]
