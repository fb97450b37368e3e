"""What a run records. It keeps the depth of each piece of evidence, so recall follows for any budget."""

# ruff: noqa: RUF012  # pydantic copies a default

from collections.abc import Sequence

from pydantic import BaseModel, Field

from minutebook_bench.matching import Depths
from minutebook_bench.saved import Asked, RunOf, SuiteOf
from minutebook_bench.words import budget_label

CLEAN_BUDGET = 4000


class Again(BaseModel):
    """A question that was asked once more, after Streaming had written a wrong answer to it back."""

    found_at: Depths
    wrong_at: int | None

    def misleads(self) -> bool:
        return self.wrong_at is not None and all(depth is None or self.wrong_at < depth for depth in self.found_at)


class Outcome(Asked):
    found_at: Depths = Field(min_length=1)
    usable_at: Depths | None = None  # the same with what the question `needs`, if it names anything
    stale: bool | None = None  # whether any result shows something stale, if the question names any
    stale_alone: bool | None = None  # whether one shows it with none of the evidence; 0.2.0 did not record it
    withheld: float | None = None  # the share of its evidence that a filter kept back, if the server can tell
    found_without: dict[str, Depths] = {}  # by the signal that was turned off
    again: Again | None = None
    results: int
    dated: int
    whole: list[bool]
    returned_tokens: float
    search_seconds: float
    # Texts, so that a report can open a question long after its server has gone.
    asked: str = ""  # the whole query, if `query` is not
    evidence: list[str] = []
    ranks: list[int | None] = []
    stale_shown: list[str] = []
    unpaired: list[str] = []  # the first results that show something stale with none of the evidence
    first: list[str] = []

    def recall(self, budget: int, without: str | None = None) -> float:
        return recall_of(self.found_at if without is None else self.found_without[without], budget)

    def complete(self, budget: int) -> bool:
        return recall_of(self.usable_at or self.found_at, budget) == 1

    def clean(self) -> bool | None:
        return None if self.stale is None else self.complete(CLEAN_BUDGET) and not self.stale

    def paired(self) -> bool | None:
        return None if self.stale_alone is None else self.complete(CLEAN_BUDGET) and not self.stale_alone

    def scores(self, budgets: Sequence[int]) -> dict[str, float]:
        """Every measure that applies, by its name in a report."""
        scores = {f"recall@{budget_label(budget)}": self.recall(budget) for budget in budgets}
        scores |= {f"complete@{budget_label(budget)}": float(self.complete(budget)) for budget in budgets}
        verdicts = {"clean": self.clean(), "paired": self.paired()}
        return scores | {name: float(verdict) for name, verdict in verdicts.items() if verdict is not None}


def recall_of(depths: Depths, budget: float) -> float:
    return sum(depth is not None and depth <= budget for depth in depths) / len(depths)


class SuiteRun(SuiteOf[Outcome]):
    add_seconds: list[float] = Field(min_length=1)


class Run(RunOf[SuiteRun]):
    streaming: bool
    kept: bool = False  # if so, an Add may have been one that the server already had
    clients: int
