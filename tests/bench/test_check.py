import argparse
import json
import math
import re
import time
from xml.etree import ElementTree

import pytest

from minutebook_bench.check import access, command, images, probe, review
from minutebook_bench.check.catalogue import TRACKS, run_checks
from minutebook_bench.check.prose import Prose
from minutebook_bench.errors import BenchError
from minutebook_common import retrying
from tests.bench import broken
from tests.bench.broken import FAIL, KEY, WARN
from tests.bench.minimal import Minimal, Reply
from tests.docs.pages import run_command

CHECKS = {check.name: check for checks in TRACKS.values() for check in checks}
# These judge the replies that other checks collected.
REVIEWS = {name for name, check in CHECKS.items() if check.test.__module__ == review.__name__} | {"returned-images"}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(probe, "PAUSES", (0.01, 0.01))
    monkeypatch.setattr(retrying, "pause", lambda *_, **__: 0.01)
    monkeypatch.delenv("MINUTEBOOK_API_KEY", raising=False)


@pytest.fixture
def small_images(monkeypatch):
    """A hundredth of the pixels, against a hundredth of the limit."""
    monkeypatch.setattr(images, "LARGE_SIDE", images.LARGE_SIDE // 10)
    monkeypatch.setattr(images, "RESPONSE_BYTES", images.RESPONSE_BYTES // 100)


@pytest.fixture
def few_checks(monkeypatch):
    monkeypatch.setitem(TRACKS, "textual", [CHECKS[name] for name in ("health", "add", "search", "authentication")])


@pytest.fixture
def check(capsys):
    """Run the command. Return its exit code and what it printed."""

    def check(*flags):
        parser = argparse.ArgumentParser()
        command.arguments(parser)
        return command.run(parser.parse_args(flags)), capsys.readouterr().out

    return check


@pytest.fixture
def complaints(check):
    """The status of each check that did not pass."""

    def complaints(*flags):
        code, out = check(*flags, "--json")
        findings = json.loads(out)
        assert all(set(finding) == {"name", "status", "detail"} for finding in findings)
        assert code == any(finding["status"] == "fail" for finding in findings)
        return {finding["name"]: finding["status"] for finding in findings if finding["status"] != "pass"}

    return complaints


def finding_of(name, server, timeout=60):
    names = ["health", "add", *(["stable-order"] if name in REVIEWS else []), name]
    with server(key=KEY) as running:
        urls = {route: f"{running.url}/{route}" for route in ("add", "search", "health")}
        with probe.Probe(urls, KEY, "bearer", timeout) as session:
            session.prose = Prose(name)
            return [next(run_checks(session, [CHECKS[each]])) for each in names][-1]


@pytest.mark.parametrize(
    ("name", "status", "server"),
    [
        pytest.param(name, status, server, id=f"{name}-{status}-{number}")
        for status, table in (("fail", FAIL), ("warn", WARN))
        for name, servers in table.items()
        for number, server in enumerate(servers)
    ],
)
def test_each_fault_is_found_and_shown(name, status, server, monkeypatch, small_images):
    monkeypatch.setattr(access, "SLOW_HEALTH_SECONDS", 0.15)
    monkeypatch.setattr(review, "PROXY_SECONDS", 0.25)
    finding = finding_of(name, server)
    assert finding.status == status, finding.detail
    assert re.fullmatch(r".+\n(Sent: .+\nGot.+\n)+Rule: .+", finding.detail)
    assert KEY not in finding.detail and len(finding.detail) < 4500


def test_every_check_has_a_broken_server_and_is_listed_with_its_rule(capsys):
    assert set(CHECKS) == set(FAIL) | set(WARN)
    assert [run_command(command, "--list", "--track", track) for track in TRACKS] == [0, 0, 0]
    listed = dict(re.findall(r"^([a-z-]+) \((fails|warns)\): \S", capsys.readouterr().out, re.MULTILINE))
    assert listed == {name: "fails" if check.required else "warns" for name, check in CHECKS.items()}


@pytest.mark.parametrize("track", TRACKS)
def test_a_minimal_server_passes_with_no_warning(track, complaints, small_images, monkeypatch):
    if track != "textual":
        monkeypatch.setitem(TRACKS, track, [check for check in TRACKS[track] if check not in TRACKS["textual"]])
    with Minimal(key=KEY) as server:
        assert complaints(f" {server.url}/ ", f"--key={KEY}", f"--track={track}") == {}


def test_minutebook_passes_all_tracks_with_no_warning(start_server, complaints, monkeypatch):
    monkeypatch.setitem(TRACKS, "textual", list(CHECKS.values()))
    monkeypatch.setattr(images, "LARGE_SIDE", 180)
    monkeypatch.setattr(access, "SLOW_HEALTH_SECONDS", math.inf)  # speed is not for a test to judge
    monkeypatch.setattr(review, "PROXY_SECONDS", math.inf)
    assert complaints(start_server(env={"MINUTEBOOK_API_KEYS": KEY}).url, f"--key={KEY}", "--keep") == {}


class Windows(Minimal):
    """Returns every message with its neighbours, as a dense index would, and with a score that drifts with time."""

    def rank(self, body):
        shelf = [item for item, _ in self.shelf(body["user_id"])]
        matched = super().rank(body)
        return [
            item
            | {
                "content": "\n".join(each["content"] for each in shelf[max(at - 1, 0) : at + 2]),
                "score": 1 / time.time() - place,
                "created_at": "2023-05-08T13:56:00.123456+00:00",
                "metadata": {},
            }
            for place, item in enumerate([*matched, *(item for item in shelf if item not in matched)])
            for at in [shelf.index(item)]
        ]


class Rewords(Minimal):
    def search(self, body):
        found = super().search(body)["data"]
        return {"data": [item | {"content": item["content"].replace("I named my", "They have a")} for item in found]}


class Busy(Minimal):
    """Sheds load, and asks a retry to wait for the Add that it repeats."""

    def add(self, body):
        if not self.lock.acquire(blocking=False):
            raise Reply(409 if body["request_id"] in self.seen else 429, headers={"Retry-After": 1})
        try:
            return super().add(body)
        finally:
            self.lock.release()

    def route(self, path, headers, body):
        if body and len(self.requests) % 7 == 0:
            raise Reply(429, headers={"Retry-After": 1})
        return super().route(path, headers, body)


@pytest.mark.parametrize("server", [Windows, Rewords, Busy])
def test_other_fair_designs_raise_no_alarm(server, complaints):
    with server(key=KEY) as running:
        assert complaints(running.url, f"--key={KEY}") == {}


@pytest.mark.parametrize(
    "reply", [b"", b"OK", {"status": "ok", "version": "1.2.3.4", "model": "ready", "tokens_used": 5, "monkey": "x"}]
)
def test_a_plain_health_reply_is_no_leak(reply):
    assert finding_of("health-privacy", broken.health(reply)).status == "pass"


def test_a_fault_in_every_reply_is_reported_once(complaints, monkeypatch):
    monkeypatch.setitem(TRACKS, "textual", [CHECKS[name] for name in ("add", "opaque-ids", "padded-ids", "add-reply")])
    with broken.add_reply(lambda reply: {"success": True})() as server:
        assert complaints(server.url) == {"add-reply": "fail"}


@pytest.mark.parametrize(("auth", "header"), [("Token", f"Authorization: Token {KEY}"), ("x-api-key", f"Key: {KEY}")])
def test_separate_urls_and_another_scheme(auth, header, complaints, few_checks):
    class Elsewhere(Minimal):
        paths = ("/v1/memories/", "/v1/memories/search", "/unused")

        def authenticate(self, path, headers):
            if header not in str(headers):
                raise Reply(401)

    with Elsewhere() as server, Minimal() as other:
        urls = (f"--add-url={server.url}/v1/memories/", f"--search-url={server.url[7:]}/v1/memories/search")
        assert complaints(*urls, f"--health-url={other.url}/health", f"--key={KEY}", f"--auth={auth}") == {}
        assert complaints(*urls, f"--key={KEY}", f"--auth={auth}") == {"health": "fail"}
    assert {"/health", "/v1/delete"} < {path for path, _ in server.requests}


def test_a_wrong_key_stops_the_run_with_a_hint(check):
    with Minimal(key=KEY) as server:
        code, out = check(server.url, "--key=wrong")
    assert code == 1 and out.count("FAIL") == 1
    assert "Check --key and --auth." in out and "more checks need the failure above mended first" in out


def test_a_server_that_never_answers_fails_within_the_timeout():
    finding = finding_of("add", broken.server(add=lambda self, body: self.closing.wait(30)), timeout=0.2)
    assert finding.status == "fail" and "--timeout" in finding.detail


def test_what_a_server_says_stays_text_in_every_report(check, tmp_path):
    hostile = Reply(400, f"</failure>\x1b[2J\x00 bad key {KEY}\nFAIL  forged".encode())
    junit = tmp_path / "junit.xml"
    with broken.refuses("search", bool, hostile)() as server:
        server.health = lambda: {"llm": "on"}
        code, out = check(server.url, f"--key={KEY}", f"--junit={junit}")
    assert code == 1 and "[key]" in out
    assert not any(text in out + junit.read_text() for text in (KEY, "\x1b", "\x00", "\nFAIL  forged"))
    suite = ElementTree.parse(junit).find("testsuite")
    cases = {case.get("name"): case for case in suite}
    assert (suite.get("tests"), suite.get("failures")) == (str(len(cases)), "1")
    assert "</failure>" in cases["search"].findtext("failure")
    assert cases["health-privacy"].findtext("system-out").startswith("Warning")
    assert cases["retry-after"].find("skipped") is not None and not len(cases["add"])


@pytest.mark.parametrize("keep", [False, True])
def test_the_checks_own_users_are_deleted(keep, check, few_checks):
    class Forgets(Minimal):
        def route(self, path, headers, body):
            if path == "/delete":
                return {"messages": len(self.memories.pop(body["user_id"]))}
            return super().route(path, headers, body)

    with Forgets() as server:
        server.memories["someone"] = ["a memory"]
        assert check(server.url, *["--keep"] * keep)[0] == 0
    left = [user for user, shelf in server.memories.items() if shelf]
    assert left[0] == "someone" and (len(left) > 1) == keep


def renumber(server):
    for shelf in server.memories.values():
        for item, _ in shelf:
            item["id"] += "-reloaded"


@pytest.mark.parametrize(
    ("restart", "expected"),
    [
        (lambda server: None, {}),
        (lambda server: server.seen.clear(), {"idempotency-restart": "fail"}),
        (lambda server: (server.seen.clear(), server.memories.clear()), {"durability": "fail"}),
        (lambda server: server.memories.clear(), {"durability": "fail", "idempotency-restart": "fail"}),
        (renumber, {"durability": "fail"}),
    ],
)
def test_a_restart_in_two_steps(restart, expected, complaints, tmp_path):
    state = tmp_path / "state.json"
    with Minimal() as server:
        assert complaints(server.url, f"--before-restart={state}") == {}
        restart(server)
        assert complaints(server.url, f"--after-restart={state}") == expected
    first, retry = (json.dumps(body) for path, body in server.requests if path == "/add")
    assert first == retry


def test_mistakes_in_the_flags_are_named(check, complaints, tmp_path):
    state = tmp_path / "state.json"
    with broken.server(store=lambda self, body: None)() as server:
        assert complaints(server.url, f"--before-restart={state}") == {"before-restart": "fail"}
        with pytest.raises(BenchError, match="--before-restart"):
            check(server.url, f"--after-restart={state}")
        with pytest.raises(BenchError, match="both --add-url and --search-url"):
            check(f"--add-url={server.url}/add")
        with pytest.raises(BenchError, match="cannot be written"):
            check(server.url, f"--junit={tmp_path}")
