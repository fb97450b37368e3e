"""Clients that keep adding while something is done to the server, and then hold it to its promise."""

import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import count, cycle

import httpx
import psycopg

from minutebook_server.store.keys import key_of
from tests.servers import eventually, message

CLIENTS = 4
NO_ANSWER = 0
LONGEST_SECONDS = 300


class Writers:
    """Two clients a user. Each sends an Add until it is acknowledged, to the next URL every time, and never after."""

    def __init__(self, user, *urls):
        self.users = [f"{user}-{number}" for number in range(CLIENTS // 2)]
        self.acknowledged = []
        self.statuses = Counter()
        self._urls = urls
        self._stopping = threading.Event()
        self._deadline = time.monotonic() + LONGEST_SECONDS
        self._threads = [threading.Thread(target=self._write, args=(n,), daemon=True) for n in range(CLIENTS)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.wait_for_progress()
        return self

    def __exit__(self, error, *_):
        self._stopping.set()
        if error:
            self._deadline = 0
        for thread in self._threads:
            thread.join()

    def wait_for_progress(self):
        goal = len(self.acknowledged) + 2 * CLIENTS
        eventually(lambda: len(self.acknowledged) >= goal, 120)

    def audit(self, server):
        """Every acknowledged Add is there once, whole and findable, and there is nothing else."""
        for user in self.users:
            sent, key = sorted(word for owner, word in self.acknowledged if owner == user), key_of(user)
            requests = server.sql("SELECT request_id FROM requests WHERE user_key = %(key)s", key=key)
            assert sorted(request_id.decode() for (request_id,) in requests) == sent
            texts = sorted(text for word in sent for text in _texts(word))
            for table, column in (("messages", "parts ->> 0"), ("passages", "text")):
                rows = server.sql(f"SELECT {column} FROM {table} WHERE user_key = %(key)s", key=key)
                assert sorted(text for (text,) in rows) == texts
            tally = server.sql("SELECT requests, messages, passages FROM users WHERE user_key = %(key)s", key=key)
            assert tally == [(len(sent), len(texts), len(texts))]
            for word in sent:
                found = "\n".join(item["content"] for item in server.search(user, word, top_k=10))
                assert all(text in found for text in _texts(word))

    def _write(self, client):
        user, urls = self.users[client // 2], cycle(self._urls)
        with httpx.Client(timeout=120, verify=False, headers={"Connection": "close"}) as http:
            for number in count(1000 * (client + 1)):
                word = f"parcel{number}"
                body = {"user_id": user, "request_id": word, "session_id": word}
                body["messages"] = [message(text) for text in _texts(word)]
                while self._send(http, next(urls), body) != 200:
                    if time.monotonic() > self._deadline:
                        return
                    time.sleep(0.2)
                self.acknowledged.append((user, word))
                if self._stopping.wait(0.1):
                    return

    def _send(self, http, url, body):
        status = NO_ANSWER
        with suppress(httpx.TransportError):
            status = http.post(f"{url}/add", json=body).status_code
        self.statuses[status] += 1
        return status


def _texts(word):
    return [f"The {word} is {place}." for place in ("packed", "on its way", "delivered")]


@contextmanager
def caught_mid_add(server):
    """Until the block ends, an Add is held with its messages written and its postings not."""
    with (
        suppress(psycopg.OperationalError),
        psycopg.connect(server.database_url.replace("+psycopg", "")) as connection,
    ):
        connection.execute("LOCK TABLE postings IN EXCLUSIVE MODE")
        waiting = "SELECT 1 FROM pg_locks WHERE relation = 'postings'::regclass AND NOT granted"
        eventually(lambda: connection.execute(waiting).fetchone())
        yield connection


def health(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", timeout=60, verify=False).status_code
    return NO_ANSWER
