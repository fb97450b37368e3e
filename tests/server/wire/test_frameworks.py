"""What an agent framework holds goes into an Add as it is, built here from each SDK's own types."""

import base64
import json

import pytest
from anthropic import types as anthropic
from openai.types import chat, responses

from minutebook_client import Client
from minutebook_server.store.keys import key_of
from minutebook_server.wire.digests import digests_of
from tests.commands import output, records
from tests.pictures import landscape, saved

PNG = base64.b64encode(saved(landscape(1)).data).decode()
URL = f"data:image/png;base64,{PNG}"
ARGUMENTS = '{"city": "Tromsø"}'
CALL, RESULT = f"[tool_use weather c1] {ARGUMENTS}", "[tool_result c1] Sleet until noon."
PICTURE = {"type": "image_url", "image_url": {"url": URL}}


def text(said):
    return {"type": "text", "text": said}


CHAT = [
    chat.ChatCompletionUserMessageParam(role="user", name="Odile", content=[text("Is it dry?"), PICTURE]),
    chat.ChatCompletionMessage(
        role="assistant",
        tool_calls=[{"id": "c1", "type": "function", "function": {"name": "weather", "arguments": ARGUMENTS}}],
    ),
    chat.ChatCompletionToolMessageParam(role="tool", tool_call_id="c1", content="Sleet until noon."),
    chat.ChatCompletionMessage(role="assistant", refusal="I cannot promise."),
]
RESPONSES = [
    responses.EasyInputMessageParam(
        role="user",
        content=[
            {"type": "input_text", "text": "Is it dry?"},
            {"type": "input_image", "image_url": URL, "detail": "low"},
        ],
    ),
    responses.ResponseFunctionToolCall(type="function_call", call_id="c1", name="weather", arguments=ARGUMENTS),
    {"type": "function_call_output", "call_id": "c1", "output": "Sleet until noon."},
    responses.ResponseOutputMessage(
        id="m1",
        type="message",
        role="assistant",
        status="completed",
        content=[{"type": "output_text", "text": "I cannot promise.", "annotations": []}],
    ),
]
ANTHROPIC = [
    anthropic.UserMessageParam(
        role="user",
        content=[
            text("Is it dry?"),
            anthropic.ImageBlockParam(type="image", source={"type": "base64", "media_type": "image/png", "data": PNG}),
        ],
    ),
    {
        "role": "assistant",
        "content": [anthropic.ToolUseBlock(type="tool_use", id="c1", name="weather", input=json.loads(ARGUMENTS))],
    },
    anthropic.UserMessageParam(
        role="user",
        content=[
            anthropic.ToolResultBlockParam(type="tool_result", tool_use_id="c1", content=[text("Sleet until noon.")])
        ],
    ),
    {"role": "assistant", "content": [anthropic.TextBlock(type="text", text="I cannot promise.")]},
]


def listed(server, user):
    return [(it["role"], it["content"]) for it in server.post("/messages", {"user_id": user}).json()["data"]]


@pytest.mark.parametrize("history", [CHAT, RESPONSES, ANTHROPIC], ids=["chat", "responses", "anthropic"])
def test_each_sdks_history_is_the_same_trajectory(server, user, history):
    with Client(server.url) as client:
        assert [client.add(user, history, request_id="once").warnings for _ in range(2)] == [(), ()]
    assert listed(server, user) == [
        ("user", [text("Is it dry?"), PICTURE]),
        ("assistant", CALL),
        ("tool", RESULT),
        ("assistant", "I cannot promise."),
    ]
    assert f"tool: {RESULT}" in str(server.search(user, "sleet"))


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        (
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "x"}, text("Yes.")]},
            [("assistant", [text("[thinking] Hm."), text("Yes.")])],
        ),
        (
            {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "Hm."}]},
            [("assistant", "[thinking] Hm.")],
        ),
        (
            {"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "tides"}},
            [("assistant", '[tool_use web_search w] {"action": {"query": "tides"}}')],
        ),
        (
            {"type": "mcp_call", "id": "m", "name": "add", "arguments": "{}", "output": "Stored."},
            [("assistant", '[tool_use add m] {}\n{"output": "Stored."}')],
        ),
        (
            {"role": "user", "content": [{"type": "tool_result", "content": "No.", "is_error": True}, text("Again.")]},
            [("tool", '[tool_result] No.\n{"is_error": true}'), ("user", "Again.")],
        ),
        (
            {
                "type": "computer_call_output",
                "call_id": "c",
                "output": {"type": "computer_screenshot", "image_url": URL},
            },
            [("tool", [text("[tool_result c]"), PICTURE])],
        ),
        (
            {"role": "user", "content": [{"type": "document", "source": {"type": "text", "data": "Lease."}}]},
            [("user", "Lease.")],
        ),
        (
            {"role": "tool", "tool_call_id": "c", "content": [{"type": "city", "name": "Oslo", "state": "completed"}]},
            [("tool", '[tool_result c] {"type": "city", "name": "Oslo", "state": "completed"}')],
        ),
        (
            {"role": "assistant", "reasoning_content": "Hm.", "audio": {"id": "a", "transcript": "Yes."}},
            [("assistant", [text("[thinking] Hm."), text("Yes.")])],
        ),
        ({"role": "function", "name": "clock", "content": "9:00"}, [("tool", "[tool_result clock] 9:00")]),
    ],
)
def test_other_blocks_and_items_keep_their_words(server, user, sent, kept):
    assert "warnings" not in server.add(user, [sent])
    assert listed(server, user) == kept


