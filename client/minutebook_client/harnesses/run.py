"""One benchmark run against a server: its settings, its namespace and its record. Every arm works through this."""

from __future__ import annotations

import atexit
import hashlib
import json
import sys
import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timezone
from functools import cache
from pathlib import Path
from urllib.parse import quote

from minutebook_client import Client, ContractError, Evidence, Message, MinutebookError, StatusError
from minutebook_client.harnesses.ledger import USER, Ledger
from minutebook_client.harnesses.provenance import provenance
from minutebook_client.messages import encode_message
from minutebook_client.protocol import log
from minutebook_common.contract import TOP_K, Json
from minutebook_common.settings import count_variable, variable

MAX_TOKENS = 10_000
"""Leaves room for a question and an answer in a reader of 16,000 tokens."""
RECORDS = Path("minutebook-runs")
_PROBE_CHARACTERS = 300


class Run:
    """Safe to share between threads. It fails at once if the server is missing or refuses the key."""

    def __init__(self, top_k: int, max_tokens: int) -> None:
        self.top_k = count_variable("TOP_K") or top_k
        self.max_tokens = count_variable("MAX_TOKENS") or max_tokens
        self.started = datetime.now(timezone.utc)
        self.namespace = variable("NAMESPACE") or f"{self.started:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}"
        self.client = Client()
        self._known: dict[str, str] = {}
        try:
            self.client.health()
            self.info = self._info()
        except MinutebookError:
            self.client.close()
            raise
        self.provenance = provenance()
        self.failed = False
        """Whether the run may have left its memories incomplete."""
        self._ledger = Ledger(
            self.user_id(USER), self.provenance["command"], self.started.isoformat(timespec="seconds")
        )
        earlier = self._ledger.warnings(self.client) if variable("NAMESPACE") else []
        self.warnings = [f"The namespace {self.namespace} {warning}." for warning in earlier]

    def close(self) -> None:
        """An exception that ended the program, Ctrl-C included, is in `sys.last_value` by the time this runs."""
        self._ledger.close(finished=not self.failed and not hasattr(sys, "last_value"))
        self.client.close()

    def _info(self) -> Json | None:
        with suppress(ContractError, StatusError):
            if info := self.client.info():
                return info
        # /info is not in the contract, so it takes a search to show whether the key is good.
        self.client.search(self.user_id("probe"), "probe")
        return None

    def describe(self) -> Json:
        return {"namespace": self.namespace, "top_k": self.top_k, "max_tokens": self.max_tokens, "info": self.info}

    def record(self) -> Path:
        """Add a line to the namespace's file, so that a resumed run shows if the server changed."""
        path = RECORDS / f"{quote(self.namespace, safe='')}.jsonl"
        path.parent.mkdir(exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            started = self.started.isoformat(timespec="seconds")
            line = {"started": started, "url": self.client.url, **self.provenance, **self.describe()}
            print(json.dumps(line | {"warnings": self.warnings}), file=file)
        return path

    def user_id(self, user: str) -> str:
        return f"{self.namespace}/{user}"

    def add(self, user: str, source: str, messages: Sequence[Message]) -> None:
        """Store one session. Its id is a digest: a repeat stores nothing, and `source` cannot give away a label."""
        if not messages:
            return
        session_id = digest([source, *map(encode_message, messages)])
        self._ledger.begin()
        try:
            self.client.add(self.user_id(user), messages, session_id=session_id, request_id=session_id)
        except BaseException:
            self.failed = True  # even if the harness goes on
            raise
        texts = (str(message.content)[:_PROBE_CHARACTERS] for message in messages)
        self._known[user] = max([self._known.get(user, ""), *texts], key=len)

    def search(self, user: str, query: str, most: int | None = None) -> list[Evidence]:
        top_k = min(self.top_k, most or self.top_k)
        evidence = self.client.search(self.user_id(user), query, top_k=top_k, max_tokens=self.max_tokens)
        if evidence:
            self._known.setdefault(user, evidence[0].text[:_PROBE_CHARACTERS])
        else:
            self.require_memories(user, query)
            log.warning("A search found nothing within %d tokens, so the reader gets no evidence.", self.max_tokens)
        return evidence

    def require_memories(self, user: str, query: str) -> None:
        """A reader with no evidence still earns a plausible score, so an empty memory must stop the run."""
        if not self.client.search(self.user_id(user), self._known.get(user) or query, top_k=1):
            raise MinutebookError(
                f"{self.client.url} finds nothing for {self.user_id(user)!r}. Either it has lost its data, or "
                "ingestion was skipped and MINUTEBOOK_NAMESPACE does not name the run that did it."
            )


begun: list[Run] = []


@cache
def current_run(top_k: int = TOP_K, max_tokens: int = MAX_TOKENS) -> Run:
    """The process's one run. Harnesses build an arm for each sample or task, and all must share a namespace."""
    run = Run(top_k, max_tokens)
    atexit.register(run.close)
    begun.append(run)
    print(f"Minutebook: MINUTEBOOK_NAMESPACE={run.namespace}, recorded in {run.record()}", file=sys.stderr)
    for warning in run.warnings:
        print(f"Minutebook: warning: {warning}", file=sys.stderr)
    return run


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def as_context(evidence: Sequence[Evidence]) -> str:
    return "\n\n".join(item.text for item in evidence)
