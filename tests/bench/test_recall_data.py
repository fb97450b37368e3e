import argparse
import gzip
import hashlib
import json
import re
from pathlib import Path

import pytest

from minutebook_bench.errors import BenchError
from minutebook_bench.suites import locomo
from minutebook_bench.suites.selection import data_arguments, load_suites
from tests.bench.recording import RecordingServer, history, write_jsonl

MAY_8 = 1683554160000  # 2023-05-08T13:56Z


def load(path, *flags):
    parser = argparse.ArgumentParser()
    data_arguments(parser)
    [suite] = load_suites(parser.parse_args(["--data", str(path), *flags]))
    return suite


def saved(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))
    return path


LINE = json.dumps(history())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.jsonl", f"\ufeff{LINE}\r\n\r\n {LINE}".encode()),
        ("mine.jsonl.gz", gzip.compress(f"{LINE}\n{LINE}\n".encode())),
        ("mine.JSON", json.dumps([history()] * 2, indent=2).encode()),
    ],
    ids=["windows", "gzip", "array"],
)
def test_own_data_reads_the_same_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    suite = load(tmp_path / name)
    assert suite == load(write_jsonl(tmp_path / "mine", history(), history()))
    assert list(suite.questions()) == ["1.1", "1.2", "1.3", "2.1", "2.2", "2.3"]


def test_own_data_takes_numbers_lone_keys_and_iso_times(tmp_path):
    message = {"key": 7, "role": " User", "content": "Hello", "timestamp": "2023-05-08T15:56+02:00", "label": "secret"}
    user = {"sessions": [{"messages": [message]}], "questions": [{"query": "Hi?", "evidence": [7], "answer": 2023}]}
    [user] = load(write_jsonl(tmp_path / "mine.jsonl", user)).users
    assert user.history.messages()[0].wire() == {"role": "user", "content": "Hello", "timestamp": MAY_8}
    assert (user.questions["1.1"].evidence, user.questions["1.1"].answer) == ([["7"]], "2023")


