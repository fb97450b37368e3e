"""The agent-memory-bench arm with `--hooks`, run as Claude Code would run what it builds."""

import hashlib
import importlib
import json
import subprocess
from types import SimpleNamespace

from tests.client import harnesses
from tests.client.test_arms import checkout, minutebook_arm  # noqa: F401


def test_the_arm_gives_a_prompt_its_memories_and_keeps_a_ledger(checkout, minutebook_arm, minutebook, tmp_path):  # noqa: F811
    row = {"role": "user", "content": "Quote every path in the deploy script.", "ts": "2026-06-23T09:00:00Z"}
    checkout(harnesses.AGENT_MEMORY_BENCH | {"past.jsonl": json.dumps(row), "base.md": "Project notes."})
    minutebook_arm("agent-memory-bench", "--hooks")
    importlib.invalidate_caches()
    adapter = importlib.import_module("adapters.minutebook.adapter").MinutebookAdapter("staging", "base.md")
    adapter.ingest(SimpleNamespace(root=tmp_path, sessions={"past.jsonl": "sha"}, verify=lambda: None), "pilot")
    spec = adapter.build(tmp_path / "a session", "pilot")
    ((event, (group,)),) = json.loads((spec.config_dir / "settings.json").read_text())["hooks"].items()
    assert (adapter.admission_signal().required_hooks, spec.bare) == ((event,), False)

    def prompt(session_id):
        body = {"session_id": session_id, "transcript_path": "none.jsonl", "cwd": ".", "hook_event_name": event}
        stdin = json.dumps(body | {"prompt": "Fix the deploy script."}).encode()
        return subprocess.check_output(group["hooks"][0]["command"], shell=True, input=stdin, env=spec.env)

    output = prompt("one")
    assert "Quote every path" in json.loads(output)["hookSpecificOutput"]["additionalContext"]
    minutebook.fail(503, route="search", user_id=spec.env["MINUTEBOOK_USER"])
    assert json.loads(prompt("two")) == {}

    (served,), (failed,) = (adapter.read_hook_ledger(name, spec.config_dir) for name in ("one", "two"))
    assert (served["event"], served["exit_code"], served["hook_error"]) == (event, 0, None)
    assert served["output_sha256"] == hashlib.sha256(output).hexdigest()
    assert "503" in failed["hook_error"]
    assert len(minutebook.requests("add", user_id=spec.env["MINUTEBOOK_USER"])) == 1
