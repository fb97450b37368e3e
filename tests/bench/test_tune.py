import tomllib

import numpy as np
import pytest

from minutebook_bench.errors import BenchError
from minutebook_bench.tune import command
from minutebook_bench.tune.candidates import Candidates
from minutebook_bench.tune.fit import ROUND, Fit
from minutebook_bench.tune.report import trial_text, warning
from minutebook_bench.tune.trial import Row, Trial
from minutebook_indexing import InMemory
from tests.bench.recording import run_command, write_jsonl

START = [1, 0.1, 0.75, 3]


def questions(count=150):
    """The first two signals know the evidence alike, the third is noise, and the fourth says nothing."""
    chance = np.random.default_rng(0)
    for _ in range(count):
        values = (chance.normal(size=(60, 4)) * [1, 1, 1, 0]).astype(np.float32)
        values[0, :2] += 1.5
        yield Candidates(values, values @ np.float32(START), np.full(60, 50, np.float32), np.arange(60)[None] == 0)


def test_the_fit_raises_what_helps_drops_what_harms_and_leaves_what_never_acts():
    anchor, helpful, noise, silent = Fit(list(questions()), START, [200]).weights(np.full(150, 1 / 150, np.float32))
    assert (anchor, silent) == (1, 3)
    assert noise <= 0.25 < 0.6 <= helpful
    assert np.isclose(ROUND, helpful).any()


def test_a_question_that_is_left_out_has_no_say():
    seen = list(questions(40))
    contrary = [
        Candidates(it.values, it.scores, it.costs, it.values[None, :, 2] == it.values[:, 2].max()) for it in seen
    ]
    importance = np.float32([1 / 40] * 40 + [0] * 40)
    assert Fit(seen + contrary, START, [200]).weights(importance) == Fit(seen, START, [200]).weights(importance[:40])


def test_evidence_that_is_never_found_changes_nothing():
    none = Candidates(np.zeros((0, 4), "f4"), np.zeros(0, "f4"), np.zeros(0, "f4"), np.zeros((1, 0), bool))
    assert Fit([none], START, [200]).weights(np.ones(1, np.float32)) == START


@pytest.mark.parametrize(
    ("fitted", "left_out", "said"),
    [
        (0.8, (0.8, 0.7), None),
        (0.8, (0.6, 0.55), "does not carry over: keep"),
        (0.6, (0.9, 0.45), "does not carry over to b"),
        (0.5, (0.5, 0.5), "gains nothing"),
    ],
)
def test_a_gain_that_does_not_carry_over_is_warned_of(fitted, left_out, said):
    rows = [Row(suite, suite, 0.5, fitted, left) for suite, left in zip("ab", left_out, strict=True) for _ in range(9)]
    trial = Trial({"dense": 1}, {"dense": 2}, {"a": {"dense": 1}, "b": {"dense": 3}}, {"dense": ["a"]}, rows)
    assert said in warning(trial) if said else warning(trial) is None
    assert f"0.500   {fitted:.3f}     {np.mean(left_out):.3f}" in trial_text(trial, "recall@1k")


def chat(speakers):
    """Each question names a speaker, whose turn is the evidence though the others' turns match its words better."""
    sessions, asked = [], []
    for topic in ("kiln", "oboe", "ferry", "orchard", "loom", "glacier"):
        turns = [f"{other}: The {topic}, ask {speakers[0]} of the {topic}." for other in speakers[1:]]
        sessions += [{"messages": [{"content": turn}]} for turn in turns]
        sessions.append({"messages": [{"key": topic, "content": f"{speakers[0]}: A {topic} comes in handy."}]})
        asked.append({"query": f"What does {speakers[0]} think of the {topic}?", "evidence": [topic]})
    return {"sessions": sessions, "questions": asked}


def test_tune_writes_a_profile_that_works_and_reports_each_suite_left_out(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text('extends = "lexical"\nsignals.speaker.weight = 0')
    (tmp_path / "out").mkdir()
    data = [
        write_jsonl(tmp_path / f"{names[0]}.jsonl", chat(names)) for names in (("Ana", "Bo", "Cy"), ("Di", "Ed", "Flo"))
    ]
    flags = ["--profile=mine.toml", "--set=cutter.max_tokens=99", "--budgets=20", "--ablate", "--out=out/tuned.toml"]
    assert run_command(command, *flags, "--data", *data) == 0

    printed = capsys.readouterr().out
    rows = [line.split() for line in printed.splitlines()]
    assert [row[1:5] for row in rows if row[:1] in (["Ana"], ["Di"])] == [["6", "0.000", "1.000", "1.000"]] * 2
    assert "The gain carries over" in printed
    assert "without each signal" in printed
    assert [row for row in rows if row[:1] == ["speaker"]][1][-1].endswith("*")
    profile = tomllib.loads((tmp_path / "out" / "tuned.toml").read_text())
    assert (profile["extends"], profile["cutter"]) == ("../mine.toml", {"max_tokens": 99})
    assert "Ana (6 questions), Di (6 questions)" in profile["entry"]["data"]["tuned"]
    assert profile["entry"]["data"]["tuned"] in printed
    assert (
        InMemory("out/tuned.toml").add("Ana: A kiln.", "Bo: A kiln.").search("Ana").evidence[0].signals["speaker"] > 0
    )

    for out, cause in (("mine.toml", "named twice"), ("Ana.jsonl", "not written by this command")):
        with pytest.raises(BenchError, match=cause):
            run_command(command, "--profile=mine.toml", "--out", out)
