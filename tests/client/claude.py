"""Claude Code as its plugins see it: transcripts in its format, and the commands of hooks.json, run by a shell."""

import io
import json
import os
import subprocess
import sys
import sysconfig
import uuid
from contextlib import chdir, redirect_stdout, suppress
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import psutil

from minutebook_client.capture import command
from tests.servers import ROOT, eventually

PLUGIN = ROOT / "client"
HOOKS = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
SCRIPTS = Path(sysconfig.get_path("scripts"))


class Machine:
    """A home folder with a project in it. Its variables are all that the processes get."""

    def __init__(self, folder, url, **settings):
        self.home = folder / f"ana {uuid.uuid4().hex[:8]}"
        self.state = self.home / ".local/state/minutebook"
        self.project = self.repository("my shop")
        # No test depends on how fast this machine is.
        settings = {"URL": url, "RECALL_MS": "60000"} | settings
        self.env = {"HOME": str(self.home), "PATH": os.defpath, "TZ": "JST-9"}
        self.env |= {f"MINUTEBOOK_{name}": value for name, value in settings.items()}

    def repository(self, name):
        (self.home / name / ".git").mkdir(parents=True)
        return self.home / name

    def capture(self, *words):
        """What `minutebook-capture` printed. It runs in this process, which saves the time that its imports take."""
        with (
            patch.dict(os.environ, self.env, clear=True),
            patch.object(sys, "argv", ["minutebook-capture", *map(str, words)]),
            chdir(self.project),
            redirect_stdout(io.StringIO()) as printed,
        ):
            command.main()
        return printed.getvalue()

    def session(self, project=None, **env):
        return Session(self, project or self.project, env)

    def spooled(self):
        return sorted(self.state.glob("spool/*/*"))

    def kept_on_disk(self):
        return "".join(path.read_text() for path in self.state.rglob("*") if path.is_file())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Couriers linger while capture is on."""
        (self.state / "on").unlink(missing_ok=True)
        eventually(lambda: not any(map(self._is_ours, psutil.process_iter())))

    def _is_ours(self, process):
        with suppress(psutil.Error):
            return "minutebook_client.capture.courier" in process.cmdline() and (
                process.environ().get("HOME") == str(self.home)
            )


class Session:
    def __init__(self, machine, project, env):
        self.machine, self.project, self.env = machine, project, env
        self.id = str(uuid.uuid4())
        self.path = machine.home / ".claude/projects" / f"-{project.name}" / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.lines = []

    def hook(self, event, stdin=None, **fields):
        """What the hook printed. Whatever happens, it must not fail."""
        common = {"session_id": self.id, "transcript_path": str(self.path), "cwd": str(self.project)}
        body = json.dumps(common | {"permission_mode": "default", "hook_event_name": event} | fields).encode()
        env = self.machine.env | {"CLAUDE_PLUGIN_ROOT": str(PLUGIN), "CLAUDE_PROJECT_DIR": str(self.project)} | self.env
        line = HOOKS[event][0]["hooks"][0]["command"]
        done = subprocess.run(
            line, shell=True, input=body if stdin is None else stdin, env=env, cwd=self.project, capture_output=True
        )
        assert done.returncode == 0
        return json.loads(done.stdout or "{}")

    def context(self, prompt):
        output = self.hook("UserPromptSubmit", prompt=prompt)
        assert output.keys() <= {"hookSpecificOutput"}
        return output.get("hookSpecificOutput", {}).get("additionalContext", "")

    def stop(self, reply="Done."):
        assert self.hook("Stop", stop_hook_active=False, last_assistant_message=reply) == {}

    def line(self, type, at=None, **fields):
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        parent = self.lines[-1]["uuid"] if self.lines else None
        place = {"parentUuid": parent, "isSidechain": False, "cwd": str(self.project), "sessionId": self.id}
        return place | {"version": "2.1.230", "type": type, "uuid": str(uuid.uuid4()), "timestamp": at or now} | fields

    def write(self, *lines):
        self.lines += lines
        with self.path.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)

    def user(self, content, **fields):
        self.write(self.line("user", message={"role": "user", "content": content}, **fields))

    def reply(self, content, model="claude-opus-4-5", **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return self.line("assistant", message={"role": "assistant", "model": model, "content": blocks}, **fields)

    def assistant(self, content, **fields):
        self.write(self.reply(content, **fields))

    def call(self, tool, at=None, isSidechain=False, **given):
        """Returns the id that its result must name."""
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": given}
        self.assistant([block], at=at, isSidechain=isSidechain)
        return block["id"]

    def result(self, call, text="", is_error=False, **fields):
        self.user([{"type": "tool_result", "tool_use_id": call, "content": text, "is_error": is_error}], **fields)

    def run(self, command, output="", **fields):
        self.result(self.call("Bash", command=command, description="Run it"), output, **fields)

    def attach(self, type, **fields):
        self.write(self.line("attachment", attachment={"type": type, **fields}))

    def move(self, folder="-worktree"):
        """As on entering a worktree."""
        (moved := self.path.parents[1] / folder).mkdir(exist_ok=True)
        self.path = self.path.rename(moved / self.path.name)

    def fork(self, new_ids=False):
        """`--fork-session` copies the lines under a new session. A branch also says where each came from."""
        fork = self.machine.session(self.project)
        for line in self.lines:
            source = {"sessionId": self.id, "messageUuid": line["uuid"]}
            renamed = {"uuid": str(uuid.uuid4()), "forkedFrom": source} if new_ids else {}
            fork.write(line | {"sessionId": fork.id} | renamed)
        return fork


def stored(client, user_id):
    return [f"{message.role}: {message.text}" for message in client.messages(user_id, limit=100).items]
