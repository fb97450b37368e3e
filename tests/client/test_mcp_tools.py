"""The tools as a host meets them, over HTTP and from the command's own server."""

import asyncio
import json
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import httpx
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from minutebook_client.mcp_server import memory_server
from tests.pictures import landscape, parts, saved
from tests.servers import message
from tests.wire import reason, refusal

KEYS = {
    "MINUTEBOOK_API_KEYS": "all",
    "MINUTEBOOK_KEYS__ANA": '{"key": "anas", "user": "ana", "read_only": true}',
    "MINUTEBOOK_INPUT_POLICY": "strict",
}
MAY = 1715169600000


@pytest.fixture(scope="module")
def served(start_module_server):
    return start_module_server(env=KEYS)


@asynccontextmanager
async def over_http(served, key="all", mode="auto", **query):
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http:
        transport = streamable_http_client(f"{served.url}/mcp?{urlencode(query)}", http_client=http)
        async with mcp.Client(transport, mode=mode) as client:
            yield client


@pytest.fixture(params=["http", "http with a handshake", "command"])
def host(request, served, user, monkeypatch):
    if request.param != "command":
        return over_http(served, mode="auto" if request.param == "http" else "legacy", user=user)
    monkeypatch.setenv("MINUTEBOOK_URL", served.url)
    monkeypatch.setenv("MINUTEBOOK_API_KEY", "all")
    return mcp.Client(memory_server(user, None, None))


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    text = "\n".join(getattr(block, "text", f"<{block.type}>") for block in result.content)
    assert result.is_error == fails, text
    return text


def test_a_model_can_find_read_and_erase_a_secret(served, user, host):
    said = [message("Ana: The vault code is 4417.", timestamp=MAY), message("Ben: A vault is cold. " * 2000)]
    served.add(user, said, session_id="old")
    served.add(user, [message(parts("A view.", saved(landscape(1))))], session_id="trip")

    async def session():
        async with host as client:
            assert "search_memory" in client.instructions
            assert await call(client, "add_memory", text="The vault opens at nine.") == "Stored."
            assert "<image>" in await call(client, "search_memory", query="view", session_id="trip")
            assert "4417" not in await call(client, "search_memory", query="vault code", since="2025-01-01")
            assert "ISO 8601" in await call(client, "search_memory", fails=True, query="vault", since="last week")

            page = json.loads(await call(client, "list_sessions", limit=2))
            assert [it["session_id"][:4] for it in page["data"]] == ["mcp-", "trip"]
            assert json.loads(await call(client, "list_sessions", cursor=page["next"]))["data"][0]["messages"] == 2
            _, long, view, _ = json.loads(await call(client, "list_messages"))["data"]
            assert len(long["content"]) + long["characters_left_out"] == len(said[1]["content"])
            assert view["content"] == "A view.\n[image]"

            found = await call(client, "search_memory", query="vault", speaker="ana", ids=True)
            named = json.loads(found.splitlines()[0])
            assert "exactly one" in await call(client, "erase_memory", fails=True, dry_run=False, **named)
            assert "4417" in await call(client, "erase_memory", id=named["id"])
            assert "4417" in await call(client, "list_messages", session_id="old")
            assert (await call(client, "erase_memory", id=named["id"], dry_run=False)).startswith("Erased")
            assert "4417" not in await call(client, "list_messages")
            assert "already erased" in await call(client, "erase_memory", fails=True, id=named["id"])

    asyncio.run(session())
    assert not any(text in served.log for text in ("vault", "last week", user))


def test_a_model_can_ask_for_only_what_is_relevant_and_sees_titles(plain, monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_URL", plain.url)
    page = {"data": [{"session_id": "a", "messages": 2, "title": "Round once"}], "next": None}
    plain.replies += [(200, {"data": [], "relevant": True}, {}), (200, {"data": []}, {}), (200, page, {})]

    async def session():
        async with mcp.Client(memory_server("ana", None, None)) as client:
            assert await call(client, "search_memory", query="vault", relevant=True) == "Nothing found."
            await call(client, "search_memory", query="vault")
            assert json.loads(await call(client, "list_sessions")) == page

    asyncio.run(session())
    assert [request.body.get("relevant") for request in plain.requests] == [True, None, None]


def test_the_tools_reach_no_open_world_and_there_is_nothing_to_listen_for(host):
    async def session():
        async with host as client:
            return client.server_capabilities, (await client.list_tools()).tools

    capabilities, tools = asyncio.run(session())
    assert not (capabilities.tools.list_changed or capabilities.resources.subscribe)
    assert {tool.annotations.open_world_hint for tool in tools} == {False}


def test_a_host_that_listens_all_the_same_holds_no_request_open(served, user):
    async def session():
        async with over_http(served, user=user) as client:
            with pytest.raises(mcp.MCPError, match="not found"):
                async with client.listen(tools_list_changed=True):
                    pass

    asyncio.run(session())


def test_callers_at_once_each_get_their_own_user_and_zone(served, user):
    async def session(name):
        async with over_http(served, user=f"{user}/{name} é", time_zone="Asia/Tokyo") as client:
            await call(client, "add_memory", text=f"My name is {name}.")
            return await call(client, "search_memory", query="name")

    async def sessions():
        return await asyncio.gather(*map(session, names))

    names = ["Ana", "Ben", "Cyd", "Dee"]
    for name, found in zip(names, asyncio.run(sessions()), strict=True):
        assert [it for it in names if it in found] == [name] and "+09:00" in found
    assert served.search(f"{user}/Ana é", "name")


def test_a_key_that_is_bound_to_one_user_names_them_and_keeps_its_limits(served):
    served.add("ana", ["The kettle is blue."])

    async def session():
        async with over_http(served, "anas") as client:
            assert "read-only" in await call(client, "add_memory", fails=True, text="It is red.")
            assert "403" in await call(client, "erase_memory", fails=True, session_id="session", dry_run=False)
            return await call(client, "search_memory", query="kettle")

    assert asyncio.run(session()).endswith("The kettle is blue.")


@pytest.mark.parametrize(
    ("key", "query", "status", "cause"),
    [
        ("wrong", "user=ana", 401, "valid key"),
        ("anas", "user=ben", 403, "does not reach"),
        ("all", "", 422, "?user="),
        ("all", "user_id=ana", 422, "takes user"),
        ("anas", "user=ben&user=ana", 422, "once each"),
    ],
)
def test_a_host_that_is_set_up_wrongly_is_told_why(served, key, query, status, cause):
    response = httpx.post(f"{served.url}/mcp?{query}", json={}, headers={"X-Api-Key": key})
    assert refusal(response)[0] == status and cause in reason(response)
