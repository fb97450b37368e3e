"""Real processes are killed, stopped and starved of disk in the middle of Adds."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.servers import cluster, eventually, postmaster
from tests.writers import CLIENTS, NO_ANSWER, Writers, caught_mid_add, health


@pytest.fixture(scope="module")
def data_dir(new_folder):
    return new_folder()


@pytest.fixture(scope="module")
def running(start_module_server, data_dir):
    """Returns the server on the data folder, started again at the same port if it has ended."""
    servers = [start_module_server("--data-dir", data_dir)]

    def current():
        if servers[-1].process.poll() is not None:
            port = servers[-1].url.rpartition(":")[2]
            servers.append(start_module_server("--data-dir", data_dir, "--port", port))
        return servers[-1]

    return current


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "minutebook-test", folder]
        if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("a tmpfs cannot be mounted here")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_kill_9_of_the_server(running, user):
    server = running()
    with Writers(user, server.url) as writers:
        with caught_mid_add(server):
            server.process.kill()
            server.process.wait()
        server = running()
        writers.wait_for_progress()
    assert set(writers.statuses) == {200, NO_ANSWER}
    writers.audit(server)


@pytest.mark.parametrize("victims", ["postmaster", "a backend", "all of it"])
def test_kill_9_of_postgres(running, data_dir, user, victims):
    server = running()
    with Writers(user, server.url) as writers:
        with caught_mid_add(server) as holder:
            first = postmaster(data_dir)
            backend = psutil.Process(holder.info.backend_pid)
            chosen = {"postmaster": [first], "a backend": [backend], "all of it": [first, *first.children()]}[victims]
            # Stopped first, so that the lock is not freed before the crash.
            for end in (psutil.Process.suspend, psutil.Process.kill):
                for process in chosen:
                    with suppress(psutil.NoSuchProcess):
                        end(process)
            eventually(lambda: writers.statuses[503])
        writers.wait_for_progress()
    assert set(writers.statuses) == {200, 503}
    eventually(lambda: health(server.url) == 200)
    writers.audit(server)


def test_postgres_is_away_for_a_while(running, data_dir, user):
    server = running()
    obstacle = cluster(data_dir) / "postgresql.auto.conf"
    with Writers(user, server.url) as writers:
        with caught_mid_add(server):
            obstacle.write_text("no_such_setting = on")
            postmaster(data_dir).send_signal(signal.SIGINT)
            eventually(lambda: "Trying again" in server.log)
        eventually(lambda: health(server.url) == 503)
        for response in (server.try_add(user, ["hello"]), server.try_search(user, "hello")):
            assert (response.status_code, response.json()["detail"]["code"]) == (503, "database_unavailable")
            assert int(response.headers["Retry-After"]) > 0
        obstacle.write_text("")
        eventually(lambda: health(server.url) == 200)
        writers.wait_for_progress()
    assert set(writers.statuses) == {200, 503}
    writers.audit(server)


def test_sigterm_lets_adds_finish_and_takes_no_more(running, data_dir, user):
    server = running()
    with Writers(user, server.url) as writers:
        with caught_mid_add(server):
            eventually(lambda: f'queue_requests{{queue="add"}} {CLIENTS}' in server.http.get("/metrics").text)
            held_at = len(writers.acknowledged)
            server.process.terminate()
            eventually(lambda: health(server.url) == NO_ANSWER)
            assert server.process.poll() is None
        assert server.process.wait(60) == 0
        assert len(writers.acknowledged) == held_at + CLIENTS
        assert not (cluster(data_dir) / "postmaster.pid").exists()
        server = running()
    assert set(writers.statuses) <= {200, NO_ANSWER}
    writers.audit(server)


def test_a_full_disk(small_disk, start_server, user):
    server = start_server("--data-dir", small_disk)
    ballast = small_disk / "ballast"
    with Writers(user, server.url) as writers:
        with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
            while True:
                file.write(bytes(2**20))

        # First a table cannot grow. Postgres lives on, and what was stored is still found.
        eventually(lambda: writers.statuses[503], 120)
        assert "disk is full" in server.log
        assert server.search(*writers.acknowledged[0])

        # Then the write-ahead log cannot, which is the end of Postgres until there is room.
        with suppress(Exception):
            for _ in range(4):
                server.sql("SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal()")
        eventually(lambda: health(server.url) == 503)

        ballast.unlink()
        writers.wait_for_progress()
    assert set(writers.statuses) == {200, 503}
    eventually(lambda: health(server.url) == 200)
    writers.audit(server)
    assert server.stop() == 0
