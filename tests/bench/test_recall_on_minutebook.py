"""Both commands against the real server."""

import json
import re
import signal
import threading

import pytest

from minutebook_bench.answers import command as answers
from minutebook_bench.recall import command as recall
from tests.bench.recording import FACTS, history, run_command, write_jsonl
from tests.standin import StandIn


def test_a_server_is_measured_and_ablated(start_server, tmp_path):
    user = history()
    rain = [{"content": f"Ben: Rain again on day {day}."} for day in range(100)]
    facts = [message for session in user["sessions"] for message in session["messages"]]
    user["sessions"] = [{"messages": rain + facts, "whole": True}]
    data, out = write_jsonl(tmp_path / "mine.jsonl", user), tmp_path / "run.json"
    url = start_server().url
    run_command(recall, url, "--weight=exact=0,variety=0", "--ablate", "--budgets=300", "--data", data, "--json", out)
    [run] = json.loads(out.read_text())["runs"]
    summary = run["suites"][0]["summary"]
    assert (run["name"], run["server"]["profile"]) == (f"{url}, exact=0, variety=0", "lexical")
    assert summary["overall"]["recall"]["300"]["mean"] == 1
    assert set(summary["ablation"]) == {name for name, weight in run["server"]["weights"].items() if weight}
    assert summary["ablation"]["lexical"]["300"]["mean"] < 0


def test_a_store_is_reused_also_after_a_change_of_rules(tmp_path, monkeypatch):
    user, out = history(), tmp_path / "run.json"
    user["sessions"].append({"messages": [{"content": " ".join(f"It rained on day {n}." for n in range(20))}]})
    data = write_jsonl(tmp_path / "mine.jsonl", user)

    def embedded(*flags):
        provider.reset()
        hosted = ["--profile=leaderboard", f"--set=embedder.base_url={provider.url}", "--set=enrichers.ocr.use=none"]
        run_command(recall, *hosted, "--store", tmp_path / "kept", "--data", data, "--json", out, *flags)
        (run,) = json.loads(out.read_text())["runs"]
        assert run["suites"][0]["summary"]["overall"]["recall"]["1000"]["mean"] == 1
        return [text for request in provider.requests for text in request.inputs if text not in FACTS and " " in text]

    with StandIn() as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        assert len(embedded()) == 13
        again = embedded("--set", "cutter.max_tokens=60", "--weight", "dense=2")
        assert " ".join(again) == user["sessions"][-1]["messages"][0]["content"]
    (run,) = json.loads(out.read_text())["runs"]
    assert (run["server"]["profile"], run["server"]["weights"]["dense"]) == ("leaderboard", 2)
    assert re.fullmatch(r"leaderboard, .*, cutter.max_tokens=60, dense=2", run["name"])


def test_show_gives_the_rank_and_shares_of_evidence_that_is_not_in_the_results(server, tmp_path, capsys):
    user = history()
    user["sessions"] += [{"messages": [{"content": f"Ben: The spare key number {n} is lost."}]} for n in range(110)]
    user["questions"][1]["evidence"].append(["fact0"])
    run_command(recall, server.url, "--data", write_jsonl(tmp_path / "mine.jsonl", user), "--show", "1.2")
    _, found, missing, first = re.split("Evidence \\d of 2|What came first", capsys.readouterr().out)
    assert re.search(r"fact1: result \d+, after", found)
    assert "fact0: not in the results" in missing
    assert re.search(r"passage 1\d\d of the ranking, score -?[\d.]+: .*dense -", missing)
    assert re.search(r"result 1, score [\d.]+: .*lexical \+", first)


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


def test_labelled_evidence_that_is_withheld_is_reported(server, tmp_path, capsys):
    user = history()
    user["sessions"] += [
        {"messages": [{"key": "old", "role": "user", "content": "My desk is 4B, by the window."}]},
        {"messages": [{"role": "user", "content": "Please forget my desk."}]},
    ]
    user["questions"] = [user["questions"][0], {"query": "Which is my desk?", "evidence": [["old"]]}]
    out, page = tmp_path / "run.json", tmp_path / "page.html"
    run_command(
        recall, server.url, "--data", write_jsonl(tmp_path / "mine.jsonl", user), "--json", out, "--report", page
    )
    assert "evidence withheld 50.00%" in capsys.readouterr().out
    assert json.loads(out.read_text())["runs"][0]["suites"][0]["summary"]["withheld"] == 0.5
    for expected in (">50.00%</td>", "evidence withheld 50.00%", "Evidence withheld: 1"):
        assert expected in page.read_text()
