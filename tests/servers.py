"""A server process as the tests drive it, and the `minutebook` command."""

import json
import os
import subprocess
import sys
import threading
import time
import uuid
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
from sqlalchemy import NullPool, create_engine

from minutebook_server.store.database import parse_url
from minutebook_server.store.embedded import running_url
from tests.forked import Forked, can_fork

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "minutebook_server"]
READY = "Minutebook is listening on "


def minutebook(*words, env=None, **options):
    """Run the command to its end, in a process of its own: a fork, unless it is given variables or options."""
    command = [*COMMAND, *map(str, words)]
    if env or options:
        env = os.environ | (env or {})
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120, **options)
    with TemporaryDirectory() as folder, Forked(words, dict(os.environ), log := Path(folder, "log")) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        out, status = process.stdout.read(), process.wait()
        watchdog.cancel()
        return subprocess.CompletedProcess(command, status, out, log.read_text())


@cache
def _engine(url):
    """It keeps no connection, since tests kill Postgres."""
    options = {"isolation_level": "AUTOCOMMIT", "use_native_hstore": False, "connect_args": {"prepare_threshold": None}}
    return create_engine(parse_url(url), poolclass=NullPool, **options)


def message(content, role="user", timestamp=None):
    return {"role": role, "content": content} | ({} if timestamp is None else {"timestamp": timestamp})


def eventually(condition, seconds=30):
    """Wait for a truthy value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def cluster(data_dir):
    return data_dir / "postgres" / "cluster"


def postmaster(data_dir):
    return psutil.Process(int((cluster(data_dir) / "postmaster.pid").read_text().split()[0]))


class Server:
    def __init__(self, folder, *flags, env=None, profile="lexical", fork=True):
        self.flags = list(flags)
        self._log = folder / "server.log"
        words, variables = ["serve", "--port", "0", "--profile", str(profile), *flags], os.environ | (env or {})
        if fork and can_fork(env or {}):
            self.process = Forked(words, variables, self._log)
        else:
            with self._log.open("w") as log:
                self.process = subprocess.Popen(
                    [*COMMAND, *words], env=variables, stdout=subprocess.PIPE, stderr=log, text=True
                )
        with self.process.stdout:
            line = self.process.stdout.readline()
        if not line.startswith(READY):
            self.process.wait()
            raise AssertionError(f"the server did not start: {self.log}")
        self.url = line.removeprefix(READY).strip()
        key = (env or {}).get("MINUTEBOOK_API_KEYS", "").partition(",")[0].strip()
        headers = {"X-Api-Key": key} if key else {}
        # It is plain HTTP, and loading the certificates would take longer than most tests do.
        self.http = httpx.Client(base_url=self.url, timeout=120, verify=False, headers=headers)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.http.close()
        self.process.terminate()
        return self.process.wait(70)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def database_url(self):
        if "--database-url" in self.flags:
            return self.flags[self.flags.index("--database-url") + 1]
        return running_url(Path(self.flags[self.flags.index("--data-dir") + 1]))

    def sql(self, statement, **values):
        """The rows of a statement, whose parameters are written %(name)s."""
        with _engine(self.database_url).connect() as connection:
            result = connection.exec_driver_sql(statement, values)
            return result.all() if result.returns_rows else []

    def post(self, path, body):
        """In ASCII, which can carry a lone surrogate."""
        return self.http.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})

    def try_add(self, user, messages, **fields):
        """A message may be given as its text alone."""
        messages = [message(one) if isinstance(one, str) else one for one in messages]
        ids = {"request_id": uuid.uuid4().hex, "user_id": user, "session_id": "session"}
        return self.post("/add", ids | {"messages": messages} | fields)

    def add(self, user, messages, **fields):
        response = self.try_add(user, messages, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def try_search(self, user, query, **fields):
        return self.post("/search", {"user_id": user, "query": query, "top_k": 100} | fields)

    def search(self, user, query, **fields):
        """The items found."""
        response = self.try_search(user, query, **fields)
        assert response.status_code == 200, response.text
        return response.json()["data"]
