"""The arms against a real Minutebook, called as their harnesses call them."""

import asyncio
import importlib
import json
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import httpx
import mcp
import openai
import pytest

from minutebook_client import Message, MinutebookError, StatusError
from minutebook_client.harnesses import command, provenance
from minutebook_client.harnesses.run import begun, current_run
from minutebook_common import mcp_tools
from tests.client import harnesses
from tests.standin import OPENAI_KEY, StandIn

HARNESS_MODULES = ("memory_bench", "src", "agents", "config", "harness", "adapters")


@pytest.fixture(autouse=True)
def checkout(minutebook_server, monkeypatch, tmp_path):
    """Writes a harness's files into the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MINUTEBOOK_URL", minutebook_server.url)
    monkeypatch.setenv("MINUTEBOOK_API_KEY", minutebook_server.api_key)
    loaded = set(sys.modules)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        importlib.invalidate_caches()

    yield write
    current_run.cache_clear()
    while begun:
        begun.pop().close()
    provenance.typed.clear()
    for name in set(sys.modules) - loaded:
        if name.partition(".")[0] in HARNESS_MODULES or name.startswith("minutebook_client.harnesses."):
            del sys.modules[name]


@pytest.fixture
def minutebook_arm(monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["minutebook-arm", *arguments])
        command.main()

    return run


def arm(name):
    return importlib.import_module(f"minutebook_client.harnesses.{name}")


def next_run():
    current_run.cache_clear()
    return current_run()


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("omb", harnesses.OMB),
        ("ama-bench", harnesses.AMA_BENCH),
        ("arena", harnesses.ARENA),
        ("arena", harnesses.UNIFIED_MEMORY_AGENT),
    ],
)
def test_the_command_registers_the_arm_and_hands_over(name, files, checkout, minutebook_arm, capsys):
    with pytest.raises(SystemExit, match=r"not installed|top folder"):
        minutebook_arm(name)
    checkout(files)
    minutebook_arm(name, "--help", "--use", "minutebook")
    assert capsys.readouterr().out == "['--help', '--use', 'minutebook'] ['minutebook']\n"
    (record,) = Path("minutebook-runs").iterdir()
    assert json.loads(record.read_text())["info"]["fingerprint"] == current_run().client.info()["fingerprint"]


@pytest.mark.parametrize(("name", "said"), [("URL", "gave no answer"), ("API_KEY", "401"), ("TOP_K", "whole number")])
def test_bad_settings_stop_the_run_before_it_starts(name, said, checkout, minutebook_arm, monkeypatch, nowhere, capsys):
    checkout(harnesses.AMA_BENCH)
    monkeypatch.setenv(f"MINUTEBOOK_{name}", nowhere)
    with pytest.raises(SystemExit, match=said):
        minutebook_arm("ama-bench", "--method=minutebook")
    assert not capsys.readouterr().out


def test_runs_are_apart_unless_the_namespace_is_fixed(monkeypatch):
    history = [Message("The kiln is hot."), Message("The kiln is cold.")]
    first = current_run()
    first.add("ana", "monday", history)
    with pytest.raises(MinutebookError, match="finds nothing"):
        next_run().search("ana", "kiln")

    monkeypatch.setenv("MINUTEBOOK_NAMESPACE", first.namespace)
    next_run().add("ana", "monday", history)
    assert len(current_run().search("ana", "kiln")) == 2
    for name, value in (("TOP_K", "1"), ("MAX_TOKENS", "7")):
        with monkeypatch.context() as sweep:
            sweep.setenv(f"MINUTEBOOK_{name}", value)
            assert len(next_run().search("ana", "kiln")) == 1
    assert len(Path(f"minutebook-runs/{first.namespace}.jsonl").read_text().splitlines()) == 4


def test_the_record_says_how_to_repeat_the_run_and_holds_no_secret(checkout, minutebook_arm):
    checkout(harnesses.AMA_BENCH)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.test"]
    for words in (["init", "-q"], ["add", "src"], ["commit", "-qm", "A harness"]):
        subprocess.run([*git, *words], check=True)
    secrets = ["--api-key", "hush1", "--llm_token=hush2", "https://me:hush3@host/v1?key=hush4", '{"apiKey": "hush5"}']
    minutebook_arm("ama-bench", "--max-tokens", "9", "--tokenizer=bpe", *secrets, "--method", "minutebook")
    (path,) = Path("minutebook-runs").iterdir()
    record, head = json.loads(path.read_text()), subprocess.check_output(["git", "rev-parse", "HEAD"], text=True)
    assert (record["client"], record["harness"]) == (
        version("minutebook-client"),
        {"commit": head.strip(), "dirty": False},
    )
    assert record["command"].startswith("minutebook-arm ama-bench --max-tokens 9 --tokenizer=bpe --api-key ")
    assert record["command"].endswith(" --method minutebook")
    assert record["info"]["method"] >= 2
    assert "hush" not in path.read_text()


@pytest.mark.parametrize(
    ("ending", "warning"),
    [
        ("pass", "another run"),
        ("sys.exit(0)", "another run"),
        ("sys.exit(3)", "a partial run"),
        ("raise KeyboardInterrupt", "a partial run"),
        ("os._exit(9)", "a partial run"),
    ],
)
def test_a_namespace_that_holds_a_run_is_warned_of(checkout, monkeypatch, user, capsys, ending, warning):
    adds = "from minutebook_client.harnesses.run import *\ncurrent_run().add('ana', 'monday', [Message('Hello.')])"
    checkout(harnesses.AMA_BENCH | {"src/run.py": f"import os, sys\n{adds}\n{ending}"})
    monkeypatch.setenv("MINUTEBOOK_NAMESPACE", user)
    program = [sys.executable, "-c", "from minutebook_client.harnesses.command import main; main()"]
    first = subprocess.run([*program, "ama-bench", "--subset", "one"], capture_output=True, text=True)
    assert "warning" not in first.stderr

    for _ in range(2):  # one that only searches adds no warning of its own
        (said,) = next_run().warnings
        assert f"{user} already holds {warning}, of 20" in said
        assert "by minutebook-arm ama-bench --subset one." in said
        assert said in capsys.readouterr().err


def test_a_run_that_was_completed_is_no_longer_partial(monkeypatch, user):
    monkeypatch.setenv("MINUTEBOOK_NAMESPACE", user)
    monkeypatch.delattr(sys, "last_value", raising=False)
    for failed, warning in ((True, "This one completes it"), (False, "What is stored is reused")):
        (run := next_run()).add("ana", "monday", [Message("Hello.")])
        run.failed = failed
        run.close()
        (said,) = next_run().warnings
        assert warning in said


def test_a_miss_passes_but_a_lost_memory_stops_the_run(monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_MAX_TOKENS", "1")
    run = current_run()
    run.add("ana", "monday", [Message("The kiln is hot.")])
    assert run.search("ana", "kiln") == []
    run.client.delete(run.user_id("ana"))
    with pytest.raises(MinutebookError, match="lost its data"):
        run.search("ana", "kiln")


def test_any_server_is_an_arm(plain, monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_URL", plain.url)
    run = current_run()
    run.add("ana", "monday", [Message("Hello.")])
    assert (run.info, run.search("ana", "any")[0].text) == (None, "Hello.")
    plain.replies = [(200, {}, {}), (404, {}, {}), (401, {}, {})]
    with pytest.raises(StatusError, match="search answered 401"):
        next_run()


def test_omb(checkout, minutebook):
    checkout(harnesses.OMB)
    provider = arm("omb").MinutebookProvider()
    provider.run.user_id = lambda user: minutebook.user_id if user == "conv-1" else user + minutebook.user_id

    def session(day, user):
        turns = [{"speaker": "Ana", "text": f"Kiln load {day}.{number} of {user}"} for number in range(4)]
        return arm("omb").Document(f"answer_{day}", json.dumps(turns), user, None, f"2023-05-{day:02}", "answer")

    provider.ingest([session(day, user) for user in ("conv-1", "conv-2") for day in (1, 10, 2)])
    sent = [request.body for request in minutebook.requests("add")]
    assert [body["messages"][0]["content"] for body in sent] == [f"Ana: Kiln load {n}.0 of conv-1" for n in (1, 2, 10)]
    assert "answer" not in json.dumps(sent)

    documents, raw = asyncio.run(provider.async_retrieve("kiln", user_id="conv-1", query_timestamp="2020", filters={}))
    assert (len(documents), raw) == (12, None)
    assert all(document.content.endswith("conv-1") for document in documents)
    assert len(provider.retrieve("kiln", 3, "conv-1", None)[0]) == 3


def test_ama_bench(checkout):
    checkout(harnesses.AMA_BENCH)
    method = arm("ama_bench").MinutebookMethod()

    def episode(thing):
        steps = "\n".join(f"Step {n}:\nAction: open drawer\nObservation: a {thing}\nand dust\n" for n in range(10, 40))
        return method.memory_retrieve(method.memory_construction(steps, "Tidy up."), "What was seen at step 27?")

    with ThreadPoolExecutor() as pool:
        key, pen, again = pool.map(episode, ["key", "pen", "key"])
    assert "Step 27:\nAction: open drawer\nObservation: a key\nand dust" in key
    assert "pen\n" not in key and "key" not in pen
    assert again == key


def test_arena(checkout):
    checkout(harnesses.ARENA)
    chunks = [f'DATE: 1:41 pm on 12 January, 2024\nCONVERSATION:\nAna said, "My cat is {name}."' for name in "PQ"]

    async def play(reader, positions, model="gpt-4o-mini"):
        agent = arm("arena").MinutebookAgent(client=reader, model_name=model)
        questions = [SimpleNamespace(position=position) for position in positions]
        agent.prepare_sample(SimpleNamespace(task_id="sample", chunks=chunks, questions=questions))
        answers = []
        for position, chunk in enumerate(chunks):
            await agent.add_memory_async(chunk)
            answers += await agent.QA_batch_async(["Which cat?"] * positions.count(position))
        return answers

    async def runs():
        async with openai.AsyncOpenAI(base_url=standin.url, api_key=OPENAI_KEY) as reader:
            assert await play(reader, [1, 1]) == await play(reader, [1, 1]) == ["2", "2"]
            # A repeat must not show the first question what came after it.
            assert await play(reader, [0, 1]) == await play(reader, [0, 1]) == ["1", "2"]
            assert {request.body["temperature"] for request in standin.requests} == {0}
            assert await play(reader, [1, 1], "gpt-6-luna") == ["2", "2"]
            standin.fail(400)
            assert (await play(reader, [1]))[0].startswith("ERROR")

    with StandIn() as standin:
        standin.reply = lambda request: f"<think>Counting.</think> {request.text.count('Ana: My cat is')}"
        asyncio.run(runs())


def test_agent_memory_bench(checkout, minutebook_arm, monkeypatch, tmp_path):
    rows = [
        {"role": "user", "content": "Quote every\u2028path.", "ts": "2026-06-23T09:00:00Z"},
        {"role": "assistant", "content": "", "tool_name": "Bash", "tool_input": "ls", "tool_result": "deploy.sh"},
    ]
    transcript = "\ufeff" + "".join(json.dumps(row, ensure_ascii=False) + "\r\n" for row in rows)
    checkout(harnesses.AGENT_MEMORY_BENCH | {"sessions/stale.jsonl": transcript, "base.md": "Project notes."})
    minutebook_arm("agent-memory-bench")
    with pytest.raises(SystemExit, match="already there"):
        minutebook_arm("agent-memory-bench")
    folder = Path("adapters/minutebook")
    assert "mcp==" in (folder / "versions.lock").read_text()
    assert (folder / "VENDOR_REVIEW.md").exists()
    assert (folder / "instruction_appendix.md").stat().st_size <= 1200

    importlib.invalidate_caches()
    adapter_class = importlib.import_module("adapters.minutebook.adapter").MinutebookAdapter
    adapter = adapter_class("staging", "base.md")
    assert (adapter.config["top_k"], adapter.config["max_tokens"]) == (
        mcp_tools.DEFAULT_TOP_K,
        mcp_tools.DEFAULT_MAX_TOKENS,
    )
    with pytest.raises(MinutebookError, match="finds nothing"):
        adapter.build(tmp_path / "early", "pilot")
    corpus = SimpleNamespace(root=tmp_path, sessions={"sessions/stale.jsonl": "sha"}, verify=lambda: None)
    assert adapter.ingest(corpus, "pilot").items_stored == 3
    assert adapter.describe()["info"]["profile"] == "testing"

    first, second = (adapter_class("staging", "base.md").build(tmp_path / name, "pilot") for name in ("one", "two"))
    assert first.config_dir_digest == second.config_dir_digest
    assert first.extra_allowed_tools == (adapter.admission_signal().mcp_tool_prefixes[0] + "search_memory",)
    prompt = first.append_system_prompt_file.read_text()
    assert prompt.startswith("Protocol.") and prompt.endswith("\n\nProject notes.")
    assert stat.S_IMODE(Path(first.mcp_config).stat().st_mode) == 0o600

    async def search():
        server = json.loads(Path(first.mcp_config).read_text())["mcpServers"]["minutebook"]
        async with mcp.Client(mcp.StdioServerParameters(**server)) as client:
            return str(await client.call_tool("search_memory", {"query": "deploy.sh"}))

    found = asyncio.run(search())
    assert "[tool_result] deploy.sh" in found
    assert "stale" not in found


def test_the_calls_of_agent_memory_benchs_hosted_adapter(minutebook):
    """Delete, then Adds of 256 messages at once, then a search; twice over, with the same request ids."""
    user = {"user_id": minutebook.user_id}
    http = httpx.Client(base_url=minutebook.url, headers={"Authorization": f"Bearer {minutebook.api_key}"})
    message = {"role": "assistant", "content": "tool_name: Read\ntool_input: {}", "timestamp": 1782205200000}

    def post(route, body, seconds=45):
        return http.post(f"/v1/{route}", json=body, timeout=seconds).raise_for_status()

    def add(number):
        ids = user | {"request_id": f"{number:064x}", "session_id": f"sessions/task/p{number}.jsonl"}
        messages = [message] * (255 if number == 0 else 1) + [{"role": "user", "content": f"marker{number}"}]
        assert (ids | {"success": True}).items() <= post("add", ids | {"messages": messages}).json().items()

    with http:
        for _ in range(2):
            assert isinstance(post("delete", user).json(), dict)
            with ThreadPoolExecutor(16) as pool:
                list(pool.map(add, range(16)))
            items = post("search", user | {"query": "marker7", "top_k": 12}, seconds=10).json()["data"]
            assert items[0]["session_id"] == "sessions/task/p7.jsonl"
            assert all(item["session_id"] and isinstance(item["score"], float) for item in items)
