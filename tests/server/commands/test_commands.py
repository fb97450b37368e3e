"""Listing and forgetting users: `users`, `purge`, `deletions` and the retention period."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from minutebook_server.store.keys import key_of
from minutebook_server.store.schema import USER_TABLES
from tests.commands import attempt, output, records, refusal
from tests.servers import cluster, eventually, minutebook

ODD_IDS = ["\x1b[2J\x07", "a\nb", "nul\0", "\ud800", "a  b ", '"$(id)`id`!\\', "\u202egnp", "\U000e0041", "记忆🐕"]


@pytest.fixture(scope="module")
def running(start_module_server):
    return start_module_server()


@pytest.fixture
def at(running):
    """The flags that name the running server's database, which is emptied first."""
    flags = ["--database-url", running.database_url]
    output("purge", "--all", *flags)
    running.sql("DELETE FROM deletions")
    return flags


def listed(*flags):
    return [user["user_id"] for user in records("users", "--json", *flags)]


def age(server, user, days):
    server.sql(
        "UPDATE users SET written_at = now() - %(age)s WHERE user_key = %(key)s", age=timedelta(days), key=key_of(user)
    )


def test_users_are_listed_with_their_counts(running, at):
    running.add("bo", ["one", "two"])
    running.add("bo", ["three"])
    running.add("ana", ["one"])
    ana, bo = records("users", "--json", *at)
    assert (ana["user_id"], bo["user_id"], bo["requests"], bo["messages"], bo["passages"]) == ("ana", "bo", 2, 3, 3)
    assert abs(datetime.fromisoformat(bo["written_at"]) - datetime.now(UTC)) < timedelta(minutes=5)
    assert output("users", *at).splitlines()[-1].split()[1:] == ["2", "3", "3", '"bo"']


def test_any_id_is_shown_harmlessly_and_can_be_purged_as_shown(running, at):
    for user in ODD_IDS:
        running.add(user, ["hello"])
    assert sorted(listed(*at)) == sorted(ODD_IDS)
    shown = [line[line.index('"') :] for line in output("users", *at).split("\n")[2:-1]]
    assert sorted(map(json.loads, shown)) == sorted(ODD_IDS)
    assert '"记忆🐕"' in shown
    assert all(name.isprintable() and set(name[1:-1]).isdisjoint('"$`!') for name in shown)
    assert refusal("purge", "\x1b[2J", *at).isprintable()
    output("purge", "--escaped", *(name[1:-1] for name in shown), *at)
    assert listed(*at) == []


def test_purge_removes_every_row_and_the_running_server_knows_at_once(running, at):
    for user in ("ana", "anabel"):
        running.add(user, ["the key is under the mat"], request_id="first")
        assert running.search(user, "key")
    assert output("purge", "ana", *at).endswith("Deleted 1 user.\n")
    for table in USER_TABLES:
        assert not running.sql(f"SELECT 1 FROM {table.name} WHERE user_key = %(key)s", key=key_of("ana"))
    assert running.search("ana", "key") == []
    assert running.search("anabel", "key")
    running.add("ana", ["the request id is free again"], request_id="first")


def test_a_prefix_is_literal_and_conditions_combine(running, at):
    for user in ("run_1/old", "run_1/new", "runs1/old", "RUN_1/old", "a run_1/old"):
        running.add(user, ["hello"])
        age(running, user, 31 if user.endswith("old") else 29)
    assert listed("--prefix", "run_1/", *at) == ["run_1/new", "run_1/old"]
    assert listed("--prefix", "%", *at) == []
    output("purge", "--prefix", "run_1/", "--idle-days", "30", *at)
    assert listed(*at) == ["RUN_1/old", "a run_1/old", "run_1/new", "runs1/old"]
    output("purge", "--idle-days", " 30", *at)
    assert listed(*at) == ["run_1/new"]


