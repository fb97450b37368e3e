import json
import re
from xml.etree import ElementTree

import PIL.Image
import pytest

from minutebook_bench.errors import BenchError
from minutebook_bench.recall import command
from tests.bench.recording import FACTS, RecordingServer, history, run_command, write_jsonl

DOG, KEY, LOCKER = FACTS


@pytest.fixture
def target():
    with RecordingServer() as server:
        yield server


@pytest.fixture
def recall(tmp_path):
    """Runs the command on these users, and returns its JSON."""

    def run(*flags, users=None, out="run.json"):
        data = write_jsonl(tmp_path / "mine.jsonl", *(users or [history()]))
        assert run_command(command, *flags, "--data", data, "--json", tmp_path / out) == 0
        return json.loads((tmp_path / out).read_text())

    return run


def summary(document):
    return document["runs"][-1]["suites"][0]["summary"]


def read_report(path):
    return ElementTree.fromstring(re.sub(r"<meta [^>]*>|^<!doctype html>|(?s:<style>.*</style>)", "", path.read_text()))


def lists_in(page):
    return {it.findtext("summary"): "".join(it.itertext()) for it in page.findall(".//details[@class='list']")}


def forget(target, when):
    target.routes["/search"] = lambda body: {"data": []} if when(body) else target.memory.search(body)


def test_recall_by_category_and_budget(target, recall, capsys):
    forget(target, lambda body: body["query"] == KEY)
    found = summary(recall(target.url + "/", "--budgets", "1k, 5"))
    assert {budget: estimate["mean"] for budget, estimate in found["overall"]["recall"].items()} == {
        "5": 0,
        "1000": pytest.approx(2 / 3),
    }
    assert {name: row["recall"]["1000"]["mean"] for name, row in found["categories"].items()} == {
        "pets": 1,
        "things": 0.5,
    }
    assert found["overall"]["returned_tokens"] > 50
    assert found["dated"] == 0.25
    assert 0 < found["search"]["p50_ms"] <= found["search"]["p95_ms"]
    printed = capsys.readouterr()
    assert "0.667 (0.21-0.94)" in printed.out
    assert "not answer accuracy" in printed.out
    assert "3 Adds, 3 questions" in printed.err


def test_adds_are_chunked_as_the_leaderboard_does_and_hold_no_label(target, recall):
    user = history()
    short, long = {"content": "a b"}, {"content": "word " * 900}
    user["sessions"] += [
        {"messages": [short] * 45 + [{"content": " "}, {"content": None}]},
        {"messages": [long] * 3},
        {"messages": [long] * 25, "whole": True},
    ]
    user["questions"][0]["options"] = ["A. Biscuit", "B. Gerald"]
    recall(target.url, users=[user])
    adds, searches = target.bodies("/add"), target.bodies("/search")
    assert [len(add["messages"]) for add in adds] == [4, 4, 4, 20, 20, 5, 2, 1, 25]
    assert len({add["session_id"] for add in adds}) == 6
    assert len({add["request_id"] for add in adds}) == 9
    assert "fact0" not in json.dumps(target.requests)
    user_id = adds[0]["user_id"]
    assert searches[0] == {"query": DOG, "options": ["A. Biscuit", "B. Gerald"], "user_id": user_id, "top_k": 100}
    assert target.requests[-1] == ("/delete", {"user_id": user_id})


def test_streaming_asks_between_adds_and_after_the_evidence(target, recall):
    found = summary(recall(target.url, "--streaming"))
    assert found["overall"]["recall"]["1000"]["mean"] == 1
    paths = [path for path, body in target.requests if body]
    assert paths == ["/add", "/search", "/add"] * 3 + ["/search", "/search", "/delete"]
    feedback = [add["messages"][0]["content"] for add in target.bodies("/add")[1::2]]
    assert all(text.startswith("Streaming online QA feedback:") for text in feedback)
    assert ["graded wrong" in text for text in feedback] == [True, False, True]
    assert not any(answer in text for (_, answer), text in zip(FACTS.values(), feedback, strict=True))


