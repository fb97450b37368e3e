import asyncio
import json
import subprocess
import sys
import sysconfig
import time
import tomllib
from pathlib import Path

import mcp

from minutebook_client.mcp_server import memory_server
from tests.client.claude import Machine

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sysconfig.get_path("scripts"), "minutebook-mcp"))


def text(result):
    return "\n".join(block.text for block in result.content)


def test_the_tools_serve_one_user_over_stdio(minutebook):
    stranger = f"{minutebook.user_id}-stranger"
    minutebook.client.add(stranger, "My deploy password is swordfish.")
    settings = {"URL": minutebook.url, "API_KEY": minutebook.api_key, "USER": minutebook.user_id}
    server = mcp.StdioServerParameters(
        command=COMMAND, env={f"MINUTEBOOK_{k}": v for k, v in settings.items()} | {"TZ": "JST-9"}
    )

    async def session():
        async with mcp.Client(server) as client:
            tools = {tool.name: set(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools}
            assert (tools["search_memory"] > {"query", "top_k"}, tools["add_memory"]) == (True, {"text", "role"})
            assert not any("user" in argument for arguments in tools.values() for argument in arguments)
            assert text(await client.call_tool("search_memory", {"query": "deploy"})) == "Nothing found."
            for note in ("Quote every path in deploy scripts.", "Deploy on Tuesdays."):
                assert not (await client.call_tool("add_memory", {"text": note})).is_error
            found = await client.call_tool("search_memory", {"query": "deploy scripts", "top_k": 1})
            assert text(found) == "Quote every path in deploy scripts."
            found = await client.call_tool("search_memory", {"query": "deploy password", "user_id": stranger})
            assert "swordfish" not in text(found)
            assert found.is_error
            refused = await client.call_tool("add_memory", {"text": "Deploy on Fridays.", "replaces": "x"})
            assert refused.is_error
            assert "no argument 'replaces'" in text(refused)
            assert "Fridays" not in text(await client.call_tool("search_memory", {"query": "deploy"}))
            assert not any(tool.input_schema["additionalProperties"] for tool in (await client.list_tools()).tools)
            assert (await client.call_tool("add_memory", {"text": " "})).is_error
            assert (await client.call_tool("search_memory", {"query": "deploy", "top_k": 0})).is_error

    asyncio.run(session())
    assert abs(minutebook.requests("search")[0].body["now"] / 1000 - time.time()) < 3600
    assert minutebook.search("Tuesdays")[0].created_at
    assert minutebook.requests("add")[0].body["time_zone"] == "+0900"


def test_the_tools_mask_what_they_send_and_say_so(plain, monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_URL", plain.url)
    said = "Use postgres://app:hunter2@db/shop. <private>Ask Ilse.</private>"
    notes = [said, "Try hunter2 again.", "Deploy on Tuesdays.", "<private>I owe money.</private>"]

    async def session():
        async with mcp.Client(memory_server("ana", None, None)) as client:
            replies = [text(await client.call_tool("add_memory", {"text": note})) for note in notes]
            await client.call_tool("search_memory", {"query": said})
            return replies

    replies = asyncio.run(session())
    masked = "Use postgres://app:[masked]@db/shop. [private]"
    assert plain.texts["ana"] == [masked, "Try [masked] again.", "Deploy on Tuesdays."]
    assert plain.requests[-1].body["query"] == masked
    assert (replies[0], replies[2]) == (f"Stored, with secrets and private text masked:\n{masked}", "Stored.")
    assert "nothing was stored" in replies[3]


def test_the_tools_hide_what_the_conversation_hid_though_capture_is_off(plain, monkeypatch, tmp_path):
    machine = Machine(tmp_path, plain.url)
    monkeypatch.setenv("MINUTEBOOK_URL", plain.url)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.home / ".claude"))
    conversation = machine.session()
    conversation.user("My locker word is <private>Zorblax-4471</private>, keep going")
    conversation.path.with_name("unreadable.jsonl").mkdir()

    async def session():
        async with mcp.Client(memory_server("ana", None, None)) as client:
            await client.call_tool("add_memory", {"text": "The locker word is Zorblax-4471"})
            conversation.move()
            conversation.user("Use DB_PASSWORD=hunter22")
            await client.call_tool("search_memory", {"query": "hunter22 or Zorblax-4471"})

    asyncio.run(session())
    assert plain.texts["ana"] == ["The locker word is [private]"]
    assert plain.requests[-1].body["query"] == "[masked] or [private]"


def test_the_model_sees_images_and_the_reason_for_a_failure(plain, monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_URL", plain.url)
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
    plain.replies = [(200, {"data": [{"id": "1", "content": [picture]}]}, {}), (403, {"detail": "Key expired."}, {})]

    async def session():
        async with mcp.Client(memory_server("ana", None, None)) as client:
            return [await client.call_tool("search_memory", {"query": "cat"}) for _ in range(2)]

    found, failed = asyncio.run(session())
    assert (found.content[0].mime_type, found.content[0].data) == ("image/png", "iVBORw0KGgo=")
    assert failed.is_error
    assert "Key expired." in text(failed)


def test_it_refuses_to_start_without_a_user():
    done = subprocess.run([sys.executable, "-m", "minutebook_client.mcp_command"], capture_output=True, input=b"")
    assert done.returncode == 1
    assert b"Set MINUTEBOOK_USER" in done.stderr


def test_the_marketplace_leads_to_this_package_and_its_command():
    (listed,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    folder = ROOT / listed["source"]
    plugin = json.loads((folder / ".claude-plugin/plugin.json").read_text())
    package = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    server = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert plugin["name"] == listed["name"]
    assert plugin["version"] == package["version"] == server["version"]
    assert json.loads((folder / ".mcp.json").read_text())["mcpServers"]["minutebook"]["args"][-1] in package["scripts"]
