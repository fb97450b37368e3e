"""Both commands against the real server."""

import json
import signal
import threading

import pytest

from minutebook_bench.answers import command as answers
from minutebook_bench.recall import command as recall
from tests.bench.recording import FACTS, history, run_command, write_jsonl
from tests.standin import StandIn


def test_a_throwaway_server_is_measured_and_ablated(tmp_path):
    user = history()
    rain = [{"content": f"Ben: Rain again on day {day}."} for day in range(100)]
    facts = [message for session in user["sessions"] for message in session["messages"]]
    user["sessions"] = [{"messages": rain + facts, "whole": True}]
    data, out = write_jsonl(tmp_path / "mine.jsonl", user), tmp_path / "run.json"
    run_command(recall, "--profile", "lexical", "--ablate", "--budgets", "300", "--data", data, "--json", out)
    [run] = json.loads(out.read_text())["runs"]
    summary = run["suites"][0]["summary"]
    assert (run["name"], run["server"]["profile"]) == ("lexical", "lexical")
    assert summary["overall"]["recall"]["300"]["mean"] == 1
    assert set(summary["ablation"]) == {name for name, weight in run["server"]["weights"].items() if weight}
    assert summary["ablation"]["lexical"]["300"]["mean"] < 0


def test_answers_resume_after_ctrl_c(server, tmp_path, monkeypatch, capsys):
    read = []

    def reply(asked):
        if asked.text.startswith("You answer"):
            read.append(asked.text)
            if len(read) == 2:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return "CORRECT"

    data, out = write_jsonl(tmp_path / "mine.jsonl", history()), tmp_path / "out.json"
    flags = [server.url, "--data", data, "--journal", tmp_path / "journal.jsonl", "--json", out]
    with StandIn() as provider:
        provider.reply = reply
        for name, value in (provider.env | {"no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(KeyboardInterrupt):
            run_command(answers, *flags)
        assert "resumes" in capsys.readouterr().err
        assert not out.exists()
        assert run_command(answers, *flags) == 0
    assert len(read) == 3
    assert all(fact in prompt for (fact, _), prompt in zip(FACTS.values(), read, strict=True))
    assert json.loads(out.read_text())["runs"][0]["suites"][0]["summary"]["overall"]["verdicts"]["correct"] == 3