@pytest.mark.parametrize("misled", [0, 1])
def test_streaming_shows_the_harm_of_a_wrong_answer(target, recall, capsys, misled):
    def search(body):
        found = target.memory.search(body)["data"]
        return {"data": [item for item in found if misled or "feedback" not in item["content"]]}

    target.routes["/search"] = search
    feedback = summary(recall(target.url, "--streaming", "--budgets", "25"))["feedback"]
    assert (feedback["questions"], feedback["misled"]["mean"], feedback["change"]["25"]["mean"]) == (2, misled, -misled)
    assert f"it came before the evidence in {misled}.000" in capsys.readouterr().out


HOMES = {
    "older": "Ana grew up above a bakery in Hull.",
    "old": "Ana has rented a flat in York.",
    "new": "Ana has now moved house to Leeds.",
}
MOVER = {
    "sessions": [{"messages": [{"key": key, "content": text} for key, text in HOMES.items()]}],
    "questions": [{"query": "Where does Ana live?", "evidence": ["new"], "stale": ["older", "old"]}],
}


def serve(target, *results):
    """Each result is given by the keys of its texts. Any other word stands for more than 4,000 tokens."""
    texts = ["\n".join(HOMES.get(key, "far down " * 2000) for key in keys.split()) for keys in results]
    target.routes["/search"] = lambda body: {"data": [{"content": text} for text in texts]}


HEADER, OLD, NEW = "| player | sport |", "| Ana | rugby |", "| Ana | rugby union |"


@pytest.mark.parametrize(
    ("results", "recalled", "complete", "clean"),
    [
        ([f"{HEADER}\n{NEW}", "Ana lives in Leeds (2 May 2023) now."], 1, 1, 1),
        ([f"{HEADER}\n{NEW}"], 0.5, 0, 0),
        ([HEADER, NEW, "Ana lives in Leeds now."], 1, 0, 0),
        ([f"{HEADER}\n| Ana | rugby league |", "Ana lives in Leeds now."], 0.5, 0, 0),
        ([f"{HEADER}\n{NEW}", "Ana lives in Leeds now.", "far down " * 9000, OLD], 1, 1, 0),
        (["far down " * 2000, f"{HEADER}\n{NEW}", "Ana lives in Leeds now."], 0, 0, 0),
    ],
)
def test_complete_wants_all_the_evidence_with_its_header_and_clean_nothing_stale(
    target, recall, results, recalled, complete, clean
):
    said = [{"content": f"{HEADER}\n{OLD}\n{NEW}"}, {"key": "home", "content": "Ana lives in Leeds now."}]
    asked = {"query": "Who plays what, where?", "evidence": ["new", "home"], "needs": HEADER, "stale": ["old"]}
    target.routes["/search"] = lambda body: {"data": [{"content": text} for text in results]}
    user = {"sessions": [{"messages": said}], "questions": [asked], "spans": {"old": OLD, "new": NEW}}
    found = summary(recall(target.url, users=[user]))["overall"]
    figures = found["recall"]["4000"], found["complete"]["4000"], found["clean"]
    assert [figure["mean"] for figure in figures] == [recalled, complete, clean]


@pytest.mark.parametrize(
    ("results", "clean", "paired"),
    [
        (["new"], 1, 1),
        (["old new"], 0, 1),
        (["new", "old"], 0, 0),
        (["old new", "far", "older"], 0, 0),
        (["old new", "far", "older new"], 0, 1),
        (["far", "old new"], 0, 0),
    ],
)
def test_paired_lets_something_stale_be_shown_only_in_a_result_with_evidence(target, recall, results, clean, paired):
    serve(target, *results)
    found = summary(recall(target.url, users=[MOVER]))["overall"]
    assert (found["clean"]["mean"], found["paired"]["mean"]) == (clean, paired)


