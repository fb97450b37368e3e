"""Real server processes on real Postgres.

Set MINUTEBOOK_TEST_DATABASE_URL to run the tests that share `server` on an outside database, which must be empty or
have been used only by them. Set MINUTEBOOK_TEST_DATABASE_COMMAND to a shell command that makes a new database and
prints its URL, and every test without a data folder of its own runs on those.
"""

import os
import shutil
import signal
import subprocess
import uuid
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import psutil
import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import make_url

from minutebook_indexing import InMemory
from minutebook_server.store.database import make_engine
from minutebook_server.store.embedded import embedded_postgres
from minutebook_server.store.migrate import migrate
from tests.servers import Server

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=50, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

_MEMORY, _ROOM = Path("/dev/shm"), 10 * 2**30
OUTSIDE_URL = os.environ.get("MINUTEBOOK_TEST_DATABASE_URL")
OUTSIDE_COMMAND = os.environ.get("MINUTEBOOK_TEST_DATABASE_COMMAND")
for name in [name for name in os.environ if name.upper().startswith("MINUTEBOOK_")]:
    del os.environ[name]
# With it, every server that a test starts would compile all its imports again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A runner in the background inherits an ignored SIGINT, and would pass that on to whatever a test stops with Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """Makes a folder for a Postgres: in memory where there is plenty, since it mostly waits for the disk."""
    has_room = _MEMORY.is_dir() and min(shutil.disk_usage(_MEMORY).free, psutil.virtual_memory().available) > _ROOM
    with TemporaryDirectory(prefix="minutebook-", dir=_MEMORY if has_room else tmp_path_factory.getbasetemp()) as top:
        yield lambda: Path(mkdtemp(dir=top))


@pytest.fixture(scope="session")
def postgres(new_folder):
    """One Postgres for every server that needs no data folder of its own."""
    with embedded_postgres(new_folder()) as url:
        yield url


@pytest.fixture(scope="session")
def new_database(postgres):
    """Makes an empty database, and returns its URL. A `migrated` one may have its tables, which saves time."""
    engine = make_engine(postgres, 1)

    @cache
    def template():
        migrate(url := create())
        return make_url(url).database

    def create(migrated=False):
        if OUTSIDE_COMMAND:
            return subprocess.check_output(OUTSIDE_COMMAND, shell=True, text=True).strip()
        name, source = f"test_{uuid.uuid4().hex}", template() if migrated else "template1"
        with engine.connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {source}")
        return make_url(postgres).set(database=name).render_as_string()

    yield create
    engine.dispose()


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    """The default profile, shared by all tests. Each keeps to users of its own.

    It is no fork, so its sets have another order than those of a server that a test compares it with.
    """
    url = OUTSIDE_URL or request.getfixturevalue("new_database")()
    with Server(tmp_path_factory.mktemp("server"), "--database-url", url, profile="default", fork=False) as running:
        yield running


def _starter(request, tmp_path_factory):
    with ExitStack() as stack:

        def start(*flags, env=None, profile="lexical"):
            flags = [str(flag) for flag in flags]
            if not any(flag.startswith(("--data-dir", "--database-url", "--temporary")) for flag in flags):
                flags += ["--database-url", request.getfixturevalue("new_database")(migrated=True)]
            return stack.enter_context(Server(tmp_path_factory.mktemp("server"), *flags, env=env, profile=profile))

        yield start


@pytest.fixture
def start_server(request, tmp_path_factory, new_database):
    """Starts a server that stops with the test: on a new database, unless the flags name one."""
    yield from _starter(request, tmp_path_factory)


@pytest.fixture(scope="module")
def start_module_server(request, tmp_path_factory, new_database):
    """The same, for a server that a module's tests share."""
    yield from _starter(request, tmp_path_factory)


@pytest.fixture(scope="session")
def _loaded():
    return InMemory()


@pytest.fixture
def memory(_loaded):
    """One empty user of the default profile, for a test of the method alone."""
    return _loaded.clear()


@pytest.fixture
def user():
    return f"user-{uuid.uuid4().hex}"
