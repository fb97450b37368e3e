"""Fixtures with a real Minutebook.

pytest loads this in every run. It stands outside `minutebook_client` so that httpx is imported only on first use.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from minutebook_client.testing import Sandbox, Server

_SANDBOX = "minutebook_sandbox"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("minutebook_profile", "the profile of the throwaway Minutebook, by name or path", default="testing")
    parser.addini("minutebook_strict_faults", "fail a test whose scripted fault was never played", "bool", False)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Runs after a test that has passed, so that this is its failure and no error of a fixture."""
    sandbox = getattr(item, _SANDBOX, None)
    if sandbox and item.config.getini("minutebook_strict_faults") and (faults := sandbox.unplayed()):
        told = ({name: value for name, value in fault.items() if value} for fault in faults)
        pytest.fail("\n".join(f"A scripted fault was never played: {fault}" for fault in told), pytrace=False)


@pytest.fixture(scope="session")
def minutebook_server(pytestconfig: pytest.Config) -> Iterator[Server]:
    """The server at MINUTEBOOK_URL, or else a throwaway one that lasts for the session."""
    from minutebook_client import Client, MinutebookError
    from minutebook_client.testing import Server, throwaway_server
    from minutebook_common.settings import variable

    with ExitStack() as stack:
        try:
            if variable("URL"):
                with Client() as client:
                    client.health()
                server = Server(client.url, variable("API_KEY"))
            else:
                server = stack.enter_context(throwaway_server(pytestconfig.getini("minutebook_profile")))
        except (MinutebookError, ValueError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield server


@pytest.fixture
def minutebook(minutebook_server: Server, request: pytest.FixtureRequest) -> Iterator[Sandbox]:
    """A clean user of that server, deleted after the test."""
    from minutebook_client.testing import Sandbox

    with Sandbox(minutebook_server) as sandbox:
        setattr(request.node, _SANDBOX, sandbox)
        yield sandbox
