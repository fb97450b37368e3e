"""The input policy: what each of its three settings does with each kind of imperfect request."""

from enum import Enum, auto
from typing import Literal, get_args

from minutebook_server.errors import ApiError, Code

PolicyName = Literal["strict", "standard", "tolerant"]
MAX_WARNINGS = 20


class Flaw(Enum):
    LOOSE = auto()
    """`top_k` or `role` missing; an unknown field; an Add over 30 MiB."""
    UNHEEDED = auto()
    """An unknown field in a request that destroys or selects data. Whoever sent it expects something to be spared."""
    CUT_OFF = auto()
    """A zero-byte or cut-off body."""
    UNWORKABLE = auto()
    """Empty `messages`; a blank `query`; `top_k` out of range; no `session_id`."""
    CONFLICT = auto()
    """A known `request_id` with another body."""
    CONTENT = auto()
    """Blank or null content; another role; an unknown part type; a value of the wrong type that can still be read."""
    TIMESTAMP = auto()
    """A timestamp in another form, or unreadable."""
    IMAGE = auto()
    """An image that is broken, remote, of another format, or too large."""
    CHARACTER = auto()
    """A NUL or a lone surrogate in text."""


ACCEPT, WARN = "accept", "warn"
# fmt: off
TABLE: dict[Flaw, tuple[int | str, int | str, int | str]] = {
    #                strict  standard  tolerant
    Flaw.LOOSE:      (422,   ACCEPT,   ACCEPT),
    Flaw.UNHEEDED:   (422,   422,      422),
    Flaw.CUT_OFF:    (400,   400,      503),
    Flaw.UNWORKABLE: (422,   422,      WARN),
    Flaw.CONFLICT:   (409,   409,      WARN),
    Flaw.CONTENT:    (422,   WARN,     WARN),
    Flaw.TIMESTAMP:  (422,   WARN,     WARN),
    Flaw.IMAGE:      (422,   WARN,     WARN),
    Flaw.CHARACTER:  (WARN,  WARN,     WARN),
}
# fmt: on
_CODES = {Flaw.CUT_OFF: Code.CUT_OFF_BODY, Flaw.CONFLICT: Code.REQUEST_CONFLICT}


class Review:
    """The policy applied to one request, and the warnings that it gathers."""

    def __init__(self, policy: PolicyName) -> None:
        self._column = get_args(PolicyName).index(policy)
        self._warnings: dict[str, None] = {}

    def found(self, flaw: Flaw, reason: str, repair: str = "") -> None:
        """Refuse the request, or return for the caller to make the repair."""
        verdict = TABLE[flaw][self._column]
        if isinstance(verdict, int):
            raise ApiError(verdict, _CODES.get(flaw, Code.INVALID_REQUEST), reason, 1 if verdict == 503 else None)
        if verdict == WARN:
            self.warn(f"{reason}; {repair}")

    def warn(self, warning: str) -> None:
        self._warnings[warning if len(self._warnings) < MAX_WARNINGS else "further warnings are left out"] = None

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)
