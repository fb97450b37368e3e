"""The bodies of the routes under /testing."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from minutebook_server.wire.contract import Closed, Id

_BODILESS = (204, 205, 304)


def _only_with(fault: str, needed: str, *others: str) -> dict[str, Any]:
    return {
        "if": {"properties": {"fault": {"const": fault}}},
        "then": {"required": [needed], "properties": {needed: {"type": "number"}}},
        "else": {"properties": {name: {"type": "null"} for name in (needed, *others)}},
    }


_FAULT_DETAILS: Any = [
    _only_with("status", "status", "code", "retry_after"),
    _only_with("delay", "seconds"),
    {"properties": {"status": {"not": {"enum": list(_BODILESS)}}}},
]


class OfUser(Closed):
    user_id: Id


class Fault(OfUser):
    """A fault for the user's next requests."""

    model_config = ConfigDict(strict=True, json_schema_extra={"allOf": _FAULT_DETAILS})

    fault: Literal["status", "malformed", "delay", "lose_response"]
    route: Literal["add", "search"] | None = Field(None, description="By default, either.")
    times: int = Field(1, ge=1)
    after: int = Field(0, ge=0, description="So many of the calls that it would meet are served first.")
    any_user: bool = Field(False, description="It meets every user's calls. Resetting `user_id` forgets it.")
    status: int | None = Field(None, ge=200, le=599, description="With the fault `status`: one that may have a body.")
    code: str | None = Field(None, max_length=100, description="With the fault `status`. By default `scripted_fault`.")
    retry_after: int | None = Field(None, ge=0, le=86_400, description="With the fault `status`.")
    seconds: float | None = Field(None, ge=0, le=120, description="With the fault `delay`.")

    @model_validator(mode="after")
    def _check_details(self) -> Self:
        if (self.fault == "status") != (self.status is not None):
            raise ValueError('status: give it with the fault "status", and with no other')
        if (self.fault == "delay") != (self.seconds is not None):
            raise ValueError('seconds: give it with the fault "delay", and with no other')
        if self.fault != "status" and (self.code, self.retry_after) != (None, None):
            raise ValueError('code and retry_after go only with the fault "status"')
        if self.status in _BODILESS:
            raise ValueError("status: choose one that may have a body")
        return self


class Done(BaseModel):
    success: Literal[True]


class LoggedRequest(BaseModel):
    route: Literal["add", "search"]
    request_id: str | None
    body: dict[str, Any] | None = Field(description="Null if it was too large to keep.")
    body_sha256: str
    received_at: float = Field(description="In Unix seconds.")
    status: int | None = Field(description="Null while the request is being served, and if its response was lost.")
    fault: str | None


class LoggedRequests(BaseModel):
    data: list[LoggedRequest] = Field(description="Oldest first.")
    unplayed: list[Fault] = Field(description="The user's faults, with what is left of `after` and `times`.")