@pytest.mark.parametrize(
    "junk", [None, 7, "x", [], [None], {}, {"type": []}, [{"function": 3}], [[{"type": "tool_use"}]]]
)
def test_no_shape_of_these_fields_is_an_error_of_ours(server, user, junk):
    fields = ("name", "tool_calls", "function_call", "tool_call_id", "refusal", "type")
    sent = [{"role": "assistant", "content": "Kept.", name: junk} for name in fields]
    for kind in ("tool_use", "tool_result", "thinking", "reasoning", "image", "input_image", "document", "input_text"):
        block = dict.fromkeys(("content", "input", "source", "summary", "text", "name", "id", "image_url"), junk)
        sent += [block | {"type": kind}, {"role": "user", "content": [block | {"type": kind}]}]
    server.add(user, sent)
    assert str(listed(server, user)).count("Kept.") == len(fields)


def test_a_name_is_the_speaker_and_outlasts_an_export(server, user, new_database, start_server, tmp_path):
    names = {"Odile": "Nantes", "data analyst 2": "Derby", "Summary": "Perth"}
    server.add(user, [{"role": "user", "name": name, "content": f"I live in {town}."} for name, town in names.items()])
    output("export", tmp_path / "all", "--user", user, "--database-url", server.database_url)
    output("import", tmp_path / "all", "--database-url", url := new_database(), "--profile", "lexical")
    assert [it["name"] for it in records("export", "-", "--database-url", url)[1]["messages"]] == list(names)
    for one in (server, start_server("--database-url", url)):
        for name, town in names.items():
            (item,) = one.search(user, "home", only={"speaker": name})
            assert item["content"].endswith(f"\n{name}: I live in {town}.")
    with Client(server.url) as client:
        assert [it.name for it in client.messages(user).items] == list(names)


def test_another_call_under_one_request_id_is_another_body(server, user):
    def sent(city):
        return [{"role": "assistant", "content": [{"type": "tool_use", "name": "weather", "input": {"city": city}}]}]

    server.add(user, sent("Oslo"), request_id="1")
    assert server.try_add(user, sent("Bergen"), request_id="1").status_code == 409


def test_a_retry_of_what_an_earlier_release_stored_without_its_tools_stores_nothing(server, user):
    sent = [{"role": "user", "name": "Odile", "content": "Is it dry?"}, RESPONSES[2]]
    server.add(user, ["Is it dry?"], request_id="1")
    earlier = digests_of("session", sent).earlier
    assert (
        earlier.hex() == "01f1ec4c769c0bafcbb75161efd644181f52c5ebbfde51b3185209db3350e11e4e"
    )  # as release 0.3 made it
    server.sql("UPDATE requests SET digest = %(digest)s WHERE user_key = %(key)s", digest=earlier, key=key_of(user))
    assert "an earlier release stored this Add" in server.add(user, sent, request_id="1")["warnings"][0]
    assert listed(server, user) == [("user", "Is it dry?")]


def test_strict_refuses_what_the_contract_lacks(start_server, user):
    server = start_server(profile="testing")
    for message in (CHAT[0], CHAT[2], RESPONSES[0], RESPONSES[2], ANTHROPIC[0], ANTHROPIC[2]):
        assert server.try_add(user, [message]).status_code == 422
    assert listed(server, user) == []
