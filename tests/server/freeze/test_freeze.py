"""`minutebook freeze` in a real git repository, which holds a few lines in place of each of Minutebook's packages."""

import json
import shutil
import subprocess
import sys
from importlib.machinery import ModuleSpec
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest

from minutebook_indexing import ConfigurationError, code
from minutebook_indexing.method import Method
from minutebook_server.commands import freeze as command
from minutebook_server.config.settings import load_settings
from minutebook_server.freeze import sources
from minutebook_server.freeze.guard import require_frozen
from tests.docs.pages import profile_in, run_command, save_tutorial

PACKAGES = ("minutebook_indexing", "minutebook_server", "minutebook_configs")
RANKING = Path("minutebook_indexing/__init__.py")
LEADERBOARD = 'extends = "leaderboard"\nenrichers.ocr.use = "none"\n'
SIGNAL = """
from pydantic import SecretStr
from minutebook_indexing import Unit
from word_lists import STOP

class Signal(Unit):
    words: frozenset[str] = frozenset("abcdefgh")
    login: SecretStr | None = None
    api_key: str = ""
    url: str = ""

    def score(self, query, memory): ...
"""


def git(*words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True).stdout.strip()


def commit():
    git("add", "--all")
    git("commit", "--message=Change")


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, "utf-8", newline="")


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    def find(name):
        return ModuleSpec(name, None, origin=str(Path.cwd() / name)) if name in PACKAGES else find_spec(name)

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(code, "find_spec", find)
    monkeypatch.setattr(sources, "packages_distributions", lambda: {"pydantic": ["pydantic"]})  # a second to compute
    monkeypatch.setenv("DASHSCOPE_API_KEY", "secret-of-dashscope")
    for package in PACKAGES:
        write(f"{package}/__init__.py", "K1 = 0.9\n")
    write("mine.toml", 'extends = "leaderboard"\nentry = {changes = [], original_commit = "", team = ""}\n')
    git("init")
    commit()
    git("update-ref", "refs/remotes/upstream/main", "HEAD")
    for name in ("phrases", "own_signal", "word_lists"):  # as another test's folder had them
        sys.modules.pop(name, None)


def run(*flags):
    return run_command(command, "--profile=mine.toml", *flags)


def freeze(*flags):
    run("--force", *flags)
    return json.loads(Path("frozen.json").read_text())


def problems(sheet):
    return {finding["code"] for finding in sheet["findings"] if finding["level"] == "problem"}


def start(**flags):
    settings = load_settings(**{"profile": "mine.toml", "frozen": "frozen.json"} | flags)
    require_frozen(settings, Method(settings))


def add_own_signal(table=""):
    write("own_signal.py", SIGNAL)
    write("word_lists/__init__.py", "STOP = ()")
    write("word_lists/stop.txt", "the")
    write("mine.toml", f'{LEADERBOARD}[signals.own]\nuse = "own_signal:Signal"\n{table}')


def test_the_entry_in_the_docs_has_no_problem_and_its_sheet_is_whole():
    save_tutorial(Path())
    write("mine.toml", profile_in("entering.md") + 'team = ""\ndata.mine = "My diary."')
    commit()
    assert run("--strict") == 0
    assert run("--strict") == 0  # the same sheet again, which does not make the tree dirty
    sheet, page = json.loads(Path("frozen.json").read_text()), Path("frozen.md").read_text()
    assert (sheet["commit"], sheet["generative_model"]) == (git("rev-parse", "HEAD"), "N/A")
    assert sheet["images"] == {"originals_stored": True, "originals_returned": True, "ocr": True, "captions": False}
    assert sheet["dependencies"]["pystemmer"] == version("pystemmer")
    for expected in ("https://memory.example.com/add", "(entry.team)", "LoCoMo", "My diary.", "Built on Minutebook"):
        assert expected in page
    assert 'signals.phrases.use = "phrases:Phrases"' in sheet["changes"]["settings"]


