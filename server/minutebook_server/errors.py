"""The failures that a client is told of. A reason names the field and the mend, and never quotes a payload."""

from enum import StrEnum

from minutebook_indexing.errors import MemoryUnavailable


class Code(StrEnum):
    BAD_JSON = "bad_json"
    CUT_OFF_BODY = "cut_off_body"
    UNAUTHORIZED = "unauthorized"
    FORBIDDEN = "forbidden"
    NOT_FOUND = "not_found"
    METHOD_NOT_ALLOWED = "method_not_allowed"
    REQUEST_CONFLICT = "request_conflict"
    BODY_TOO_LARGE = "body_too_large"
    INVALID_REQUEST = "invalid_request"
    OVERLOADED = "overloaded"
    INTERNAL_ERROR = "internal_error"
    DATABASE_UNAVAILABLE = "database_unavailable"
    MODEL_UNAVAILABLE = "model_unavailable"
    INDEX_CHANGED = "index_changed"
    USER_DELETED = "user_deleted"
    SCRIPTED_FAULT = "scripted_fault"


class ApiError(Exception):
    def __init__(self, status: int, code: str, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.status = status
        self.code = code
        self.reason = reason
        self.retry_after = retry_after


class Invalid(ApiError):
    def __init__(self, reason: str) -> None:
        super().__init__(422, Code.INVALID_REQUEST, reason)


class TooLarge(ApiError):
    def __init__(self, reason: str) -> None:
        super().__init__(413, Code.BODY_TOO_LARGE, f"{reason}: send less at a time")


class DatabaseUnavailable(ApiError, MemoryUnavailable):
    def __init__(self, reason: str) -> None:
        super().__init__(503, Code.DATABASE_UNAVAILABLE, f"{reason}; try again", 2)


class IndexChanged(ApiError):
    def __init__(self) -> None:
        reason = "the index is being rebuilt, or was rebuilt for another profile; restart the server when it is done"
        super().__init__(503, Code.INDEX_CHANGED, reason, 30)


class EpochChanged(ApiError, MemoryUnavailable):
    def __init__(self) -> None:
        reason = "the user was deleted, erased from or reindexed while this request ran; try again"
        super().__init__(503, Code.USER_DELETED, reason, 1)
