"""A fork as an entrant makes it: the tutorial's files and two more units, frozen and served."""

import json
import re
import sys

import numpy as np
import pytest

from minutebook_bench.recall import command as recall
from minutebook_indexing import ConfigurationError, ModelUnavailable, Ranking
from minutebook_indexing.profile.units import build
from minutebook_indexing.search.rank import add_share
from minutebook_server.commands import freeze, serve
from minutebook_server.process import serving
from tests.docs.pages import TUTORIAL, run_command, save_tutorial
from tests.standin import FILTERED, OPENAI_KEY, StandIn

OWN_UNITS = """
import numpy as np
from minutebook_indexing import EmbedderSpec, ModelCard, Unit

class Sevens(Unit):
    uses_vector = True

    def score(self, query, memory):
        return memory.remember("openings", lambda: np.full(len(memory.columns), 7 * query.vector.sum(), np.float32))

class Typed(Unit):
    uses_vector: bool = True
    score = Sevens.score

class Animals(Unit):
    card = ModelCard("animals", "1")
    spec = EmbedderSpec(dimensions=2, max_tokens=100)

    def embed(self, texts):
        return np.array([[1, 0] if "otter" in text or "mammal" in text else [0, 1] for text in texts], np.float32)

class Favourite:
    def __init__(self, word):
        self.word = word

    def rerank(self, query, texts):
        return [text.count(self.word) for text in texts]
"""
PROFILE = """
extends = "facts.toml"
embedder.use = "own_units:Animals"
reranker = {use = "own_units:Favourite", word = "marzipan", weight = 100}
enrichers.ocr.use = "none"
evidence.use = "raw"
signals.sevens.use = "own_units:Sevens"
signals.typed.use = "own_units:Typed"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fork")
    save_tutorial(folder)
    sys.modules.pop("phrases", None)  # as another test's folder had it
    (folder / "own_units.py").write_text(OWN_UNITS)
    (folder / "fork.toml").write_text(PROFILE)
    return folder


@pytest.fixture(scope="module")
def provider():
    with StandIn() as provider:
        yield provider


@pytest.fixture(scope="module")
def frozen(folder, provider, start_module_server):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        patch.setenv("OPENAI_API_KEY", OPENAI_KEY)
        assert run_command(freeze, "--profile", "fork.toml") == 0
    env = provider.env | {"PYTHONPATH": str(folder), "MINUTEBOOK_ADD_THREADS": "2"}
    return start_module_server("--frozen", folder / "frozen.json", profile=folder / "fork.toml", env=env)


@pytest.fixture
def fork(frozen, provider):
    provider.reset()
    provider.reply = lambda request: ""
    return frozen


def test_the_tutorials_signal_knows_word_order(fork, user):
    fork.add(user, ["A bus to school.", "The school bus."])
    shares = {
        item["content"]: item["explain"]["phrases"] for item in fork.search(user, "the school bus?", explain=True)
    }
    assert shares == {"A bus to school.": 0, "The school bus.": 2}


def test_the_tutorials_command_measures_its_signal(folder, monkeypatch, capsys):
    flags = re.search(r"^minutebook bench recall (.*--ablate)$", TUTORIAL, re.MULTILINE)[1]
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MINUTEBOOK_EMBEDDER__USE", "none")
    assert run_command(recall, *flags.split(), "--users=1", "--questions=2") == 0
    assert re.search(r"^(without )?phrases +[-+]\d", capsys.readouterr().out, re.MULTILINE)


def test_the_tutorials_enricher_stores_facts_beside_the_messages(fork, provider, user):
    provider.reply = lambda request: "Wren keeps bees."
    fork.add(user, ["Ana: She has three hives now."])
    assert provider.requests[-1].body["model"] == "gpt-4o-mini"
    found = [item["content"] for item in fork.search(user, "Who keeps bees?")]
    assert found[0] == "[Derived from the conversation by gpt-4o-mini] Wren keeps bees."
    assert "Ana: She has three hives now." in found


def test_the_tutorials_enricher_tells_an_outage_from_a_refusal(fork, provider, user):
    provider.fail(500)
    assert fork.try_add(user, ["Lost."]).status_code == 503
    provider.fail(404)
    assert "Misconfigured" in fork.add(f"{user}-2", ["Kept."])["warnings"][0]
    assert "no facts were extracted" in fork.add(user, [FILTERED])["warnings"][0]
    assert [item["content"] for item in fork.search(user, "lost")] == [FILTERED]


def test_an_own_embedder_and_reranker_rank(fork, user):
    fork.add(user, ["A kettle.", "A ladder.", "An otter."])
    assert fork.search(user, "mammal")[0]["content"] == "An otter."
    fork.add(user, ["Some marzipan."])
    assert fork.search(user, "mammal")[0]["content"] == "Some marzipan."


def test_a_unit_gets_the_querys_vector_and_remembers_under_keys_of_its_own(fork, user):
    fork.add(user, ["I saw an otter yesterday."])
    (item,) = fork.search(user, "otter", explain=True)
    assert (item["explain"]["openings"], item["explain"]["sevens"], item["explain"]["typed"]) == (1.5, 7, 7)


def test_a_frozen_server_is_its_sheet_and_refuses_weights(fork, folder, user):
    sheet, info = json.loads((folder / "frozen.json").read_text()), fork.http.get("/info").json()
    assert (info["frozen"], info["fingerprint"]) == (True, sheet["fingerprint"])
    assert sheet["generative_model"] == "gpt-4o-mini"
    page = (folder / "frozen.md").read_text()
    assert "List the lasting facts" in page
    assert OPENAI_KEY not in page + json.dumps(sheet)
    for path in ("/search", "/ui/private/search"):
        for change in ({"weights": {"phrases": 0}}, {"withhold": False}):
            refused = fork.post(path, {"user_id": user, "query": "otter", **change})
            assert refused.status_code == 422
            assert "frozen" in refused.json()["detail"]["reason"]


def test_another_version_stops_before_it_opens_the_database(frozen, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(serving, "start_logging", lambda: None)
    flags = ("--port=0", "--profile=lexical", f"--frozen={folder / 'frozen.json'}", f"--data-dir={tmp_path}")
    with pytest.raises(ConfigurationError, match=r"not the version in .* the profile 'fork': see --profile"):
        run_command(serve, *flags)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("place", "use", "table", "error"),
    [
        ("signals.mine", "phrases.Phrases", {}, 'is unknown; delete it, or set `use` to "module:Class"'),
        ("signals.mine", "elsewhere:Phrases", {}, "No module named 'elsewhere'.*PYTHONPATH"),
        ("signals.mine", "phrases:Phrase", {}, "has no attribute 'Phrase'"),
        ("signals.mine", "unfinished:Phrases", {}, r"unfinished.py, line 1"),
        ("signals.mine", "untyped:Phrases", {}, "non-annotated attribute .*depth"),
        ("signals.mine", "phrases:Phrases", {"deep": 1}, "signals.mine.deep: there is no such setting"),
        ("signals.mine", "phrases:Phrases", {"depth": "far"}, "signals.mine.depth: .* valid integer"),
        ("reranker", "own_units:Favourite", {}, "reranker: .* missing .* 'word'"),
        ("enrichers.mine", "phrases:Phrases", {}, "Enricher protocol: it has no enrich"),
        ("embedder", "own_units:Favourite", {"word": ""}, "Embedder protocol: it has no card"),
    ],
)
def test_a_mistake_in_naming_a_unit_is_explained(folder, monkeypatch, place, use, table, error):
    (folder / "unfinished.py").write_text("class Phrases(")
    (folder / "untyped.py").write_text("from minutebook_indexing import Unit\nclass Phrases(Unit):\n    depth = 3")
    monkeypatch.syspath_prepend(folder)
    with pytest.raises(ConfigurationError, match=error):
        build(place, use, table)


@pytest.mark.parametrize("scores", [np.ones(2), np.array([1, np.nan, 0])])
def test_a_signal_with_unusable_scores_is_named(scores):
    with pytest.raises(ModelUnavailable, match="the signal mine"):
        add_share(Ranking(np.zeros(3, np.float32), {}), "mine", 1, scores)
