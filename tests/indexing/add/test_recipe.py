"""The recipe follows every edit that could change the index, and no edit elsewhere has anything paid for again."""

import importlib
import sys
from pathlib import Path

import pytest

from minutebook_indexing import code
from minutebook_indexing.add.recipe import EMBEDDER_CODE, difference, has_same_embedding
from minutebook_indexing.method import Method
from minutebook_server.config.settings import load_settings
from minutebook_server.freeze.sources import Sources

CUTTER = """
from minutebook_indexing import Span, Unit
from forked_rules import ends

class Mine(Unit):
    words: str = ""

    def cut(self, text, max_tokens):
        # The first line.
        yield Span(0, ends(text))
"""
RULES = """
from pathlib import Path
from string import digits as FIGURES
import forked_more

STEPS = []
STEPS.append(str.strip)
STEPS.append(str.lower)

def step(function):
    STEPS.append(function)

@step
def unnamed(text):
    return text.strip(FIGURES)

def ends(text):
    for one in STEPS:
        text = one(text)
    return text.find((Path(__file__).parent / "data" / "marks.lst").read_text())
"""
FILES = {
    "forked.py": CUTTER,
    "forked_rules.py": RULES,
    "forked_more.py": "import re\nre.purge()",
    "data/marks.lst": "¶",
    "forked_signal.py": "from forked import Mine\nWEIGHT = 1",
    "words.txt": "§",
}


def recipe(**settings):
    return Method(load_settings(**{"profile": "lexical"} | settings)).recipe


@pytest.fixture(scope="module")
def unedited():
    return recipe()


@pytest.fixture
def edit(monkeypatch):
    """From here on, one of our modules reads as if it had been edited."""

    def edit(module, old, new):
        path, real = code._file_of(f"minutebook_indexing.{module}"), Path.read_bytes
        assert old.encode() in path.read_bytes()
        changed = path.read_bytes().replace(old.encode(), new.encode())
        monkeypatch.setattr(Path, "read_bytes", lambda asked: changed if asked == path else real(asked))

    return edit


@pytest.fixture
def paid(monkeypatch):
    """The versions of the hosted embedder and of the captions."""
    for variable in ("OPENAI_API_KEY", "DASHSCOPE_API_KEY"):
        monkeypatch.setenv(variable, "unused")
    nowhere = {"base_url": "http://127.0.0.1:9/v1"}

    def versions():
        method = Method(load_settings(profile="leaderboard", embedder=nowhere, enrichers={"captions": nowhere}))
        return method.recipe[EMBEDDER_CODE], method.enricher_versions["captions"]

    return versions


