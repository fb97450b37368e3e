"""Several workers, and several servers behind PgBouncer: what one has done, the others know."""

import os
import shutil
import socket
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import make_url

from minutebook_server.store.keys import key_of
from minutebook_server.store.schema import USER_TABLES
from tests.commands import output, records
from tests.servers import eventually
from tests.writers import CLIENTS, NO_ANSWER, Writers, caught_mid_add, health

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
POOL = """
[databases]
memory = host={host} port={port} dbname={url.database} user={url.username} {password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
; Whatever a server left in a session would be gone by its next transaction.
server_reset_query_always = 1
"""


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    with suppress(psutil.Error):
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()]
    return []


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def pinned(server):
    """The server once for each of its two workers, on a connection that stays with that worker."""
    found = {}

    def connect():
        view = copy(server)
        view.http = httpx.Client(
            base_url=server.url, timeout=120, verify=False, limits=httpx.Limits(keepalive_expiry=120)
        )
        address = view.http.get("/health").extensions["network_stream"].get_extra_info("client_addr")
        pid = next(w.pid for w in workers_of(server) if any(c.raddr == address for c in w.net_connections()))
        if found.setdefault(pid, view) is not view:
            view.http.close()
        return len(found) == 2

    eventually(connect, 120)
    return list(found.values())


def metric(server, name, **labels):
    samples = (
        it for family in text_string_to_metric_families(server.http.get("/metrics").text) for it in family.samples
    )
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


@pytest.fixture(scope="module")
def two_workers(start_module_server):
    return start_module_server("--workers", 2)


@pytest.fixture
def each_worker(two_workers):
    views = pinned(two_workers)
    yield views
    for view in views:
        view.http.close()


@pytest.fixture(scope="module")
def pooled_url(new_database, tmp_path_factory):
    if not PGBOUNCER:
        pytest.skip("pgbouncer is not installed")
    url, folder = make_url(new_database()), tmp_path_factory.mktemp("pgbouncer")
    with socket.create_server(("127.0.0.1", 0)) as free:
        listen = free.getsockname()[1]
    host, port = url.host or url.query["host"], url.port or url.query.get("port", 5432)
    password = f"password={url.password}" if url.password else ""
    (folder / "pool.ini").write_text(POOL.format(host=host, port=port, url=url, password=password, listen=listen))
    # It refuses to be root, and must be whoever may enter the embedded Postgres's socket folder.
    owner = {"user": (os.stat(host).st_uid if host.startswith("/") else "nobody")} if os.geteuid() == 0 else {}  # noqa: PTH116
    folder.chmod(0o755)
    (folder / "pool.ini").chmod(0o644)
    with subprocess.Popen([PGBOUNCER, "--quiet", "pool.ini"], cwd=folder, **owner) as process:
        try:
            eventually(lambda: psutil.Process(process.pid).net_connections())
            yield f"postgresql://minutebook@127.0.0.1:{listen}/memory"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def two_servers(pooled_url, start_module_server):
    """Started at once, on a database without tables."""
    with ThreadPoolExecutor(2) as pool:
        servers = list(pool.map(lambda _: start_module_server("--database-url", pooled_url), range(2)))
    yield servers
    for server in servers:
        server.stop()


@pytest.fixture(params=["each_worker", "two_servers"])
def pair(request):
    return request.getfixturevalue(request.param)


def test_what_one_adds_the_other_finds_at_once(pair, user):
    for turn in range(10):
        writer, reader = pair[turn % 2], pair[1 - turn % 2]
        writer.add(user, [f"The code is locker{turn}."], session_id=str(turn))
        found = reader.search(user, f"locker{turn}")
        assert f"locker{turn}" in found[0]["content"]
        assert writer.search(user, f"locker{turn}") == found
    assert pair[0].search(f"{user}-other", "locker1") == []


def test_a_request_sent_to_both_at_once_is_stored_once(pair, user):
    with ThreadPoolExecutor(2) as pool:
        for turn in range(10):
            list(pool.map(lambda server, name=str(turn): server.add(user, ["one", "two"], request_id=name), pair))
    assert pair[1].try_add(user, ["another body"], request_id="0").status_code == 409
    assert pair[0].sql("SELECT count(*) FROM messages WHERE user_key = %(key)s", key=key_of(user)) == [(20,)]