def test_paired_is_in_the_tables_the_comparison_and_the_report(target, recall, tmp_path, capsys):
    serve(target, "old new")
    recall(target.url, users=[MOVER], out="before.json")
    serve(target, "new", "old")
    flags = "--compare", tmp_path / "before.json", "--report", tmp_path / "page.html"
    (found,) = recall(target.url, *flags, users=[MOVER])["comparisons"]
    assert (found["measures"]["paired"]["worse"], found["worse"][0]["measure"]) == (1, "paired")
    assert re.search(r"clean +paired +tokens\n.*\n.* 0\.000 +1\.000 +\d+\n", capsys.readouterr().out)
    page = read_report(tmp_path / "page.html")
    assert [it.text for it in page.iter("th")].count("paired") == 4
    lists = lists_in(page)
    assert list(lists)[:2] == ["Stale, but paired with evidence: 1", "Stale, in a result with no evidence: 1"]
    assert f"with no evidence{HOMES['old']}" in lists["Stale, in a result with no evidence: 1"]


def test_the_report_lists_the_failures_at_every_budget_with_their_whole_texts(target, recall, tmp_path, capsys):
    long = " ".join(f"word{number}" for number in range(300))
    said = [{"key": "unseen", "content": "Never returned."}, {"key": "long", "content": long}]
    asked = [{"query": f"{before} {long}?", "evidence": [["unseen", "long"]]} for before in (0, 1500, 5000, 20000)]
    target.routes["/search"] = lambda body: {
        "data": [{"content": "pad " * int(body["query"].split()[0]) + "end"}, {"content": long}]
    }
    user = {"sessions": [{"messages": said}], "questions": asked}
    recall(target.url, "--report", tmp_path / "page.html", users=[user])
    page = read_report(tmp_path / "page.html")
    lists = {it.findtext("summary"): it for it in page.findall(".//details[@class='list']")}
    assert {title: it.findtext(".//code") for title, it in lists.items()} == {
        "Incomplete at 16k: 1": "1.4",
        "Incomplete at 4k, complete at 16k: 1": "1.3",
        "Incomplete at 1k, complete at 4k: 1": "1.2",
    }
    quotes = [it.text + it.find("details/summary").tail for it in page.findall(".//blockquote")[-4:]]
    assert quotes == [f"1500 {long}?", long, "pad " * 1500 + "end", long]

    run_command(command, target.url, "--data", tmp_path / "mine.jsonl", "--show", "1.1")
    assert capsys.readouterr().out.count("word299") == 3


@pytest.mark.parametrize(
    ("stored", "left", "withheld"),
    [("new", "", 1), ("old new", "old", 1), ("old new", "new", 0), ("old", "", 0)],
)
def test_evidence_is_withheld_only_if_a_filter_took_it_from_a_passage(target, recall, stored, left, withheld):
    def search(body):
        passages = {"touched": left} if body.get("raw") else {}
        if body.get("withhold") is False:  # Without filters the order differs, so the evidence always comes back.
            passages = {"touched": stored, "other": "new"}
        data = [{"id": id, "content": " ".join(map(HOMES.get, keys.split()))} for id, keys in passages.items()]
        return {"data": data, "explain": {"withheld": [{"id": "touched"}]}}

    target.routes |= {"/info": lambda body: {"name": "minutebook", "method": 2}, "/search": search}
    assert summary(recall(target.url, users=[MOVER]))["withheld"] == withheld


def test_a_weight_goes_with_every_search_and_names_the_run(target, recall):
    target.routes["/info"] = lambda body: {"weights": {"lexical": 0.5, "dense": 0}}
    (run,) = recall(target.url, "--weight", "dense=2", "--weight", " lexical = 0", "--ablate")["runs"]
    assert run["name"].endswith(", dense=2, lexical=0")
    sent = {json.dumps(body["weights"]) for body in target.bodies("/search")}
    assert sent == {'{"dense": 2.0, "lexical": 0.0}', '{"dense": 0, "lexical": 0.0}'}
    with pytest.raises(BenchError, match=r"has no 'dence'\. It has lexical, dense"):
        recall(target.url, "--weight", "dence=2")


def test_kept_users_are_sent_the_same_adds_until_their_history_changes(target, recall):
    edited = history()
    edited["sessions"][0]["messages"][0]["content"] += " Really."
    for user in (history(), history() | {"questions": history()["questions"][:1]}, edited):
        recall(target.url, "--keep", users=[user])
    adds = target.bodies("/add")
    assert adds[:3] == adds[3:6]
    assert adds[6]["user_id"] != adds[0]["user_id"]
    assert not target.bodies("/delete")