@pytest.fixture
def fork(tmp_path, monkeypatch):
    """The recipe of a forker's cutter, after edits to its files."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()

    def build(old="", new="", **table):
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(old, new), "utf-8")
            sys.modules.pop(name.removesuffix(".py"), None)
        importlib.invalidate_caches()
        return recipe(cutter={"use": "forked:Mine", "words": "words.txt"} | table)

    return build


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        ("text.slices", "left * 0.75", "left * 0.8"),
        ("text.slices", "[,;]", "[,;:]"),
        ("add.regions", "|thinking)", "|thinking|plan)"),
        ("add.cutters.tables", "LEAST_ROWS = 3", "LEAST_ROWS = 4"),
        ("add.pieces", "CUT_CHARS = 8000", "CUT_CHARS = 4000"),
        ("add.analyse", "TOOL_OUTPUT = 4", "TOOL_OUTPUT = 5"),
        ("add.analyse", "import inflections", "import LANGUAGES as inflections"),
        ("add.analyse", "text.terms import terms", "text.inflections import terms"),
        ("add.describe", "named[0]", "named[-1]"),
        ("text.dates.relative", '"twelve"', '"twelve", "thirteen"'),
        ("text.dates.named", "(?:st|nd|rd|th)?", "(?:st|nd|rd|th|er)?"),
        ("text.dates.calendar", '"两": 2', '"两": 2, "俩": 2'),
        ("text.cues", "(i|my|me|we|our)", "(i|my|me|we|our|mine)"),
        ("text.english", "_STOP_WORDS.split()", "_STOP_WORDS.split()[1:]"),
        ("text.speakers", "LABEL_CHARS = 100", "LABEL_CHARS = 90"),
        ("text.tokens", "IMAGE_TOKENS = 85", "IMAGE_TOKENS = 86"),
        ("data.traits", '"<f2"', '"<f4"'),
        ("data.passages", '"\\n".join', '" ".join'),
    ],
)
def test_an_edit_to_a_rule_changes_the_rules_and_not_the_embedding(unedited, edit, module, old, new):
    edit(module, old, new)
    changed = recipe()
    assert difference(unedited, changed)
    assert has_same_embedding(unedited, changed)


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        ("text.slices", "Where to cut, best first", "Other words"),
        ("text.slices", "Only blank slices are left out", "Other words"),
        ("text.slices", "\n", "\r\n"),
        ("search.group", "NEAR_TOKENS = 400", "NEAR_TOKENS = 300"),
        ("search.read", "WINDOWS = 4", "WINDOWS = 5"),
        ("turn", "TURN_SECONDS = 0.1", "TURN_SECONDS = 1"),
    ],
)
def test_comments_and_the_code_of_a_search_do_not_count(unedited, edit, module, old, new):
    edit(module, old, new)
    assert recipe() == unedited


@pytest.mark.parametrize(
    ("module", "old", "new", "changes"),
    [
        ("models.provider", "_ATTEMPTS = 3", "_ATTEMPTS = 4", [False, False]),
        ("models.chat", "Field(30,", "Field(40,", [False, False]),
        ("data.messages", "    role: str\n", "    role: str\n    name: str\n", [False, False]),
        ("text.tokens", "IMAGE_TOKENS = 85", "IMAGE_TOKENS = 86", [False, False]),
        ("add.enrichers.ocr", "_SURE = 0.97", "_SURE = 0.9", [False, False]),
        ("add.enrichers.captions", "models.provider import", "errors import", [False, False]),
        ("add.enrichers.captions", "import Picture, decode", "import Picture, shrink as decode", [False, True]),
        ("add.enrichers.captions", "quality=90", "quality=50", [False, True]),
        ("add.enrichers.image_notes", "Note(texts[digest],", "Note(texts[digest][:9],", [False, True]),
        ("models.embedders.hosted", "_SPECIAL_TOKENS = 8", "_SPECIAL_TOKENS = 9", [True, False]),
    ],
)
def test_only_an_edit_to_a_paid_units_own_files_changes_its_version(paid, edit, module, old, new, changes):
    before = paid()
    edit(module, old, new)
    assert [now != then for now, then in zip(paid(), before, strict=True)] == changes


def test_the_paid_units_have_the_versions_under_which_their_results_were_stored(paid):
    """An edit that fails this has users asked to pay again. If it is worth that, say so in the changelog."""
    assert paid() == ("b2d0c6e5aa3f313e", "c2c8d55d4e12f7ec")


def test_settings_count_if_they_shape_the_index(unedited):
    assert recipe(signals={"lexical": {"weight": 3}}, evidence={"use": "raw"}, add_threads=9) == unedited
    assert "200 tokens, and this profile has 100 tokens" in difference(unedited, recipe(cutter={"max_tokens": 100}))
    default = recipe(profile="default")
    assert recipe(profile="default", embedder={"threads": 1, "query_prefix": "query: "}) == default
    assert not has_same_embedding(default, recipe(profile="default", embedder={"passage_prefix": "passage: "}))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Span(0,", "Span(1,"),
        (".find(", ".rfind("),
        ("¶", "."),
        ("§", "."),
        ("strip(FIGURES)", "rstrip(FIGURES)"),
        ("digits as", "hexdigits as"),
        ("re.purge()", "re.escape('')"),
        ("strip)\nSTEPS.append(str.lower", "lower)\nSTEPS.append(str.strip"),
    ],
)
def test_a_forkers_code_counts_with_its_imports_and_its_files(fork, old, new):
    assert fork() != fork(old, new)


def test_a_forkers_settings_count_and_their_comments_and_other_files_do_not(fork):
    assert fork() == fork("The first line", "Other words") == fork("WEIGHT = 1", "WEIGHT = 2") != fork(words="")


@pytest.mark.parametrize("edited", ["pack/__init__.py", "pack_helper.py", "marks.txt"])
def test_a_cutter_in_a_package_counts_with_its_package_and_its_default_files(tmp_path, monkeypatch, edited):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pack").mkdir()
    cutter = CUTTER.replace("from forked_rules", "from .").replace('str = ""', 'str = "marks.txt"')
    files = {"pack/cut.py": cutter, "pack/__init__.py": "from pack_helper import ends\nN = 1", "marks.txt": "1"}
    for name, text in (files | {"pack_helper.py": "ends = 1"}).items():
        (tmp_path / name).write_text(text)
    for name in ("pack", "pack.cut", "pack_helper"):
        monkeypatch.delitem(sys.modules, name, raising=False)

    def digests():
        method = Method(load_settings(profile="lexical", cutter={"use": "pack.cut:Mine"}))
        return method.recipe, Sources(method.units.values())._files

    before = digests()
    (tmp_path / edited).write_text((tmp_path / edited).read_text().replace("1", "2"))
    assert [now != then for now, then in zip(digests(), before, strict=True)] == [True, edited.endswith(".py")]
