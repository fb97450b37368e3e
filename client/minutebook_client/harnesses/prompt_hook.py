"""The plugin's recall hook in agent-memory-bench, whose gate wants a ledger of each run. As a program, it keeps one."""

from __future__ import annotations

import hashlib
import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from minutebook_hooks import state

EVENT = "UserPromptSubmit"
_LEDGER = "hook-ledger.jsonl"


def install(session_dir: Path, environment: dict[str, str], recall_ms: int) -> dict[str, Any]:
    """Write a session's Claude Code settings, and return the fields of its `ArmSpec`."""
    config_dir = session_dir.absolute() / "claude-config"
    config_dir.mkdir(exist_ok=True)
    (config_dir / _LEDGER).unlink(missing_ok=True)
    # With -P, nothing is imported from the task's repository.
    hook = {"type": "command", "command": shlex.join([sys.executable, "-P", "-m", __name__])}
    (config_dir / "settings.json").write_text(json.dumps({"hooks": {EVENT: [{"hooks": [hook]}]}}, indent=2))
    own = {"HOOKS": "recall", "RECALL_MS": str(recall_ms), "STATE_DIR": str(config_dir / "minutebook")}
    settings = {**environment, **{f"MINUTEBOOK_{name}": value for name, value in own.items()}}
    return {"bare": False, "config_dir": config_dir, "env": settings}  # a bare session runs no hooks


def read_ledger(session_id: str | None, config_dir: Path) -> tuple[dict[str, Any], ...]:
    path = config_dir / _LEDGER
    entries = map(json.loads, path.read_bytes().splitlines() if path.exists() else ())
    return tuple(entry for entry in entries if session_id in (None, entry["session_id"]))


def main() -> None:
    event = sys.stdin.buffer.read()
    state.turn_on()  # in the session's own folder
    done = subprocess.run([sys.executable, "-P", "-m", "minutebook_hooks"], input=event, stdout=subprocess.PIPE)
    entry = {
        "event": EVENT,
        "session_id": json.loads(event)["session_id"],
        "exit_code": done.returncode,
        "output_sha256": hashlib.sha256(done.stdout).hexdigest() if done.stdout else None,
        # The hook hides a failure from the session, but it must not pass for a prompt that no memory bears on.
        "hook_error": (state.read("trouble/recall") or {}).get("reason"),
    }
    with (state.folder().parent / _LEDGER).open("a") as ledger:
        print(json.dumps(entry), file=ledger)
    sys.stdout.buffer.write(done.stdout)


if __name__ == "__main__":
    main()
