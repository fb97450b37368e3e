"""One server for the tests of keys, queues, logs and races, since each start costs seconds."""

import pytest

from tests.servers import Server
from tests.turnstile import KEYS, PLACES, obedient

_SETTINGS = {
    "API_KEYS": f"{', '.join(KEYS)},\r",
    "QUEUE_REQUESTS": PLACES,
    "QUEUE_MIB": 1,
    "MAX_BODY_MIB": 2,
    "ADD_THREADS": 2,
    "CONNECTIONS": 2,
}


@pytest.fixture(scope="session")
def turnstiles(tmp_path_factory):
    """The folder through which tests and the `guarded` server's enricher signal to each other."""
    return tmp_path_factory.mktemp("turnstiles")


@pytest.fixture(scope="session")
def guarded(tmp_path_factory, new_database, turnstiles):
    """It has keys, small queues, an obedient enricher, and a time zone far from UTC."""
    env = obedient(turnstiles) | {f"MINUTEBOOK_{name}": str(it) for name, it in _SETTINGS.items()} | {"TZ": "JST-9"}
    with Server(tmp_path_factory.mktemp("server"), "--database-url", new_database(migrated=True), env=env) as running:
        yield running