def test_what_one_deletes_the_other_has_forgotten(pair, user):
    first, second = pair
    first.add(user, ["The old secret."], request_id="same")
    assert second.search(user, "secret")
    assert first.post("/delete", {"user_id": user}).json()["deleted"]["messages"] == 1
    # As many passages as before, which a stale cache would take for the same ones.
    first.add(user, ["The new secret."], request_id="same")
    assert ["new secret" in item["content"] for item in second.search(user, "secret")] == [True]
    first.post("/delete", {"user_id": user})
    assert second.search(user, "secret") == []


def test_a_delete_that_races_an_add_leaves_it_whole_or_not_at_all(pair, user):
    with ThreadPoolExecutor(1) as pool:
        for _ in range(10):
            pair[0].add(user, ["before"])
            adding = pool.submit(pair[0].try_add, user, ["one", "two"])
            assert pair[1].post("/delete", {"user_id": user}).status_code == 200
            assert adding.result().status_code in (200, 503)
            assert pair[1].post("/delete", {"user_id": user}).json()["deleted"]["messages"] in (0, 2)
    for table in USER_TABLES:
        assert not pair[0].sql(f"SELECT 1 FROM {table.name} WHERE user_key = %(key)s", key=key_of(user))


def test_writers_and_commands_share_a_pool_of_three(two_servers, pooled_url, user, tmp_path):
    at = ["--database-url", pooled_url, "--profile", "lexical"]
    with Writers(user, *(server.url for server in two_servers)) as writers:
        output("export", tmp_path / "file", "--prefix", user, *at)
        writers.wait_for_progress()
    assert set(writers.statuses) == {200}
    assert output("import", tmp_path / "file", *at).startswith("Imported 0 Adds")
    output("reindex", "--all", "--force", *at)
    writers.audit(two_servers[1])
    output("purge", "--prefix", user, *at)
    assert records("users", "--json", "--prefix", user, *at) == []


def test_metrics_are_the_sum_of_the_workers(each_worker):
    before = metric(each_worker[0], "minutebook_requests_total", route="/add")
    for worker, adds in zip(each_worker, (2, 3), strict=True):
        for _ in range(adds):
            worker.add(uuid.uuid4().hex, ["hello"])
    for worker in each_worker:
        eventually(lambda at=worker: metric(at, "minutebook_requests_total", route="/add") == before + 5)


def test_a_killed_worker_is_replaced_and_leaves_no_depth_in_the_queue(two_workers, each_worker, user):
    server, before = two_workers, workers_of(two_workers)
    with Writers(user, server.url) as writers, ThreadPoolExecutor(2) as pool:
        with caught_mid_add(server):
            held = [pool.submit(worker.try_add, user, ["held"]) for worker in each_worker]
            eventually(lambda: metric(server, "minutebook_queue_requests", queue="add") == CLIENTS + 2)
            before[0].suspend()
            time.sleep(1)  # It dies with a ping from its parent unanswered, as one that runs out of memory does.
            before[0].kill()
        writers.wait_for_progress()
    assert sorted(add.exception() is None for add in held) == [False, True]
    assert set(writers.statuses) <= {200, NO_ANSWER}
    eventually(lambda: len(set(workers_of(server)) - set(before)) == 1)
    eventually(lambda: metric(server, "minutebook_queue_requests") == 0)
    writers.audit(server)


def test_workers_end_with_a_killed_parent_and_free_its_port(two_workers, start_server, user):
    server = two_workers
    family = psutil.Process(server.process.pid).children()
    with Writers(user, server.url) as writers:
        with caught_mid_add(server):
            server.process.kill()
        eventually(lambda: all(map(is_gone, family)), 120)
        assert health(server.url) == NO_ANSWER
        server = start_server("--database-url", server.database_url, "--port", server.url.rpartition(":")[2])
        writers.wait_for_progress()
    assert set(writers.statuses) == {200, NO_ANSWER}
    writers.audit(server)
