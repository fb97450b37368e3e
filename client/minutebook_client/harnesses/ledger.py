"""Which runs have added to a namespace. It is a user on the server, so it lasts exactly as long as what they added."""

from __future__ import annotations

import re
import threading
import uuid
from contextlib import suppress

from minutebook_client import Client, MinutebookError

USER = "minutebook-runs"
_ENTRY = re.compile(r"Minutebook run (\w+) (began|finished) (\S+)(?: as (.*))?")
_COMMAND_CHARACTERS = 300
_SECONDS = 30


class Ledger:
    """It only advises, so no failure of it stops a run."""

    def __init__(self, user_id: str, command: str, started: str) -> None:
        self._user_id, self._started = user_id, started
        self._command = " ".join(command.split())[:_COMMAND_CHARACTERS].strip()
        self._id = uuid.uuid4().hex[:8]
        self._lock = threading.Lock()
        self._client: Client | None = None

    def warnings(self, client: Client) -> list[str]:
        """One for each earlier command that added to the namespace."""
        texts = []
        with suppress(MinutebookError):
            texts = [item.text for item in client.search(self._user_id, "Minutebook run began finished", top_k=100)]
        entries = _ENTRY.findall("\n".join(texts))
        if texts and not entries:  # a server that rewords what it is sent
            return ["already holds another run"]
        finished = {run for run, event, _, _ in entries if event == "finished"}
        runs = sorted(
            (time, command.strip(), run in finished) for run, event, time, command in entries if event == "began"
        )
        whole = {command for _, command, is_finished in runs if is_finished}
        latest = {command: time for time, command, _ in runs}
        return [self._warning(command, time, command in whole) for command, time in latest.items()]

    def begin(self) -> None:
        """Before the run's first Add. A run that only searches leaves no entry."""
        with self._lock:
            if self._client is None:
                self._client = Client(retries=1, timeout=_SECONDS)
                self._write(f"began {self._started} as {self._command}")

    def close(self, finished: bool) -> None:
        with self._lock:
            if self._client is not None:
                if finished:
                    self._write(f"finished {self._started}")
                self._client.close()
                self._client = None

    def _write(self, event: str) -> None:
        assert self._client
        with suppress(MinutebookError):
            self._client.add(self._user_id, f"Minutebook run {self._id} {event}")

    def _warning(self, command: str, time: str, is_whole: bool) -> str:
        is_same = command == self._command
        what = f"of {time}, by " + ("this same command" if is_same else "".join(filter(str.isprintable, command)))
        if not is_whole:
            mend = "This one completes it" if is_same else "Its memories may be incomplete: run that again first"
            return f"already holds a partial run, {what}. {mend}, unless it is still running"
        mend = "What is stored is reused" if is_same else "If its documents differ, the two mix: take a new namespace"
        return f"already holds another run, {what}. {mend}"
