"""The arm for agent-memory-bench (GiulioDER/agent-memory-bench): Claude Code with the published MCP server and hook."""

from __future__ import annotations

import hashlib
import json
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from harness import instructions
from harness.adapters.base import ArmSpec, CorpusManifest, IngestReport, MemoryAdapter
from harness.gate import AdmissionSignal

from minutebook_client import Message
from minutebook_client.harnesses import prompt_hook
from minutebook_client.harnesses.feeds import from_transcript
from minutebook_client.harnesses.run import Run, current_run, digest
from minutebook_client.messages import encode_message
from minutebook_common.settings import variable


class MinutebookAdapter(MemoryAdapter):
    name = "minutebook"
    config_path = Path(__file__).with_name("submission") / "config.frozen.json"
    """A submission's adapter points this at the copy that was reviewed."""

    def __init__(
        self, staging_root: str | Path, base_prompt_file: str | Path, instruction: str | None = None, **later: Any
    ) -> None:
        self.config = self._frozen()
        self.base_prompt_file = Path(base_prompt_file)
        self.instruction = instruction

    def _run(self) -> Run:
        """Not begun until it is needed, so that the harness's dry run needs no server."""
        return current_run(self.config["top_k"], self.config["max_tokens"])

    @classmethod
    def _frozen(cls) -> Any:
        return json.loads(cls.config_path.read_bytes())

    @classmethod
    def shared_instruction(cls, **options: Any) -> str:
        return str(instructions.compose(cls.name, cls._frozen()["search_sentence"], **options))

    def ingest(self, corpus: CorpusManifest, namespace: str) -> IngestReport:
        corpus.verify()
        run, started = self._run(), time.monotonic()
        sessions = [_read_transcript(Path(corpus.root, path)) for path in corpus.sessions]
        # In order of time: paths give away the label, and so would their order.
        for messages in sorted(sessions, key=_chronological):
            run.add(namespace, "transcript", messages)
        models = (run.info or {}).get("models") or ()
        return IngestReport(
            arm=self.name,
            namespace=namespace,
            sessions_offered=len(sessions),
            items_stored=sum(map(len, sessions)),
            wall_time_ms=1000 * (time.monotonic() - started),
            local_model=", ".join(model["name"] for model in models) or None,
            notes=("items_stored counts messages; a tool call and its result are two",),
        )

    def build(self, session_dir: Path, namespace: str, **later: Any) -> ArmSpec:
        run = self._run()
        instruction = (self.instruction or self.shared_instruction()).rstrip()
        run.require_memories(namespace, instruction)
        session_dir.mkdir(parents=True, exist_ok=True)
        prompt = instruction.encode() + b"\n\n" + self.base_prompt_file.read_bytes()
        (session_dir / "prompt.md").write_bytes(prompt)

        environment = {
            "MINUTEBOOK_URL": run.client.url,
            "MINUTEBOOK_API_KEY": variable("API_KEY"),
            "MINUTEBOOK_AUTH_SCHEME": variable("AUTH_SCHEME"),
            "MINUTEBOOK_USER": run.user_id(namespace),
            "MINUTEBOOK_TOP_K": str(run.top_k),
            "MINUTEBOOK_MAX_TOKENS": str(run.max_tokens),
        }
        server = {"command": sys.executable, "args": ["-m", "minutebook_client.mcp_command"], "env": environment}
        mcp_config = session_dir / "minutebook.mcp.json"
        mcp_config.touch(0o600)  # it holds the key
        mcp_config.write_text(json.dumps({"mcpServers": {self.config["server_name"]: server}}, indent=2))

        prefix, hooked = self.config["tool_prefix"], {}
        if self.config.get("hooks"):
            hooked = prompt_hook.install(session_dir, environment, self.config["recall_ms"])
        return ArmSpec(
            arm=self.name,
            mcp_config=str(mcp_config),
            append_system_prompt_file=session_dir / "prompt.md",
            memory_tool_prefix=prefix,
            extra_allowed_tools=tuple(prefix + tool for tool in self.config["allowed_tools"]),
            config_dir_digest=_sha256(self.config_path.read_bytes() + prompt),
            metadata={"prompt_sha256": _sha256(prompt), "memory_event_tools": {f"{prefix}search_memory": "retrieve"}},
            **hooked,
        )

    def read_hook_ledger(self, session_id: str | None, config_dir: str | Path) -> tuple[dict[str, Any], ...]:
        return prompt_hook.read_ledger(session_id, Path(config_dir))

    def admission_signal(self) -> AdmissionSignal:
        hooks = (prompt_hook.EVENT,) if self.config.get("hooks") else ()
        return AdmissionSignal(arm=self.name, mcp_tool_prefixes=(self.config["tool_prefix"],), required_hooks=hooks)

    def describe(self) -> dict[str, Any]:
        return {
            **self._run().describe(),
            "arm": self.name,
            "config_sha256": _sha256(self.config_path.read_bytes()),
            "package_pin": f"minutebook-client=={version('minutebook-client')}",
        }


def _read_transcript(path: Path) -> list[Message]:
    return from_transcript(json.loads(line) for line in path.read_bytes().splitlines() if line.strip())


def _chronological(messages: list[Message]) -> tuple[int, str]:
    wire = [encode_message(message) for message in messages]
    return next((message["timestamp"] for message in wire if "timestamp" in message), 0), digest(wire)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
