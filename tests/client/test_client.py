"""Both clients against a real Minutebook."""

import asyncio
import inspect
import io
from datetime import UTC, datetime

import PIL.Image
import pytest

from minutebook_client import AsyncClient, Client, ContractError, Image, Message, StatusError, UnreachableError


@pytest.fixture(params=[Client, AsyncClient])
def call(request, minutebook):
    """Calls a method for the test's user, on a client of either kind."""
    client = request.param(minutebook.url, minutebook.api_key)
    with asyncio.Runner() as runner:

        def finish(result):
            return runner.run(result) if inspect.iscoroutine(result) else result

        yield lambda name, *arguments, **options: finish(
            getattr(client, name)(minutebook.user_id, *arguments, **options)
        )
        finish(client.close())


def test_the_two_clients_have_one_interface():
    def interface(cls):
        return {name: inspect.signature(getattr(cls, name)) for name in dir(cls) if name[0] != "_"}

    assert interface(Client) == interface(AsyncClient)


def test_add_search_delete(call):
    said = datetime(2023, 5, 8, 13, 56, tzinfo=UTC)
    call("add", [Message("I adopted a greyhound.", speaker="Ana", timestamp=said), "It rained."], session_id="monday")
    best = call("search", "Which greyhound?", options=["A. Pip"], max_tokens=100, explain=True)[0]
    assert (best.text, best.session_id) == ("Ana: I adopted a greyhound.", "monday")
    assert best.created_at == "2023-05-08T13:56:00Z"
    assert sum(best.explain.values()) == pytest.approx(best.score, abs=0.01)
    call("delete")
    assert call("search", "greyhound") == []


def test_it_waits_and_reuses_its_id_so_a_lost_response_stores_once(call, minutebook):
    minutebook.fail(429, retry_after=1)
    minutebook.lose_response()
    receipt = call("add", "The kiln is hot.")
    refused, lost, served = minutebook.requests()
    assert [refused.status, lost.status, served.status] == [429, None, 200]
    assert refused.request_id == lost.request_id == served.request_id == receipt.request_id
    assert lost.received_at - refused.received_at >= 1
    assert len(call("search", "kiln")) == 1


def test_a_permanent_conflict_is_not_retried(call, minutebook):
    call("add", "One thing.", request_id="r")
    with pytest.raises(StatusError, match="request_id") as caught:
        call("add", "Another.", request_id="r")
    assert caught.value.status == 409
    assert len(minutebook.requests()) == 2


def test_errors_carry_the_servers_reason(call, minutebook):
    with pytest.raises(StatusError, match=r"422 .*top_k"):
        call("search", "anything", top_k=0, max_tokens=100)
    minutebook.malform()
    with pytest.raises(ContractError):
        call("search", "anything")


def test_a_split_add_that_fails_midway_can_be_finished(minutebook):
    history = [f"Kiln load number {number}." for number in range(45)]
    minutebook.delay(0)
    minutebook.lose_response()
    with pytest.raises(UnreachableError) as caught:
        minutebook.add(history)
    minutebook.add(history, request_id=caught.value.request_id)
    assert sorted(item.text for item in minutebook.search("kiln", top_k=100)) == sorted(history)


def test_an_image_comes_back(minutebook):
    PIL.Image.new("RGB", (32, 32), "teal").save(file := io.BytesIO(), "WEBP")
    minutebook.add(Message(["My teal teapot", file.getvalue()]))
    assert Image(file.getvalue()) in [image for item in minutebook.search("teapot") for image in item.images]


def test_a_missing_key_is_named(minutebook):
    with Client(minutebook.url) as client, pytest.raises(StatusError, match=r"401.*set MINUTEBOOK_API_KEY"):
        client.info()
    assert minutebook.client.info()["profile"] == "testing"
