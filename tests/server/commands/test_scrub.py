"""After a scrub, a search of the data folder's bytes finds nothing that was deleted or erased."""

import shutil
import subprocess
import threading
from contextlib import closing
from types import SimpleNamespace

import psutil
import psycopg
import pytest
from sqlalchemy import make_url

from minutebook_indexing import ConfigurationError
from minutebook_server.service import scrub
from minutebook_server.store import scrubbing
from minutebook_server.store.database import Database
from minutebook_server.store.migrate import migrate
from tests.commands import attempt, output, refusal
from tests.servers import Server, cluster, eventually, postmaster

KEPT = "The kettle is blue."


@pytest.fixture(scope="module")
def data_dir(new_folder):
    return new_folder()


@pytest.fixture(scope="module")
def running(start_module_server, data_dir):
    server = start_module_server("--data-dir", data_dir)
    server.add("ana", [KEPT])
    return server


def found(data_dir, word):
    """The files that hold it."""
    return subprocess.run(["grep", "-rlaF", word, data_dir], capture_output=True, text=True).stdout.split()


def connected(server):
    return psycopg.connect(server.database_url.replace("+psycopg", ""))


def test_nothing_is_left_in_tables_statistics_or_the_log(running, data_dir):
    running.add("ana", ["My code is zq4417 today."] * 30, session_id="zq-session")
    running.add("zq-user", ["Theirs is zq9021."] * 30, request_id="zq-request")
    # The planner samples the words, and a checkpoint sets their log file aside for later use.
    for statement in ("ANALYZE", "SELECT pg_switch_wal()", "CHECKPOINT"):
        running.sql(statement)
    running.post("/erase", {"user_id": "ana", "session_id": "zq-session"})
    running.post("/delete", {"user_id": "zq-user"})
    words, before = ("zq4417", "zq9021", "zq-user", "zq-request", "zq-session"), running.search("ana", "kettle")
    assert all(found(data_dir, word) for word in words)

    output("scrub", "--data-dir", data_dir)
    assert [word for word in words if found(data_dir, word)] == []
    assert found(data_dir, KEPT)
    assert running.search("ana", "kettle") == before


def test_it_does_not_claim_what_an_open_transaction_or_a_slot_keeps(running, data_dir, monkeypatch):
    with connected(running) as reader, monkeypatch.context() as patch:
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        patch.setattr(scrubbing, "WAIT_SECONDS", 0)
        assert "open transaction" in refusal("scrub", "--data-dir", data_dir)
    running.sql("SELECT pg_create_physical_replication_slot('lagging', true)")
    try:
        assert "keeps its old log" in refusal("scrub", "--data-dir", data_dir)
    finally:
        running.sql("SELECT pg_drop_replication_slot('lagging')")


def test_a_crash_loses_nothing_and_the_copy_that_it_leaves_goes_with_the_next_scrub(running, data_dir):
    running.add("bo", ["Mine is zq5555."])
    # Building this index stops the rewrite once the table has been copied, for as long as the lock is held.
    running.sql(
        "CREATE FUNCTION held(int) RETURNS int IMMUTABLE LANGUAGE plpgsql "
        "AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN $1; END'"
    )
    running.sql("CREATE INDEX stall ON passages (held(number))")
    ended = []
    with closing(connected(running)) as holder:
        holder.autocommit = True
        holder.execute("SELECT pg_advisory_lock(1)")
        (thread := threading.Thread(target=lambda: ended.append(outcome(running, data_dir)))).start()
        (pid,) = eventually(lambda: running.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'advisory'"))[0]
        running.sql("CHECKPOINT")
        assert psutil.Process(pid).parent() == postmaster(data_dir)
        bystander = holder.info.backend_pid
        psutil.Process(pid).kill()
        thread.join()
        eventually(lambda: not psutil.pid_exists(bystander))  # Postgres ends them all, and recovers.
    assert "nothing is lost" in ended[0]
    eventually(lambda: running.try_add("ana", ["It is back."]).status_code == 200)
    running.sql("DROP FUNCTION held CASCADE")
    assert eventually(lambda: "zq5555" in running.try_search("bo", "mine").text)

    running.post("/delete", {"user_id": "bo"})
    output("scrub", "--data-dir", data_dir)
    assert found(data_dir, "zq5555") == []
    assert KEPT in running.search("ana", "kettle")[0]["content"]


def outcome(server, data_dir):
    with closing(Database(server.database_url, 1)) as database, pytest.raises(ConfigurationError) as stopped:
        scrub.scrub(database, data_dir)
    return str(stopped.value)


def test_a_start_that_is_short_of_time_or_room_logs_the_command(running, data_dir, monkeypatch, caplog):
    running.add("cy", ["Hello."])
    running.post("/delete", {"user_id": "cy"})
    with closing(Database(running.database_url, 1)) as database:
        monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=2**20))
        scrub.scrub_at_start(database, data_dir, stopped_cleanly=True)
        monkeypatch.setattr(scrub, "QUICK_TABLE_BYTES", 0)
        scrub.scrub_at_start(database, data_dir, stopped_cleanly=True)
    cramped, large = caplog.messages
    assert ("make room" in cramped, "too large" in large) == (True, True)
    assert large.endswith(f"minutebook scrub --data-dir {data_dir}")


def test_a_start_scrubs_after_a_clean_stop_and_only_once(running, data_dir, tmp_path):
    running.add("di", ["Mine is zq7777."])
    running.post("/delete", {"user_id": "di"})
    running.process.kill()
    eventually(lambda: not (cluster(data_dir) / "postmaster.pid").exists())
    with Server(tmp_path, "--data-dir", str(data_dir)) as server:
        assert "did not stop cleanly. Run: minutebook scrub" in server.log
        assert found(data_dir, "zq7777")
    with Server(tmp_path, "--data-dir", str(data_dir)) as server:
        assert found(data_dir, "zq7777") == []
        assert KEPT in server.search("ana", "kettle")[0]["content"]
        table = server.sql("SELECT pg_relation_filenode('messages')")
        with closing(Database(server.database_url, 1)) as database:
            scrub.scrub_at_start(database, data_dir, stopped_cleanly=True)
        assert server.sql("SELECT pg_relation_filenode('messages')") == table


def test_a_role_that_may_not_do_it_all_is_told_so(postgres):
    url = make_url(postgres).set(database="of_a_guest")
    with psycopg.connect(postgres.replace("+psycopg", ""), autocommit=True) as connection:
        connection.execute("CREATE ROLE guest LOGIN")
        connection.execute("CREATE DATABASE of_a_guest OWNER guest")
    with psycopg.connect(url.set(drivername="postgresql").render_as_string()) as connection:
        connection.execute("CREATE EXTENSION vector")
    migrate(guest := url.set(username="guest").render_as_string())
    result = attempt("scrub", "--database-url", guest)
    assert (result.returncode, "only a superuser" in result.stderr) == (1, True)
