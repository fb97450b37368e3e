"""What a run records. It keeps the depth of each piece of evidence, so recall follows for any budget."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from minutebook_bench.errors import BenchError
from minutebook_bench.target import Json

# For each group of evidence, the tokens read before it was shown; None if it never was.
Depths = list[int | None]


class Outcome(BaseModel):
    id: str
    category: str
    query: str
    found_at: Depths = Field(min_length=1)
    found_without: dict[str, Depths] = {}  # by the signal that was turned off
    results: int
    dated: int
    whole: list[bool]
    returned_tokens: float
    search_seconds: float

    def recall(self, budget: int, without: str | None = None) -> float:
        depths = self.found_at if without is None else self.found_without[without]
        return sum(depth is not None and depth <= budget for depth in depths) / len(self.found_at)


class SuiteRun(BaseModel):
    name: str
    add_seconds: list[float] = Field(min_length=1)
    questions: list[Outcome] = Field(min_length=1)

    def ablated(self) -> list[str]:
        return list(self.questions[0].found_without)


class Run(BaseModel):
    name: str
    server: Json
    streaming: bool
    clients: int
    suites: list[SuiteRun] = Field(min_length=1)


class _Saved(BaseModel):
    format: Literal[1]
    runs: list[Run] = Field(min_length=1)


def read_runs(path: Path) -> list[Run]:
    try:
        return _Saved.model_validate_json(path.read_text(encoding="utf-8-sig")).runs
    except OSError as error:
        raise BenchError(f"{path} cannot be read ({error.strerror}).") from error
    except (ValidationError, UnicodeDecodeError) as error:
        raise BenchError(f"{path} is not a file that `minutebook bench recall --json` wrote.") from error
