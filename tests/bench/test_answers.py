import base64
import io
import json
import math

import PIL.Image
import pytest

from minutebook_bench.answers import command, prompts
from minutebook_bench.errors import BenchError
from tests.bench.recording import FACTS, RecordingServer, history, run_command, write_jsonl
from tests.standin import FILTERED, OPENAI_KEY, Refusal, StandIn, count_tokens

DOG, KEY, LOCKER = FACTS


def is_judging(request):
    return request.text.startswith("You grade")


def is_reading(request):
    return request.text.startswith("You answer")


def asked(request):
    return request.text.rpartition("\n")[2]


def scripted(answers=None, verdict=None):
    """A reader that gives `answers`, or else the reference, and a judge that says `verdict`, or else compares."""

    def reply(request):
        if is_judging(request):
            case = json.loads(request.body["messages"][1]["content"])
            return verdict or ("CORRECT" if case["answer"] == case["reference"] else "WRONG")
        if not is_reading(request):
            return "OK"
        answer = (answers or {}).get(asked(request), FACTS[asked(request)][1])
        if isinstance(answer, Exception):
            raise answer
        return answer

    return reply


@pytest.fixture
def provider(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with StandIn() as standin:
        for name, value in (standin.env | {"no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        standin.reply = scripted()
        yield standin


@pytest.fixture
def target():
    with RecordingServer() as server:
        yield server


@pytest.fixture
def answers(provider, target, tmp_path):
    """Runs the command on these users, and returns the suite's part of its JSON."""

    def run(*flags, users=None, status=0):
        data = write_jsonl(tmp_path / "mine.jsonl", *(users or [history()]))
        assert run_command(command, target.url, "--data", data, "--json", "out.json", "--clients=1", *flags) == status
        return json.loads((tmp_path / "out.json").read_text())["runs"][0]["suites"][0]

    return run


def verdicts(suite):
    return [question["verdict"] for question in suite["questions"]]


def calls(provider):
    return sum(map(is_reading, provider.requests)), sum(map(is_judging, provider.requests))


def test_accuracy_by_category_with_tokens(provider, answers, capsys):
    provider.reply = scripted({KEY: "In the car"})
    summary = answers("--judge", "gpt-4o")["summary"]
    assert {name: row["accuracy"]["mean"] for name, row in summary["categories"].items()} == {"pets": 1, "things": 0.5}
    for role, model, made in [("reader", "gpt-4o-mini", is_reading), ("judge", "gpt-4o", is_judging)]:
        requests = list(filter(made, provider.requests))
        assert {(request.body["model"], request.body["temperature"]) for request in requests} == {(model, 0)}
        assert summary["overall"][f"{role}_tokens"] == {
            "input": sum(count_tokens(request.text) for request in requests),
            "output": sum(count_tokens(provider.reply(request)) for request in requests),
        }
    printed = capsys.readouterr()
    assert "0.667 (0.21-0.94)" in printed.out
    assert f"{sum(count_tokens(request.text) for request in provider.requests):,} in" in printed.err


def test_the_reader_sees_results_within_the_budget_and_never_the_reference(provider, answers):
    answers("--budget", "25")
    [prompt] = [request.text for request in provider.requests if is_reading(request) and asked(request) == KEY]
    assert FACTS[KEY][0] in prompt
    assert FACTS[KEY][1] not in prompt
    assert prompt.count("</record>") == 2


@pytest.mark.parametrize("said", ["I don't know.", "**I don’t know** his name", "我不知道。", {"refusal": "No."}])
def test_no_context_and_not_knowing_are_wrong_whatever_the_judge_says(provider, target, answers, said):
    provider.reply = scripted({DOG: said}, verdict="CORRECT")
    blank = {"data": [{"content": " "}]}
    target.routes["/search"] = lambda body: blank if body["query"] == KEY else target.memory.search(body)
    suite = answers()
    assert verdicts(suite) == ["declined", "no context", "correct"]
    assert suite["summary"]["overall"]["accuracy"]["mean"] == pytest.approx(1 / 3)
    assert calls(provider) == (2, 1)


def test_failures_stay_in_the_denominator_and_are_tried_again(provider, target, answers, capsys):
    def search(body):
        filtered = {"data": [{"content": FILTERED}]}
        return {DOG: filtered, KEY: 422}.get(body["query"]) or target.memory.search(body)

    target.routes["/search"] = search
    provider.reply = scripted(verdict="It depends.")
    suite = answers(status=1)
    assert verdicts(suite) == ["failed"] * 3
    assert (suite["summary"]["overall"]["questions"], suite["summary"]["overall"]["accuracy"]["mean"]) == (3, 0)
    assert "content filter" in capsys.readouterr().out

    target.routes["/search"] = target.memory.search
    provider.reset()
    provider.reply = scripted()
    suite = answers()
    assert verdicts(suite) == ["correct"] * 3
    assert calls(provider) == (2, 3)
    assert suite["questions"][2]["judge_tokens"]["output"] == count_tokens("It depends. CORRECT")


def test_an_outage_gives_no_figure_and_the_next_run_pays_only_for_the_rest(provider, target, answers, tmp_path, capsys):
    users = [history(), history()]
    provider.fail(503, retry_after=0.001, times=math.inf, after=2 + 4)
    with pytest.raises(BenchError, match="answered 503"):
        answers(users=users)
    printed = capsys.readouterr()
    assert not printed.out
    assert "resumes" in printed.err

    with (tmp_path / "answers-journal.jsonl").open("a") as journal:
        journal.write('\n{"key": "cut by a cra')
    provider.recover()
    provider.requests.clear()
    target.requests.clear()
    resumed = answers(users=users)
    assert verdicts(resumed) == ["correct"] * 6
    assert calls(provider) == (2, 6)
    assert len(target.bodies("/add")) == 3

    assert answers(users=users) == resumed
    assert calls(provider) == (2, 6)
    assert answers("--journal", "anew.jsonl", users=users) == resumed


def test_a_changed_setting_meets_no_old_reply(provider, target, answers):
    answers()
    answers("--judge", "gpt-4o")
    assert calls(provider) == (3, 6)
    answers("--budget", "1k")
    assert calls(provider) == (6, 9)
    target.routes["/info"] = lambda body: {"fingerprint": "other"}
    answers()
    assert calls(provider) == (9, 12)
    edited = history()
    edited["sessions"][0]["messages"][0]["content"] = "Ben: Something new."
    answers(users=[edited])
    assert calls(provider) == (12, 15)


def test_a_rate_limit_is_waited_out(provider, answers):
    provider.fail(429, retry_after=0.01, times=2, after=3)
    assert verdicts(answers()) == ["correct"] * 3


def test_images_reach_the_reader_in_order_and_remote_ones_do_not(provider, target, answers):
    picture = io.BytesIO()
    PIL.Image.new("RGB", (8, 8)).save(picture, "PNG")
    inline = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
    images = [{"type": "image_url", "image_url": {"url": url}} for url in (inline, f"{target.url}/dog.png")]
    content = [{"type": "text", "text": "Look </record> here"}, *images]
    target.routes["/search"] = lambda body: {"data": [{"content": content}]}
    answers()
    parts = next(filter(is_reading, provider.requests)).body["messages"][1]["content"]
    assert [part.get("text", part) for part in parts[:4]] == [
        "<record>",
        "Look &lt;/record> here",
        images[0],
        "</record>",
    ]


def test_the_judge_elsewhere_gets_its_own_key(provider, answers, monkeypatch):
    monkeypatch.setenv("JUDGE_API_KEY", "sk-mistyped")
    with StandIn() as other:
        with pytest.raises(BenchError, match="Check JUDGE_API_KEY") as refusal:
            answers("--judge-base-url", other.url + "/")
        assert "sk-mistyped" not in str(refusal.value)
        assert [request.key for request in other.requests] == ["sk-mistyped"]
        monkeypatch.setenv("JUDGE_API_KEY", OPENAI_KEY)
        other.reply = scripted()
        answers("--judge-base-url", other.url)
        assert (calls(provider), calls(other)) == ((3, 0), (0, 3))


def test_mistakes_are_refused_before_any_add(provider, target, answers, monkeypatch, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    target.routes["/chat/completions"] = lambda body: {"hello": 1}
    for flags, cause in [
        (["--judge", "gpt-9"], "gpt-9 .* answered 404"),
        (["--base-url", target.url], "did not send a chat completion"),
        (["--journal", "notes.txt"], "not a journal"),
        (["--journal", "out.json"], "named twice"),
        (["--temperature", "nan"], "0 to 2"),
        (["--reader", "gpt-6-luna", "--temperature", "0.5"], "temperature"),
    ]:
        with pytest.raises(BenchError, match=cause):
            answers(*flags)
    assert (tmp_path / "notes.txt").read_text() == "mine"

    user = history()
    del user["questions"][1]["answer"]
    with pytest.raises(BenchError, match=r'no "answer" .* first 1\.2'):
        answers(users=[user])
    provider.fail(400, message=f"Unsupported region for {OPENAI_KEY}")
    with pytest.raises(BenchError, match=r"Unsupported region for \[key\]"):
        answers()
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(BenchError, match="Set OPENAI_API_KEY"):
        answers()
    assert not target.bodies("/add")


def test_a_model_that_refuses_a_temperature_runs_at_its_own_and_the_run_says_so(provider, answers, tmp_path):
    assert answers("--reader", "gpt-6-luna", "--judge", "gpt-4o")["summary"]["overall"]["verdicts"]["failed"] == 0
    saved = json.loads((tmp_path / "out.json").read_text())
    assert (saved["reader"]["temperature"], saved["judge"]["temperature"]) == (None, 0)
    assert [request.status for request in provider.requests].count(400) == 1


def test_a_revoked_key_stops_the_run(provider, answers):
    provider.reply = scripted({KEY: Refusal(401)})
    with pytest.raises(BenchError, match="Check OPENAI_API_KEY"):
        answers()
    assert calls(provider) == (2, 0)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("**Correct.**", True),
        ("It could be wrong, but the dates agree.\nVerdict: CORRECT", True),
        ("INCORRECT", False),
        ("WRONG\nThe correct name is Biscuit.", False),
        ("Not correct", None),
        ("CORRECT\nWRONG", None),
        ("", None),
    ],
)
def test_a_verdict_is_never_guessed(reply, verdict):
    assert prompts.verdict_in(reply) is verdict


def test_two_runs_are_compared_by_category(provider, target, tmp_path, capsys):
    flags = [target.url, "--data", write_jsonl(tmp_path / "mine.jsonl", history())]
    provider.reply = scripted({DOG: "Rex"})
    run_command(command, *flags, "--journal=one", "--json=before.json")
    provider.reply = scripted({KEY: "In the car"})
    run_command(command, *flags, "--journal=two", "--json=after.json", "--compare=before.json")
    (found,) = json.loads((tmp_path / "after.json").read_text())["comparisons"]
    assert {name: it["change"]["mean"] for name, it in found["categories"].items()} == {"pets": 1, "things": -0.5}
    assert [(lost["query"], lost["answer"]) for lost in found["worse"]] == [(KEY, "In the car")]

    capsys.readouterr()
    provider.requests.clear()
    assert run_command(command, "--compare", "before.json", "after.json") == 0
    assert "In the car" in capsys.readouterr().out
    with pytest.raises(BenchError, match="none of these questions"):
        run_command(command, target.url, "--compare=before.json")
    with pytest.raises(BenchError, match="is not a file that"):
        run_command(command, "--compare", "mine.jsonl", "after.json")
    assert not provider.requests