@pytest.mark.parametrize("typed", ["1.2", "mine:1.2", "SPARE  key"])
def test_show_opens_one_question_of_any_server(target, tmp_path, capsys, typed):
    run_command(command, target.url, "--data", write_jsonl(tmp_path / "mine.jsonl", history()), "--show", typed)
    printed = capsys.readouterr().out
    assert [body["query"] for body in target.bodies("/search")] == [KEY]
    assert "fact1: result 1, after " in printed
    assert printed.split("What came first")[1].splitlines()[2].endswith(FACTS[KEY][0])


def test_the_report_opens_each_loss_onto_its_evidence_and_keeps_text_as_text(target, recall, tmp_path):
    user = history()
    user["questions"][2] |= {"query": f"{LOCKER} <script>", "category": "<img src=x>"}
    user["sessions"][2]["messages"][-1]["content"] += " </blockquote><b>\ud800"
    forget(target, lambda body: body["query"] == DOG)
    recall(target.url, users=[user], out="before.json")
    forget(target, lambda body: LOCKER in body["query"])
    recall(target.url, "--compare", tmp_path / "before.json", "--report", tmp_path / "page.html", users=[user])
    page = read_report(tmp_path / "page.html")
    assert not {"script", "img", "link"} & {element.tag for element in page.iter()}
    assert len(page.findall(".//polyline")) == 4
    lists = lists_in(page)
    for expected in (f"{LOCKER} <script>", "number 214. </blockquote><b>", "result 1, after", "missing", "First with"):
        assert expected in lists["Losses: 1"]
    assert DOG in lists["Wins: 1"]


def test_ablation_searches_again_and_adds_nothing(target, recall, capsys):
    target.routes["/info"] = lambda body: {"weights": {"lexical": 0.5, "dates": 1, "dense": 0}}
    forget(target, lambda body: body.get("weights") == {"lexical": 0})
    ablation = summary(recall(target.url, "--ablate"))["ablation"]
    assert {signal: change["1000"]["mean"] for signal, change in ablation.items()} == {"lexical": -1, "dates": 0}
    assert (len(target.bodies("/add")), len(target.bodies("/search"))) == (3, 12)
    assert "-1.000" in capsys.readouterr().out


def test_comparison_pairs_questions_and_lists_the_worse(target, recall, tmp_path, capsys):
    forget(target, lambda body: body["query"] == DOG)
    recall(target.url, out="before.json")
    forget(target, lambda body: body["query"] == LOCKER)
    [live] = recall(target.url, "--compare", tmp_path / "before.json", out="after.json")["comparisons"]
    shift = live["measures"]["recall@4k"]
    assert (live["paired"], shift["better"], shift["worse"], shift["change"]["mean"]) == (3, 1, 1, 0)
    assert [(lost["id"], lost["query"]) for lost in live["worse"]] == [("1.3", LOCKER)]
    by_category = {name: shifts["complete@4k"]["change"]["mean"] for name, shifts in live["categories"].items()}
    assert by_category == {"pets": 1, "things": -0.5}

    capsys.readouterr()
    target.requests.clear()
    run_command(command, "--compare", tmp_path / "before.json", tmp_path / "after.json", "--budgets", "700")
    printed = capsys.readouterr().out
    assert LOCKER in printed
    assert "recall@700" in printed
    assert DOG not in printed
    assert not target.requests


def test_runs_on_other_questions_are_not_compared(target, recall, tmp_path):
    recall("--baseline")
    with pytest.raises(BenchError, match="none of these questions"):
        run_command(command, target.url, "--compare", tmp_path / "run.json")
    assert not target.requests


def test_baseline_and_plot_need_no_server_or_download(tmp_path):
    run_command(command, "--baseline", "--plot", tmp_path / "recall.png", "--json", tmp_path / "run.json")
    categories = summary(json.loads((tmp_path / "run.json").read_text()))["categories"]
    assert categories["direct"]["recall"]["1000"]["mean"] == 1
    assert categories["paraphrase"]["recall"]["1000"]["mean"] < 0.8
    with PIL.Image.open(tmp_path / "recall.png") as plot:
        assert (31, 119, 180) in {colour for _, colour in plot.convert("RGB").getcolors(2**20)}  # the first line's


