"""What a check is, and what it can find. A check is a function whose docstring is its rule."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from minutebook_bench.check.exchange import Breach, Doubt, NotExercised, without_key
from minutebook_bench.check.probe import Probe
from minutebook_server.terminal import printable

Status = Literal["pass", "warn", "fail"]


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str
    exercised: bool = True


@dataclass(frozen=True)
class Check:
    test: Callable[[Probe], None]
    required: bool

    @property
    def name(self) -> str:
        return self.test.__name__.replace("_", "-")

    @property
    def rule(self) -> str:
        return " ".join((self.test.__doc__ or "").split())

    def run(self, probe: Probe) -> Finding:
        try:
            self.test(probe)
        except NotExercised as why:
            return Finding(self.name, "pass", f"Not exercised: {why}", exercised=False)
        except Breach as breach:
            shown = [line for exchange in breach.evidence for line in exchange.shown(probe.key)]
            detail = [printable(without_key(str(breach), probe.key), 400), *shown, f"Rule: {self.rule}"]
            fails = self.required and not isinstance(breach, Doubt)
            return Finding(self.name, "fail" if fails else "warn", "\n".join(detail))
        return Finding(self.name, "pass", self.rule)


def required(test: Callable[[Probe], None]) -> Check:
    """The leaderboard requires this, so a breach fails."""
    return Check(test, required=True)


def advised(test: Callable[[Probe], None]) -> Check:
    """Entrants have lost runs or points to this, so a breach warns."""
    return Check(test, required=False)