def test_a_fork_is_unchanged_until_its_method_changes():
    write("README.md", "My own name.")
    write(RANKING, "# My own comment.\nK1 = 0.9\n")
    write("minutebook_configs/faster.toml", "add_threads = 64")
    commit()
    assert problems(freeze()) == {"unchanged_fork"}
    assert run("--strict") == 1
    write(RANKING, "K1 = 1.2\n")
    assert problems(freeze()) == {"changes_undescribed", "dirty_tree"}
    commit()
    assert freeze()["changes"]["files"] == [str(RANKING)]


def test_with_no_upstream_the_original_commit_can_be_named(monkeypatch):
    original = git("rev-parse", "HEAD")
    git("update-ref", "-d", "refs/remotes/upstream/main")
    write(RANKING, "K1 = 1.2\n")
    commit()
    assert "If you did change the code" in freeze()["findings"][0]["detail"]
    monkeypatch.setenv("MINUTEBOOK_ENTRY__ORIGINAL_COMMIT", original)
    assert freeze()["changes"]["files"] == [str(RANKING)]
    monkeypatch.setenv("MINUTEBOOK_ENTRY__ORIGINAL_COMMIT", "nowhere")
    with pytest.raises(ConfigurationError, match="not in this repository's history"):
        freeze()


def test_other_models_are_flagged(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    models = 'embedder = {use = "openai", model = "other"}\nsummariser = {use = "openai", model = "gpt-4o"}'
    write("mine.toml", f'extends = "lexical"\n{models}')
    assert problems(freeze()) >= {"generative_model", "embedding_model"}


def test_it_can_be_told_that_the_rule_on_chat_models_has_changed(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    write("mine.toml", moved_on := f'{LEADERBOARD}summariser.use = "openai"\nchat_model = "gpt-6-luna"\n')
    with pytest.raises(ConfigurationError, match="if the rule has changed"):
        freeze()
    write("mine.toml", f'{moved_on}generative_models = ["gpt-6-luna"]')
    sheet = freeze()
    assert (sheet["generative_model"], "generative_model" in problems(sheet)) == ("gpt-6-luna", False)
    assert "changed_rule" in {finding["code"] for finding in sheet["findings"]}
    with pytest.raises(ConfigurationError, match=r"summariser\.model was"):
        start(chat_model="gpt-4o", generative_models=["gpt-4o"])


def test_a_module_that_git_ignores_makes_the_tree_dirty():
    add_own_signal()
    write(".gitignore", "word_lists")
    commit()
    assert any("word_lists/stop.txt" in finding["detail"] for finding in freeze()["findings"])


def test_secrets_are_left_out_and_may_be_replaced(monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_API_KEYS", "hush-1")
    monkeypatch.setenv("MINUTEBOOK_DATABASE_URL", "postgresql://me:hush-2@db.example/db")
    monkeypatch.setenv("MINUTEBOOK_EMBEDDER__BASE_URL", "https://me:hush-3@models.example/hush-4")
    monkeypatch.setenv("DASHSCOPE_API_KEY", "hush-5")
    table = 'login = "hush-6"\napi_key = "hush-7"\nurl = "https://me:hush-8@own.example/v1?key=hush-9"'
    add_own_signal(table)
    assert freeze()["shaping"]["signals.own.url"] == "https://own.example/v1"
    assert "hush" not in Path("frozen.json").read_text() + Path("frozen.md").read_text()
    add_own_signal(table.replace("hush", "new"))
    start()


def test_no_secret_reaches_the_sheet_through_its_command_line():
    add_own_signal()
    lines = ["api_keys=hush-1", "database_url=postgresql://me:hush-2@db/db", 'keys.ana={key="hush-3", user="ana"}']
    lines += ['signals.own={login="hush-4", api_key="hush-5", url="https://me:hush-6@own.example", weight=3}']
    command = freeze(*(f"--set={line}" for line in lines))["run"]
    assert "hush" not in Path("frozen.json").read_text() + Path("frozen.md").read_text()
    assert """'--set=signals.own.url="https://own.example"' --set=signals.own.weight=3 --frozen""" in command


def test_an_operator_may_move_and_tune_a_frozen_server(tmp_path_factory, monkeypatch):
    freeze()
    image = tmp_path_factory.mktemp("image")
    shutil.copytree(Path(), image, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)
    monkeypatch.chdir(image)
    write(RANKING, "K1 = 0.9\r\n")
    write("frozen.json", "\ufeff" + Path("frozen.json").read_text().replace("\n", "\r\n"))
    embedder = {"base_url": "https://other.example/v1", "requests_per_minute": 10, "batch_size": 5}
    start(workers=4, max_body_mib=128, api_keys="new", embedder=embedder, entry={"name": "Renamed"})
    assert "no_commit" in problems(freeze())
    assert freeze("--commit", "abc1234")["commit"] == "abc1234"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"signals": {"own": {"weight": 7}}}, "signals.own.weight was 1.* and is 7.0"),
        ({"signals": {"own": {"use": "none"}}}, "order of signals"),
        ({"embedder": {"dimensions": 512}}, "embedder.dimensions"),
        ({"evidence": {"max_tokens": 7}}, "evidence.max_tokens"),
        ({"input_policy": "strict"}, "input_policy"),
        (RANKING, "code of minutebook_indexing"),
        (Path("own_signal.py"), "code of own_signal"),
        (Path("word_lists/stop.txt"), "code of word_lists"),
        ("pystemmer", "version of pystemmer"),
        ("pydantic", "version of pydantic"),
    ],
)
def test_whatever_shapes_results_is_frozen(change, named, monkeypatch):
    add_own_signal()
    assert freeze()["shaping"]["signals.own.words"] == list("abcdefgh")
    if isinstance(change, Path):
        write(change, change.read_text() + "\nmore = 1")
    elif isinstance(change, str):
        monkeypatch.setattr(code, "version", lambda name: "99" if name == change else version(name))
    with pytest.raises(ConfigurationError, match=named):
        start(**change if isinstance(change, dict) else {})


