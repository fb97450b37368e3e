"""For testing an integration: a throwaway Minutebook, and one user of it whose faults can be scripted."""

from __future__ import annotations

import os
import secrets
import shutil
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, Union

from minutebook_client import Client, Evidence, MinutebookError, Receipt, StatusError
from minutebook_client.calls import NO_ROUTE
from minutebook_client.messages import AnyMessage, Content
from minutebook_common.contract import Json, given
from minutebook_common.launching import NotStarted, launched

__all__ = ["ANY_USER", "LoggedRequest", "Sandbox", "Server", "throwaway_server"]


class _Users(Enum):
    ANY = "any"


ANY_USER = _Users.ANY
"""For a fault's `user_id`, where the code under test makes up its own."""
Route = Literal["add", "search"]
Whose = Union[str, _Users, None]

_START_SECONDS = 300
"""Enough for a profile that must first download its models."""


@dataclass(frozen=True)
class Server:
    url: str
    api_key: str = field(repr=False)


@contextmanager
def throwaway_server(profile: str = "testing") -> Iterator[Server]:
    """Run the `minutebook` command on loopback, with a fresh database and key. Afterwards all of it is gone."""
    key = secrets.token_urlsafe()
    # Such settings describe the user's real server, whose database a test must never touch.
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("MINUTEBOOK_")}
    environment["MINUTEBOOK_API_KEYS"] = key
    try:
        with launched([_command()], ["--temporary", f"--profile={profile}"], environment, _START_SECONDS) as server:
            yield Server(server.url, key)
    except NotStarted as error:
        raise MinutebookError(f"Minutebook did not start.\n{error}") from None


def _command() -> str:
    """This environment's own, even when it is not activated; or else one on PATH."""
    command = shutil.which("minutebook", path=sysconfig.get_path("scripts")) or shutil.which("minutebook")
    if command is None:
        raise MinutebookError(
            "The `minutebook` command is not on PATH. Install it from a clone of Minutebook, with "
            "`uv tool install PATH` or `pipx install PATH` (it needs Python 3.11 to 3.14), "
            "or set MINUTEBOOK_URL to a running server."
        )
    return command


@dataclass(frozen=True)
class LoggedRequest:
    route: Route
    request_id: str | None
    body: Json | None
    """None if it was too large to keep."""
    body_sha256: str
    received_at: float
    """In Unix seconds."""
    status: int | None
    """None while the request is being served, and if its response was lost."""
    fault: str | None


class Sandbox:
    """A fresh user of a server, deleted on leaving. Give `url`, `api_key` and `user_id` to the code under test."""

    def __init__(self, server: Server) -> None:
        self.client = Client(server.url, server.api_key, retries=0)
        self.url = self.client.url
        self.api_key = server.api_key
        self.user_id = f"test-{uuid.uuid4().hex}"
        self._scripted: list[str] = []
        self._reaches_others = False

    def add(self, messages: AnyMessage | Iterable[AnyMessage], **options: Any) -> Receipt:
        """`Client.add` for this user, without retries. Like any request, it is logged and meets scripted faults."""
        return self.client.add(self.user_id, messages, **options)

    def search(self, query: Content, **options: Any) -> list[Evidence]:
        return self.client.search(self.user_id, query, **options)

    def fail(
        self,
        status: int,
        *,
        code: str | None = None,
        retry_after: int | None = None,
        times: int = 1,
        route: Route | None = None,
        after: int = 0,
        user_id: Whose = None,
    ) -> None:
        """The next calls get this status, and do nothing. Faults are played in the order in which they are scripted.

        `after` calls are served first. `user_id` names another user than this one, or is `ANY_USER`.
        """
        self._script("status", times, route, after, user_id, status=status, code=code, retry_after=retry_after)

    def malform(self, *, times: int = 1, route: Route | None = None, after: int = 0, user_id: Whose = None) -> None:
        """The next calls get a 200 whose JSON breaks off, and do nothing."""
        self._script("malformed", times, route, after, user_id)

    def delay(
        self, seconds: float, *, times: int = 1, route: Route | None = None, after: int = 0, user_id: Whose = None
    ) -> None:
        """The next calls wait, and are then served."""
        self._script("delay", times, route, after, user_id, seconds=seconds)

    def lose_response(
        self, *, times: int = 1, route: Route | None = None, after: int = 0, user_id: Whose = None
    ) -> None:
        """The next calls are served, and then their connection closes with no response."""
        self._script("lose_response", times, route, after, user_id)

    def requests(self, route: Route | None = None, *, user_id: str | None = None) -> list[LoggedRequest]:
        """The Adds and Searches of this user, or of another, oldest first."""
        entries = self._post("requests", user_id or self.user_id)["data"]
        logged = (LoggedRequest(*map(entry.get, LoggedRequest.__dataclass_fields__)) for entry in entries)
        return [request for request in logged if route in (None, request.route)]

    def unplayed(self) -> list[Json]:
        """The faults scripted here that are still to be played, with what is left of their `after` and `times`."""
        return [fault for user_id in self._scripted for fault in self._post("requests", user_id)["unplayed"]]

    def reset(self) -> None:
        """Forget the logged requests and the faults not yet played, of any user named in one too. Memories stay."""
        for user_id in {self.user_id, *self._scripted}:
            self._post("reset", user_id)

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *exception: object) -> None:
        with self.client:
            if self._reaches_others:  # their faults would be played in a later test
                self.reset()
            try:
                self.client.delete(self.user_id)
            except StatusError as error:
                if error.status not in NO_ROUTE:  # the contract does not require /delete
                    raise

    def _script(self, fault: str, times: int, route: Route | None, after: int, whose: Whose, **details: object) -> None:
        user_id = whose if isinstance(whose, str) else self.user_id
        when = given(times=times, route=route, after=after or None, any_user=whose is ANY_USER or None)
        self._post("faults", user_id, fault=fault, **when, **details)
        self._scripted += [user_id] * (user_id not in self._scripted)
        self._reaches_others |= whose is not None

    def _post(self, name: str, user_id: str, **fields: object) -> Json:
        call = self.client._calls.exchange(f"/testing/{name}", {"user_id": user_id, **fields}, frozenset())
        try:
            return self.client._run(call)
        except StatusError as error:
            if error.status in (404, 405):
                raise MinutebookError(f"{self.url} has no test routes. Start it with `--profile testing`.") from None
            raise