def test_the_documented_example_loads(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "bench.md").read_text()
    (tmp_path / "example.jsonl").write_text(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    assert all(
        question.evidence and question.answer for question in load(tmp_path / "example.jsonl").questions().values()
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "has no question"),
        (f"{LINE}\n{LINE[:-9]}".encode(), "line 2, column"),
        (LINE.encode("utf-16"), "not UTF-8"),
        (gzip.compress(LINE.encode()), r"\.gz"),
        (b'{"user": 1}', 'user 1: expected an object with "sessions"'),
        (LINE.replace('[["fact1"]]', '[["fact9"]]').encode(), "question 2 has the evidence 'fact9'"),
        (LINE.replace('"content"', '"text"').encode(), "sessions.0.messages.0.content: Field required"),
        (LINE.replace("1683554160000", '"8/5/2023"').encode(), "messages.3.timestamp"),
        (LINE.replace("Where is the spare key?", " ").encode(), "questions.1.query: it is blank"),
        (b'{"sessions": [], "questions": [{"query": "Hi?"}]}', "no messages"),
        (b'{"conversation": {}}', "'qa' is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_explained(tmp_path, content, cause):
    (tmp_path / "mine.jsonl").write_bytes(content)
    with pytest.raises(BenchError, match=cause):
        load(tmp_path / "mine.jsonl")


def test_a_cut_gzip_file_and_a_missing_file_are_explained(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(LINE.encode())[:-20])
    for name, cause in [("cut.gz", "not a whole gzip file"), ("gone.jsonl", "no file"), (".", "no BEAM chat")]:
        with pytest.raises(BenchError, match=cause):
            load(tmp_path / name)


def test_a_larger_sample_holds_a_smaller_one():
    small, large = (set(load("synthetic", "--questions", count).questions()) for count in ("5", "20"))
    assert (len(small), len(large)) == (5, 20)
    assert small < large
    assert len(load("synthetic", "--users", "1").users) == 1
    assert load("synthetic") == load("synthetic")


def test_locomo(tmp_path):
    conversation = {
        "speaker_a": "Ana",
        "speaker_b": "Ben",
        "session_10_date_time": "9:05 am on 1 June, 2023",
        "session_10": [{"speaker": "Ana", "dia_id": "D10:1", "text": "Look!", "blip_caption": "a dog"}],
        "session_2_date_time": "1:56 pm on 8 May, 2023",
        "session_2": [{"speaker": "Ben", "dia_id": "D2:1", "text": "Hello."}],
        "session_11_date_time": "9:05 am on 2 June, 2023",
    }
    qa = [
        {"question": "When?", "answer": 2023, "evidence": ["D2:1; D10:01", "D99:1"], "category": 2},
        {"question": "Never said?", "adversarial_answer": "No", "evidence": ["D2:1"], "category": 5},
    ]
    [user] = load(saved(tmp_path / "locomo10.json", [{"conversation": conversation, "qa": qa}])).users
    first, second = user.history.messages()
    assert first.wire() == {"role": "user", "content": "Ben: Hello.", "timestamp": MAY_8}
    assert (second.role, second.content) == ("assistant", "Ana: Look! [image: a dog]")
    [question] = user.questions.values()
    assert (question.category, question.answer, question.evidence) == ("temporal", "2023", [["D2:1"], ["D10:1"]])


def test_locomo_is_downloaded_once_and_only_with_its_checksum(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    checksum = hashlib.sha256(b"[]").hexdigest()
    with RecordingServer() as host:
        with pytest.raises(BenchError, match=r"\(404\)\. Fetch it yourself"):
            locomo.download(f"{host.url}/data", checksum)
        host.routes["/data"] = lambda body: []
        with pytest.raises(BenchError, match="pinned checksum"):
            locomo.download(f"{host.url}/data")
        assert not list(tmp_path.iterdir())
        locomo.download(f"{host.url}/data", checksum).write_text("damaged")
        assert [locomo.download(f"{host.url}/data", checksum).read_text() for _ in range(2)] == ["[]", "[]"]
        assert len(host.requests) == 4


def test_longmemeval(tmp_path):
    instance = {
        "question_id": "a1",
        "question_type": "knowledge-update",
        "question": "Where do I live?",
        "answer": "Porto",
        "question_date": "2023/06/02 (Fri) 10:00",
        "haystack_session_ids": ["answer_1", "filler"],
        "haystack_dates": ["2023/06/01 (Thu) 09:00", "2023/05/08 (Mon) 13:56"],
        "haystack_sessions": [
            [{"role": "user", "content": "I moved to Porto.", "has_answer": True}],
            [{"role": "user", "content": "Hello.", "has_answer": False}, {"role": "assistant", "content": "Hi."}],
        ],
        "answer_session_ids": ["answer_1"],
    }
    [user] = load(saved(tmp_path / "longmemeval_s.json", [instance, instance | {"question_id": "a1_abs"}])).users
    first, _, last = user.history.messages()
    assert first.wire() == {"role": "user", "content": "Hello.", "timestamp": MAY_8}
    assert last.content == "I moved to Porto."
    question = user.questions["1.1"]
    assert (question.evidence, question.asked_on) == ([[last.key]], "2023/06/02 (Fri) 10:00")


def test_beam(tmp_path):
    turns = [
        {"role": "user", "id": 0, "time_anchor": "March-15-2024", "content": "I use Flask. ->-> 1,1"},
        {"role": "assistant", "id": 1, "content": "Noted."},
    ]
    probes = {
        "abstention": [{"question": "Never said?", "ideal_response": "Unknown"}],
        "knowledge_update": [{"question": "Which?", "answer": "Flask", "source_chat_ids": {"old": [0], "new": [1]}}],
    }
    batches = [{"batch_number": 1, "turns": [turns]}]
    for chat, content in {"1": batches, "2": [{"plan-1": batches}]}.items():
        saved(tmp_path / "100K" / chat / "chat.json", content)
        saved(tmp_path / "100K" / chat / "probing_questions" / "probing_questions.json", probes)
    suite = load(tmp_path / "100K")
    assert (suite.name, list(suite.questions())) == ("beam-100K", ["1.1", "2.1"])
    assert suite.users[0].history == suite.users[1].history
    assert load(tmp_path / "100K" / "1").users == suite.users[:1]
    sent = [(message.content, message.timestamp) for message in suite.users[0].history.messages()]
    assert sent == [("I use Flask.", 1710460800000), ("Noted.", 1710460800000)]
    assert suite.questions()["1.1"].evidence == [["0"], ["1"]]

    saved(tmp_path / "100K" / "1" / "chat_trunecated.json", [{"batch_number": 1, "turns": [turns[:1]]}])
    assert [len(list(user.history.messages())) for user in load(tmp_path / "100K").users] == [1, 2]
