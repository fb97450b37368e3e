"""The part of a profile that only the entrant can know."""

from pydantic import Field

from minutebook_indexing.protocols import Unit


class Entry(Unit):
    """What is left empty is a blank on the registration sheet."""

    name: str = ""
    """The name of the system that is entered."""
    version: str = ""
    """Its own fixed version."""
    team: str = ""
    """Who enters it, and how to reach them."""
    repository: str = ""
    """The URL of its source."""
    url: str = ""
    """The server's public address, without `/add`."""
    request_time: str = ""
    """The typical time of an Add and of a Search, as the load test measured it."""
    capacity: str = ""
    """How much the server can store."""
    changes: tuple[str, ...] = ()
    """Every change of method from Minutebook, a sentence each."""
    original_commit: str = ""
    """The commit of Minutebook that was forked. It is not needed if Minutebook is the git remote `upstream`."""
    data: dict[str, str] = Field(default_factory=dict)
    """Which data informed the constants, under any names. Add yours beside the default profile's."""
