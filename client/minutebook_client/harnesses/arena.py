"""The arm for MemoryAgent Arena, and for ictnlp/unified-memory-agent, which has the same interface."""

from __future__ import annotations

import asyncio
import importlib
import importlib.util
import uuid
from typing import Any

from agents.base_agent import BaseAgent

from minutebook_client import MinutebookError
from minutebook_client.harnesses.feeds import from_chunk
from minutebook_client.harnesses.run import as_context, current_run, digest

NAME = "minutebook"
DEFAULT_MODEL = "gpt-4o-mini"
_SAMPLES_AT_ONCE = 8
_QUESTIONS_AT_ONCE = 4
_PROMPT = """These excerpts come from your memory, the most relevant first.

{evidence}

Answer the question from them, in a few words, keeping their wording where you can. If it offers lettered choices, \
give just the letter, in lower case.

Question: {question}
Answer:"""


class MinutebookAgent(BaseAgent):
    def __init__(self, client: Any, model_name: str = DEFAULT_MODEL, **later: Any) -> None:
        super().__init__(client, model_name)
        self.run = current_run()
        self._options = {"temperature": 0}
        self.reset()

    def reset(self) -> None:
        self._user = uuid.uuid4().hex
        self._chunks = 0

    def prepare_sample(self, sample: Any) -> None:
        """Reuse what an earlier run stored, unless that would show later chunks to an earlier question."""
        positions = {question.position for question in sample.questions}
        if len(positions) == 1:
            self._user = digest([sample.task_id, sample.chunks[: positions.pop() + 1]])

    async def add_memory_async(self, chunk: str, **later: Any) -> None:
        self._chunks += 1
        await asyncio.to_thread(self.run.add, self._user, f"chunk {self._chunks}", from_chunk(chunk))

    async def QA_batch_async(self, query_list: list[str], *unused: Any, **later: Any) -> list[str]:
        turns = asyncio.Semaphore(_QUESTIONS_AT_ONCE)
        return await asyncio.gather(*(self._answer(question, turns) for question in query_list))

    async def _answer(self, question: str, turns: asyncio.Semaphore) -> str:
        async with turns:
            evidence = await asyncio.to_thread(self.run.search, self._user, question)
            prompt = _PROMPT.format(evidence=as_context(evidence), question=question)
            try:
                reply = await self._ask([{"role": "user", "content": prompt}])
            except Exception as error:  # on resuming, the harness asks again wherever an answer starts with ERROR
                return f"ERROR_API_CALL: {error}"
        return str(reply.choices[0].message.content or "").rpartition("</think>")[2].strip()

    async def _ask(self, messages: list[dict[str, str]]) -> Any:
        options = self._options
        try:
            return await self.client.chat.completions.create(model=self.model_name, messages=messages, **options)
        except Exception as error:  # A reasoning model refuses a temperature.
            if not (options and getattr(error, "status_code", None) == 400 and "temperature" in str(error)):
                raise
        self._options = {}
        return await self._ask(messages)


def agent_spec() -> Any:
    """The entry for Arena's `agents/registry.py`."""
    return importlib.import_module("agents.registry").AgentSpec(
        name=NAME,
        module_name=__name__,
        class_name=MinutebookAgent.__name__,
        default_model=DEFAULT_MODEL,
        default_concurrency=_SAMPLES_AT_ONCE,
        env_defaults={},
    )


def register() -> None:
    if importlib.util.find_spec("agents.registry") is None:
        importlib.import_module("config").AgentRegistry._AGENT_SPECS[NAME] = (__name__, MinutebookAgent.__name__)
        return
    spec = agent_spec()
    for table in vars(importlib.import_module("agents.registry")).values():
        if isinstance(table, dict) and any(isinstance(entry, type(spec)) for entry in table.values()):
            table[NAME] = spec
            return
    raise MinutebookError(f"agents.registry has no table of AgentSpecs. Register {__name__}.agent_spec() there.")
