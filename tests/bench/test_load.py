import argparse
import itertools
import json
from collections import Counter

import pytest

from minutebook_bench.check.prose import Prose
from minutebook_bench.errors import BenchError
from minutebook_bench.load import command, drive
from minutebook_bench.load.audit import Audit
from minutebook_bench.load.clients import UNFINISHED, Outcome
from minutebook_bench.load.drive import Played
from minutebook_bench.load.report import as_text, summarise
from minutebook_bench.load.traffic import KINDS, MIX, Traffic, search
from minutebook_common import retrying
from tests.bench import broken
from tests.bench.minimal import Minimal, Reply
from tests.servers import eventually

BRIEF = ("--writers=2", "--searchers=2", "--mix=chat")


def parse(*flags):
    parser = argparse.ArgumentParser()
    command.arguments(parser)
    return parser.parse_args(flags)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Runs the command. Unless `timed`, the traffic ends by count, so a slow machine sends as much as a fast one."""

    def load(url, *flags, adds=12, searches=2, timed=False):
        def enough(crew):
            routes = Counter(outcome.route for outcome in crew.outcomes())
            return routes["add"] >= adds and routes["search"] >= searches and all(c.outcomes for c in crew._clients)

        if not timed:
            monkeypatch.setattr(drive, "_watch", lambda crew, seconds: eventually(lambda: enough(crew)))
        saved = tmp_path / "load.json"
        code = command.run(parse(url, *BRIEF, f"--json={saved}", *flags))
        report = json.loads(saved.read_text())
        assert code == (0 if report["passed"] else 1)
        return report

    return load


def sent(server, path):
    return [body for asked, body in server.requests if asked == path]


def test_a_correct_server_passes_and_every_add_is_counted_and_found(load, capsys):
    with Minimal(key="k") as server:
        report = load(server.url + "/", "--key=k", "--mix=chat,chinese,documents,coding,images", "--writers=8")
    assert report["passed"]
    assert report["add"]["requests"] == report["findable"]["found"] == len(sent(server, "/add"))
    assert set(report["add"]["kinds"]) == set(KINDS)
    assert report["health"]["requests"] > report["health"]["failed"] == 0
    assert report["search"]["success_rate"] == 1
    out, err = capsys.readouterr()
    assert "100.00%" in out and out.endswith("PASS\n")
    assert "stay on the server" in err


def test_a_failing_health_is_counted_and_decides_nothing(load):
    with broken.health(Reply(503))() as server:
        report = load(server.url)
    assert report["health"]["failed"] == report["health"]["requests"] > 0 and report["passed"]


def test_minutebook_passes_and_is_left_empty(load, server, capsys):
    report = load(server.url, "--mix=chinese", "--writers=1", "--duration=1s", timed=True)
    assert report["passed"] and report["server"]["profile"] == "default"
    assert "stay on the server" not in capsys.readouterr().err


def test_an_acknowledged_add_that_was_lost_is_named(load, capsys):
    class Loses(Minimal):
        def store(self, body):
            if not body["request_id"].endswith("-0-0"):
                super().store(body)

    with Loses() as server:
        report = load(server.url)
    [missing] = report["findable"]["missing"]
    assert missing.endswith("-0-0") and missing in capsys.readouterr().out
    assert report["add"]["success_rate"] == 1 and not report["passed"]


def test_an_add_crowded_out_of_a_batch_is_asked_for_alone(load):
    class Terse(Minimal):
        def rank(self, body):
            return super().rank(body)[:1]

    with Terse() as server:
        report = load(server.url, "--searchers=0", searches=0)
    assert report["findable"]["found"] > report["users"] and report["passed"]


def test_retries_resend_the_same_body_wait_as_asked_and_are_counted(load, monkeypatch):
    monkeypatch.setattr(retrying, "_FIRST_PAUSE", 0.001)

    class Flaky(Minimal):
        faults = iter([Reply(429, headers={"Retry-After": 1}), Reply(524), Reply(409), Reply(0)])

        def add(self, body):
            if fault := next(self.faults, None):
                raise fault
            return super().add(body)

    with Flaky() as server:
        report = load(server.url, "--writers=1")
    first, *again = sent(server, "/add")[:5]
    assert again == [first] * 4
    adds = report["add"]
    assert (adds["retried"], adds["status_429"], adds["status_5xx"], adds["network_errors"]) == (1, 1, 1, 1)
    assert adds["max_ms"] >= 1000 and report["passed"]


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Reply(422), "The last status was 422."),
        (Reply(202), "The last status was 202."),
        (Reply(200, b"OK"), "The reply is not a JSON object."),
        (Reply(200, {"success": True}), '"request_id" is not echoed as it was sent.'),
    ],
)
def test_one_failed_record_fails_the_run_and_is_not_retried(load, reply, why):
    class Refuses(Minimal):
        def add(self, body):
            if body["request_id"].endswith("-0-0"):
                raise reply
            return super().add(body)

    with Refuses() as server:
        report = load(server.url)
    assert report["add"]["failures"] == {why: 1}
    assert report["add"]["retried"] == 0 and not report["passed"]


def test_a_server_that_hangs_still_gets_a_report(load, capsys):
    class Hangs(Minimal):
        def search(self, body):
            if body["top_k"] > 1:
                self.closing.wait()
            return super().search(body)

    with Hangs() as server:
        report = load(server.url, "--wait=0.3")
    assert report["search"]["failures"] == {UNFINISHED: 2}
    assert report["findable"]["unchecked"] == report["findable"]["acknowledged"] > 0
    assert "Not checked" in capsys.readouterr().out and not report["passed"]


@pytest.mark.parametrize("keep", [False, True])
def test_only_the_runs_own_users_are_deleted(load, keep):
    class Forgets(Minimal):
        def route(self, path, headers, body):
            if path == "/delete":
                return {"messages": len(self.memories.pop(body["user_id"], []))}
            return super().route(path, headers, body)

    with Forgets() as server:
        server.memories["someone"] = []
        report = load(server.url, *["--keep"] * keep)
    assert "someone" in server.memories
    assert len(server.memories) == 1 + keep * len({body["user_id"] for body in sent(server, "/add")})
    assert report["passed"]


def test_a_wrong_key_or_output_path_stops_before_any_add(load, tmp_path):
    with Minimal(key="k") as server:
        with pytest.raises(BenchError, match="--key"):
            load(server.url, "--key=wrong")
        with pytest.raises(BenchError, match="cannot be written"):
            load(server.url, "--key=k", f"--json={tmp_path / 'no' / 'such.json'}")
    assert not sent(server, "/add")


@pytest.mark.parametrize(
    "flag", ["--duration=0", "--duration=nan", "--writers=9999", "--mix=poetry", "--mix=chat=0", "--mix=chat,chat"]
)
def test_bad_flags_are_refused(flag, capsys):
    with pytest.raises(SystemExit):
        parse("localhost:1", flag)
    assert flag.partition("=")[0] in capsys.readouterr().err.splitlines()[-1]


def test_flags_as_people_type_them():
    args = parse("localhost:1", "--duration", " 20M", "--mix", "Chat = 75%, coding=25")
    assert (args.duration, args.mix) == (1200, {"chat": 75, "coding": 25})


def test_percentiles_are_by_rank_and_one_failure_never_rounds_to_success():
    outcomes = [Outcome("add", "chat", 0, (n % 100 + 1) / 1000, [200], None) for n in range(50_000)]
    outcomes.append(Outcome("add", "chat", 0, 9, [422], "refused"))
    report = summarise(Played(0, 10, 1, outcomes, [], [], [(True, 1)]), Audit(1, 1, [], 0, 0))
    assert [report["add"][name] for name in ("p50_ms", "p95_ms", "p99_ms", "per_second")] == [50, 95, 99, 5000]
    assert "99.99%" in as_text(report) and not report["passed"]


def test_traffic_is_seeded_and_keeps_to_the_reported_shapes():
    traffic = Traffic("run", 0, MIX)
    assert next(traffic.adds(3)) == next(Traffic("run", 0, MIX).adds(3)) != next(Traffic("run", 1, MIX).adds(3))
    kinds = Counter(traffic.user(number).kind for number in range(100))
    assert all(abs(kinds[kind] - share) <= 2 for kind, share in MIX.items())

    names, dated = [], set()
    for number in range(60):
        for body, fact in itertools.islice(traffic.adds(number), 5):
            texts = [message["content"] for message in body["messages"]]
            names.append(fact.name)
            dated.add("timestamp" in body["messages"][0])
            assert fact.is_in(texts[-1]) and max(map(len, texts)) <= 8000
            if traffic.user(number).kind == "coding":
                assert any(text.startswith("[tool_use ") for text in texts)
            else:
                assert len(texts) <= 20 and len(" ".join(texts).split()) <= 2000
    assert len(set(names)) == len(names) and dated == {True, False}

    prose = Prose("test")
    searches = [search(prose, traffic.user(number)) for number in range(600)]
    assert {kind for _, kind in searches} == {"question", "long", "issue"}
    assert 50_000 < max(len(body["query"]) for body, _ in searches) <= 185_000
    assert any("options" in body for body, _ in searches)