def test_a_dry_run_deletes_nothing(running, at):
    running.add("ana", ["hello"])
    assert output("purge", "--all", "--dry-run", *at).endswith('"ana"\nWould delete 1 user.\n')
    assert listed(*at) == ["ana"]
    assert records("deletions", "--json", *at) == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "Say whom"),
        (["--all", "ana"], "Say whom"),
        (["--prefix", ""], "would match everyone"),
        (["ana", "anna"], 'no user "anna"'),
        ([""], 'no user ""'),
        (["--idle-days=-1"], "number of days"),
        (["--idle-days", "nan"], "number of days"),
        (["--idle-days", "30d"], "number of days"),
        (["--escaped", "\\q"], "--escaped"),
    ],
)
def test_an_unclear_purge_is_refused(running, at, words, cause):
    running.add("ana", ["hello"])
    assert cause in refusal("purge", *words, *at)
    assert listed(*at) == ["ana"]


def test_deletion_records_have_times_and_counts_and_nothing_of_the_user(running, at):
    running.add("secret-1", ["secret", "secret too"])
    running.add("secret-2", ["secret"])
    running.add("stays", ["hello"])
    running.post("/delete", {"user_id": "secret-1"})
    output("purge", "secret-2", *at)
    found = records("deletions", "--json", *at)
    assert [(it["cause"], it["counts"]["messages"]) for it in found] == [("request", 2), ("purge", 1)]
    assert found[0]["deleted_at"] < found[1]["deleted_at"]
    report = output("deletions", *at)
    assert report.endswith("2 deletions; 1 user still stored.\n")
    assert "secret" not in report + json.dumps(found)


def test_retention_is_off_by_default_and_else_deletes_the_idle_unattended(running, at, start_server):
    for user in ("idle", "recent", "later"):
        running.add(user, ["hello"])
    age(running, "idle", 10_000)
    age(running, "recent", -1)
    age(running, "later", -1)
    assert len(listed(*at)) == 3
    sweeper = start_server(*at, env={"MINUTEBOOK_RETENTION_DAYS": "0.001"})
    eventually(lambda: listed(*at) == ["later", "recent"])

    running.sql("ALTER TABLE deletions RENAME TO out_of_reach")
    age(running, "later", 0.002)
    eventually(lambda: "retention failed" in sweeper.log)
    running.sql("ALTER TABLE out_of_reach RENAME TO deletions")
    eventually(lambda: listed(*at) == ["recent"])
    assert [it["cause"] for it in records("deletions", "--json", *at)] == ["retention"] * 2
    assert sweeper.stop() == 0


@pytest.mark.parametrize("days", ["0", "-1", "30d", "inf"])
def test_a_wrong_retention_period_is_refused(days):
    assert "retention_days" in refusal("serve", f"--retention-days={days}", "--temporary", "--profile", "lexical")


def test_commands_share_a_running_embedded_postgres_or_start_their_own(start_server, new_folder):
    server = start_server("--data-dir", data_dir := new_folder())
    server.add("ana", ["hello"])
    server.add("bo", ["hello"])
    assert minutebook("purge", "ana", "--data-dir", data_dir).returncode == 0
    assert server.search("ana", "hello") == []
    server.stop()
    assert listed("--data-dir", data_dir) == ["bo"]
    assert f"1 user in '{data_dir}'" in attempt("users", "--data-dir", data_dir).stderr
    assert not (cluster(data_dir) / "postmaster.pid").exists()


@pytest.mark.parametrize("words", [["users"], ["purge", "--all"], ["deletions"], ["export", "-"], ["reindex"]])
def test_a_mistyped_name_makes_no_database(words, tmp_path, postgres):
    assert "no database in" in refusal(*words, "--data-dir", tmp_path / "mistyped")
    assert not (tmp_path / "mistyped").exists()
    assert "no Minutebook tables" in refusal(*words, "--database-url", postgres)


def test_shard_says_what_it_needs(running, at):
    assert "cannot be sharded" in refusal("shard")
    if running.sql("SELECT 1 FROM pg_extension WHERE extname = 'citus'"):
        assert "already distributed" in output("shard", *at)
    else:
        assert "lacks Citus" in attempt("shard", *at).stderr