def test_a_wrong_file_is_explained_and_no_sheet_is_lost():
    sheet = freeze()
    write("edited.json", json.dumps(sheet | {"shaping": {}}))
    for name, error in (("absent.json", "Cannot read"), ("frozen.md", "not the JSON"), ("edited.json", "was edited")):
        with pytest.raises(ConfigurationError, match=error):
            start(frozen=name)
    write("frozen.md", "Filled in by hand.")
    with pytest.raises(ConfigurationError, match="--force"):
        run()
    assert Path("frozen.md").read_text() == "Filled in by hand."


def test_it_advises_of_an_address_that_is_not_the_providers_and_of_ocr(monkeypatch):
    def advice():
        return [one["detail"] for one in freeze()["findings"] if one["code"] in ("foreign_address", "open_weight_ocr")]

    monkeypatch.setenv("OPENAI_API_KEY", "secret-of-openai")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    write("mine.toml", f"{LEADERBOARD}[enrichers.captions]")
    assert advice() == []

    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:9/secret/v1")
    write("mine.toml", 'extends = "leaderboard"\nembedder.base_url = "http://127.0.0.1:9/v1"\n[enrichers.captions]')
    embedder, ocr, captions = advice()
    assert "text-embedding-v4 at 127.0.0.1, which is not Alibaba Cloud's" in embedder
    assert "open-weight" in ocr
    assert "gpt-4o-mini at localhost, which is not OpenAI's" in captions


def test_a_baseline_is_frozen_without_the_leaderboards_complaints():
    assert run("--profile=lexical", "--strict") == 1
    assert run("--profile=lexical", "--set=signals.dates.weight=2", "--baseline", "--strict", "--force") == 0
    sheet, page = json.loads(Path("frozen.json").read_text()), Path("frozen.md").read_text()
    assert sheet["findings"] == []
    assert "--set=signals.dates.weight=2 --frozen" in sheet["run"]
    assert f"method {sheet['method']}" in page
    assert "____" not in page

    write(RANKING, "K1 = 2\n")
    assert run("--profile=lexical", "--baseline", "--strict", "--force") == 1
    assert [found["code"] for found in json.loads(Path("frozen.json").read_text())["findings"]] == ["dirty_tree"]