def test_a_busy_server_gets_the_same_add_again_and_the_user_is_told(target, recall, capsys):
    statuses = [503, 429]
    target.routes["/add"] = lambda body: statuses.pop() if statuses else target.memory.add(body)
    recall(target.url)
    first, second, third, *rest = target.bodies("/add")
    assert first == second == third
    assert len(rest) == 2
    assert "/add answered 503, and is being tried again" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        ("/add", 401, "Give its key"),
        ("/add", {"success": False}, "success"),
        ("/search", 422, "answered 422"),
        ("/search", {"results": []}, "did not return"),
        ("/search", {"data": [{"content": "x"}] * 101}, "101 items"),
    ],
)
def test_a_failure_gives_no_figures_and_leaves_no_user(target, recall, capsys, path, reply, cause):
    target.routes[path] = lambda body: reply
    with pytest.raises(BenchError, match=cause):
        recall(target.url)
    assert not capsys.readouterr().out
    assert target.requests[-1][0] == "/delete"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--ablate"], "/info"),
        (["--plot", "recall.gif"], r"\.png"),
        (["--json", "missing/run.json"], "cannot be written"),
        (["--json", "mine.jsonl"], "overwritten"),
        (["--compare", "mine.jsonl"], "is not a file that"),
        (["--compare", "gone.json"], "cannot be read"),
        (["--report", "mine.jsonl"], "overwritten"),
        (["--show", "9.9"], "no question has"),
        (["--show", "Ana"], "fits 2 questions. Give one of mine:1.1, mine:1.3"),
        (["--show", "1.1", "--ablate"], "measures nothing"),
        (["--store", "kept"], "need a --profile"),
        (["--set", "cutter.max_tokens=99"], "need a --profile"),
        (["--weight", "dense=2"], "/info"),
    ],
)
def test_bad_flags_are_refused_before_any_add(target, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    data = write_jsonl(tmp_path / "mine.jsonl", history())
    with pytest.raises(BenchError, match=cause):
        run_command(command, target.url, "--data", data, *flags)
    assert not target.bodies("/add")


def test_names_in_the_data_stay_text(recall, tmp_path, capsys):
    user = history()
    user["questions"][0]["category"] = "\x1b[2Jpets"
    data = write_jsonl(tmp_path / "$\\nosuch$ 中文.jsonl", user)
    run_command(command, "--baseline", "--data", data, "--plot", tmp_path / "recall.svg")
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert "\\x1b[2Jpets" in printed


def test_a_run_that_an_earlier_release_saved_can_be_compared_and_reported(target, recall, tmp_path):
    document = recall(target.url)
    kept = ("id", "category", "query", "found_at", "results", "dated", "whole", "returned_tokens", "search_seconds")
    suite = document["runs"][0]["suites"][0]
    suite["questions"] = [{name: question[name] for name in kept} for question in suite["questions"]]
    (tmp_path / "old.json").write_text(json.dumps(document))
    forget(target, lambda body: body["query"] == DOG)
    (found,) = recall(target.url, "--compare", tmp_path / "old.json", "--report", tmp_path / "page.html")["comparisons"]
    assert found["measures"]["complete@1k"]["worse"] == 1
    assert "Biscuit" in (tmp_path / "page.html").read_text()


def test_a_run_that_did_not_record_paired_has_no_such_figure(target, recall, tmp_path):
    serve(target, "old new")
    document = recall(target.url, users=[MOVER])
    del document["runs"][0]["suites"][0]["questions"][0]["stale_alone"]
    (tmp_path / "old.json").write_text(json.dumps(document))
    flags = "--compare", tmp_path / "old.json", "--report", tmp_path / "page.html"
    (found,) = recall(target.url, *flags, users=[MOVER])["comparisons"]
    assert {"clean", "paired"} & set(found["measures"]) == {"clean"}
    assert next(iter(lists_in(read_report(tmp_path / "page.html")))) == "Stale: 1"
