"""The failures that a unit reports to whoever runs it. Their text never holds a payload or a key."""

from pathlib import Path
from traceback import walk_tb

from pydantic import ValidationError


class ConfigurationError(Exception):
    """The profile or the environment cannot work. One line, naming the mend."""


class ModelUnavailable(Exception):
    """A model cannot answer now. Nothing is written, and the client is told to retry."""

    def __init__(self, reason: str, retry_after: float = 5) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class ModelBusy(ModelUnavailable):
    """A model's provider limits the rate. The client gets a 429, the one status whose wait it is bound to honour."""


class MemoryUnavailable(Exception):
    """The store failed under a unit that was reading it. That is not the unit's fault, and passes through."""


def line_in(unit: object, error: Exception) -> str | None:
    """The unit's own line from which the error came, such as "phrases.py:7". None if it did not pass through it."""
    own = [(frame, line) for frame, line in walk_tb(error.__traceback__) if frame.f_locals.get("self") is unit]
    return f"{Path(own[-1][0].f_code.co_filename).name}:{own[-1][1]}" if own else None


def failure_of(place: str, unit: object, error: Exception) -> str:
    """Without the error's message, which may quote a payload."""
    line = line_in(unit, error)
    return f"{place} failed ({type(error).__name__}){f' at {line}' if line else ''}"


def first_problem(error: ValidationError) -> str:
    """One line that names the setting at fault. It leaves the value out, which may be a secret."""
    problem = error.errors()[0]
    reason = "there is no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
    place = ".".join(map(str, problem["loc"]))
    return f"{place}: " * bool(place) + reason.removeprefix("Value error, ")
