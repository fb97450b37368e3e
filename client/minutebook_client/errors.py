"""What can go wrong between a client and its server."""

from __future__ import annotations


class MinutebookError(Exception):
    """The base of the client's errors."""

    request_id: str | None = None
    """Set when an Add fails. Call `add` again with this id to finish it, and nothing is stored twice."""


class UnreachableError(MinutebookError):
    """No answer came. An Add may have been stored all the same."""


class ContractError(MinutebookError):
    """The server claimed success, in a reply that the Add/Search contract does not allow."""


class StatusError(MinutebookError):
    """The server refused a request, or was still failing when the retries ran out."""

    def __init__(self, url: str, status: int, code: str | None, reason: str) -> None:
        super().__init__(url, status, code, reason)
        self.url = url
        self.status = status
        self.code = code
        self.reason = reason

    def __str__(self) -> str:
        code = f" ({self.code})" if self.code else ""
        return f"{self.url} answered {self.status}{code}: {self.reason}"
