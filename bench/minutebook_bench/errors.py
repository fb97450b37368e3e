"""The failure that a bench command reports in one line."""

from importlib.util import find_spec

from minutebook_server.terminal import CommandFailed


class BenchError(CommandFailed):
    """A measurement cannot go on."""


def require(package: str, purpose: str) -> None:
    """Before the work starts. The light install lacks it."""
    if find_spec(package) is None:
        raise BenchError(f"{purpose} needs {package}, which is not installed. Add it with `pip install {package}`.")
