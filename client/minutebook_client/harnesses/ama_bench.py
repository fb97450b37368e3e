"""The arm for AMA-Bench (AMA-Bench/AMA-Bench)."""

from __future__ import annotations

from typing import Any

from src.method.base_method import BaseMethod
from src.method_register import register_method

from minutebook_client import Message
from minutebook_client.harnesses.feeds import from_trajectory
from minutebook_client.harnesses.run import as_context, current_run, digest


class MinutebookMethod(BaseMethod):
    def __init__(self, **later: Any) -> None:
        self.run = current_run()

    def memory_construction(self, traj_text: str, task: str = "", **later: Any) -> str:
        """Returns the episode's user. The harness gives no episode id, so one is known by what it holds."""
        user = digest([task, traj_text])
        opening = [Message(task.strip())] if task.strip() else []
        self.run.add(user, "trajectory", opening + from_trajectory(traj_text))
        return user

    def memory_retrieve(self, memory: str, question: str, **later: Any) -> str:
        return as_context(self.run.search(memory, question))


def register() -> None:
    register_method("minutebook", MinutebookMethod)
