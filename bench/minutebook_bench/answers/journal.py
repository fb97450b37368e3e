"""Every reply that was paid for, on disk as soon as it comes, so that a run can be resumed."""

import contextlib
import hashlib
import json
import os
import threading
from dataclasses import asdict, replace
from pathlib import Path

from minutebook_bench.answers.model import Reply, Tokens
from minutebook_bench.errors import BenchError

_HEADER = b'{"minutebook_answers_journal": 1}'


def key_for(*causes: object) -> str:
    """A reply is filed under all that shaped it, so a changed setting never meets an old reply."""
    return hashlib.sha256(json.dumps(causes, sort_keys=True).encode()).hexdigest()[:32]


class Journal:
    """Safe to share between threads. A later reply replaces an earlier one, and adds to its tokens."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._replies: dict[str, Reply] = {}
        self._lock = threading.Lock()
        saved = path.read_bytes() if path.exists() else b""
        if saved and _HEADER not in saved.partition(b"\n")[0]:
            raise BenchError(f"{path} is not a journal of `minutebook bench answers`. Give --journal another name.")
        self._started = bool(saved)
        for line in saved.splitlines()[1:]:
            with contextlib.suppress(ValueError, KeyError, TypeError):  # a line cut by a crash is asked again
                entry = json.loads(line)
                self._keep(entry["key"], Reply(entry["text"], Tokens(**entry["tokens"]), entry["failure"]))

    def __getitem__(self, key: str) -> Reply:
        return self._replies[key]

    def settled(self, key: str) -> bool:
        """A failure is not settled: the next run tries again."""
        return key in self._replies and self._replies[key].failure is None

    def write(self, key: str, reply: Reply) -> None:
        # Each entry brings its own line break, so that it never continues a cut line.
        line = b"\n" + json.dumps({"key": key, **asdict(reply)}).encode()
        with self._lock, self.path.open("ab") as file:
            file.write(line if self._started else _HEADER + line)
            file.flush()
            os.fsync(file.fileno())
            self._started = True
            self._keep(key, reply)

    def _keep(self, key: str, reply: Reply) -> None:
        self._replies[key] = replace(reply, tokens=reply.tokens + self._replies.get(key, Reply()).tokens)
