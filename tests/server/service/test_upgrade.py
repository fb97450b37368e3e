"""An index whose rules differ is rebuilt at start, with its own vectors. The stand-in shows what was paid for."""

import os
import re
from contextlib import closing, contextmanager

import psycopg
import pytest

from minutebook_indexing import ConfigurationError
from minutebook_indexing.add.recipe import EMBEDDER_CODE
from minutebook_indexing.models.embedders.onnx import OnnxEmbedder
from minutebook_server.config.settings import load_settings
from minutebook_server.service.indexer import Indexer
from minutebook_server.service.upgrade import upgrade
from minutebook_server.store import heartbeat, index_record
from minutebook_server.store.database import Database
from minutebook_server.store.keys import key_of
from minutebook_server.store.migrate import migrate
from tests.commands import attempt, output, records
from tests.forked import Forked
from tests.servers import eventually, message
from tests.standin import StandIn

USERS = ("ana", "bo", "cy")
LONG = " ".join(f"The ferry left pier {n} in thick fog." for n in range(12))
SMALLER = "cutter.max_tokens = 60\n"
"""It cuts `LONG` anew, and nothing else."""
LARGER = "cutter.max_tokens = 300\n"
"""It cuts nothing anew."""
HOSTED = 'embedder = {{use = "openai", dimensions = 64, base_url = "{url}"}}\nsignals.dense.use = "dense"\n'
CORRECTS = 'enrichers.corrects.use = "tests.units:Corrects"\n'
_BLOCKED = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"


@pytest.fixture(scope="module")
def exported(start_module_server, tmp_path_factory):
    server, file = start_module_server(), tmp_path_factory.mktemp("export") / "export.jsonl"
    for user in USERS:
        for day in range(3):
            said = [message(f"On day {day}, {user} sailed {3 * day} miles.", timestamp=10**12 + day), "How far?"]
            server.add(user, said, request_id=f"day {day}")
    server.add("ana", [LONG], request_id="long")
    server.add("bo", ["Correction about 6 miles: It was seven."], request_id="correction", session_id="later")
    server.add("bo", ["I then sailed 6 miles, 6 miles."], request_id="after", session_id="last")
    output("export", file, "--database-url", server.database_url)
    server.stop()
    return file


@pytest.fixture
def profile(tmp_path):
    def write(text="", base="lexical"):
        (path := tmp_path / f"{abs(hash((text, base)))}.toml").write_text(f'extends = "{base}"\n{text}')
        return path

    return write


@pytest.fixture
def built(new_database, exported):
    """A new database with the same history, indexed under a profile."""

    def build(profile):
        output("import", exported, "--database-url", url := new_database(migrated=True), "--profile", profile)
        return url

    return build


@pytest.fixture
def provider(monkeypatch):
    with StandIn() as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        yield provider


@contextmanager
def connected(url):
    with psycopg.connect(url.replace("+psycopg", "")) as connection:
        yield connection


def sql(url, statement):
    with connected(url) as connection:
        cursor = connection.execute(statement)
        return sorted(cursor) if cursor.description else []


def index_of(url):
    tables = ("messages", "notes", "passages", "postings", "vectors", "users", "index_record")
    return [sql(url, f"SELECT (to_jsonb(t) - 'epoch')::text FROM {name} t") for name in tables]


def start(url, profile, frozen=False):
    """What `serve` does with its database. Returns what it said."""
    told = []
    migrate(url, frozen=frozen)
    with closing(Database(url, 2)) as database:
        upgrade(database, Indexer.of(load_settings(profile=str(profile)), enrich=True), frozen, told.append)
    return " ".join(told)


def test_new_rules_give_the_index_that_adds_would_and_embed_only_new_texts(built, profile, monkeypatch):
    url, smaller = built("default"), profile(SMALLER, "default")
    fresh, embedded, embed = built(smaller), [], OnnxEmbedder.embed
    monkeypatch.setattr(OnnxEmbedder, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts))

    told = start(url, smaller)
    assert "200 tokens, and this profile has 60 tokens" in told
    assert "Reindexing 3 of 3 users, with 21 messages" in told
    assert "".join(embedded) == LONG
    assert index_of(url) == index_of(fresh)
    assert start(url, smaller) == ""


def test_an_edit_to_the_embedder_is_judged_by_a_sample(built, profile, monkeypatch):
    url, embed = built("default"), OnnxEmbedder.embed
    monkeypatch.setattr(OnnxEmbedder, "version", "harmless", raising=False)
    assert "rebuilt" in start(url, "default")

    monkeypatch.setattr(OnnxEmbedder, "version", "harmful")
    monkeypatch.setattr(OnnxEmbedder, "embed", lambda self, texts: -embed(self, texts))
    with pytest.raises(ConfigurationError, match="minutebook reindex"):
        start(url, "default")


def test_a_paid_embedder_is_called_only_by_reindex_which_pays_what_was_said(built, profile, provider):
    hosted = HOSTED.format(url=provider.url)
    url = built(profile(hosted))
    provider.reset()
    assert "rebuilt" in start(url, profile(hosted + LARGER))

    before = index_of(url)
    with pytest.raises(ConfigurationError, match="tokens to text-embedding-v4: run `minutebook reindex`") as raised:
        start(url, profile(hosted + SMALLER))
    assert index_of(url) == before
    assert not provider.requests

    output("reindex", "--database-url", url, "--profile", profile(hosted + SMALLER))
    assert " ".join(text for request in provider.requests for text in request.inputs) == LONG
    assert int(re.search(r"about (\d+) tokens", str(raised.value))[1]) == pytest.approx(len(LONG) / 4, abs=3)


def test_another_embedder_is_asked_for_with_its_cost(built, profile, provider):
    before = index_of(url := built("lexical"))
    for other in ("default", profile(HOSTED.format(url=provider.url))):
        with pytest.raises(ConfigurationError, match=r"embedder none.* up to about \d+ tokens.*`minutebook reindex`"):
            start(url, other)
    assert index_of(url) == before
    assert not provider.requests


def test_a_frozen_server_never_upgrades_itself(built, profile):
    before = index_of(url := built("lexical"))
    with pytest.raises(ConfigurationError, match="a frozen server never upgrades itself"):
        start(url, profile(LARGER), frozen=True)
    assert index_of(url) == before
    assert start(url, "lexical", frozen=True) == ""


def test_an_empty_database_takes_any_recipe_and_an_unfinished_one_is_finished_first(new_database, built):
    url = new_database()
    assert start(url, "default") + start(url, "lexical", frozen=True) == ""
    assert sql(url, "SELECT recipe ->> 'embedder', complete FROM index_record") == [("none", True)]

    sql(url := built("lexical"), "UPDATE index_record SET complete = false")
    with pytest.raises(ConfigurationError, match="unfinished"):
        start(url, "lexical", frozen=True)
    start(url, "lexical")
    assert sql(url, "SELECT complete FROM index_record") == [(True,)]


def test_two_versions_on_one_database_do_not_undo_each_other(built, profile, monkeypatch):
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.05)
    before = index_of(url := built("lexical"))
    with closing(Database(url, 1)) as database, heartbeat.beating(database, index_record.read(database).key):
        with pytest.raises(ConfigurationError, match="Another server or reindex is using this database"):
            start(url, profile(SMALLER))
        assert start(url, "lexical") == ""
    assert index_of(url) == before
    assert "rebuilt" in start(url, profile(SMALLER))


def test_serve_upgrades_by_itself_and_goes_on_after_a_kill(built, profile, provider, start_server, tmp_path):
    hosted = HOSTED.format(url=provider.url)
    url, larger = built(profile(hosted)), profile(hosted + LARGER)
    fresh = built(larger)
    provider.reset()
    with connected(url) as rival:
        # The upgrade stops within its second user, whose old passages it has begun to delete.
        rival.execute("SELECT FROM vectors WHERE user_key = %s FOR UPDATE", [key_of("bo")])
        command = ["serve", "--port", "0", "--database-url", url, "--profile", larger]
        with Forked(command, dict(os.environ), tmp_path / "log") as process:
            try:
                eventually(lambda: rival.execute(_BLOCKED).fetchone(), 90)
            finally:
                process.kill()
    assert sql(url, "SELECT count(DISTINCT recipe) FROM users") == [(2,)]
    sql(url, f"UPDATE heartbeat SET at = at - interval '{heartbeat.SILENCE_SECONDS} s'")  # as if that had passed

    server = start_server("--database-url", url, profile=larger)
    assert "Reindexing 2 of 3 users" in server.log
    assert index_of(url) == index_of(fresh)
    assert not any("sailed" in text for request in provider.requests for text in request.inputs)
    server.add("ana", [LONG], request_id="long")
    assert index_of(url) == index_of(fresh)
    assert "cy sailed 3 miles" in server.search("cy", "3 miles")[0]["content"]


def test_an_upgrade_that_was_stopped_can_go_back_with_its_vectors(built, profile, provider, monkeypatch):
    hosted = HOSTED.format(url=provider.url)
    before = index_of(url := built(profile(hosted)))
    provider.reset()
    analyse = Indexer.__call__

    def stopping_at_bo(self, writes, known):
        for write, batch in analyse(self, writes, known):
            if write.user_id == "bo":
                raise KeyboardInterrupt
            yield write, batch

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Indexer, "__call__", stopping_at_bo)
        start(url, profile(hosted + LARGER))
    assert "Reindexing 1 of 3 users" in start(url, profile(hosted))
    assert index_of(url) == before
    assert not provider.requests


def test_enrich_runs_new_and_changed_enrichers_once_each_with_the_history_of_its_time(built, profile):
    def enrich(text):
        return attempt("reindex", "--enrich", "--database-url", url, "--profile", profile(text))

    url = built("lexical")
    assert start(url, profile(CORRECTS)) == ""
    assert "up to date" in output("reindex", "--database-url", url, "--profile", profile(CORRECTS))

    first = enrich(CORRECTS)
    assert ("Enriching 12 Adds" in first.stderr, "Reindexed 1 user." in first.stdout) == (True, True)
    replaced = """
        SELECT old.text FROM passages old JOIN passages note USING (user_key)
        WHERE note.links IS NOT NULL AND substr(old.traits, 9, 8) = substr(note.links, 5, 8)
    """
    assert sql(url, replaced) == [("On day 2, bo sailed 6 miles.",)]
    assert "up to date" in enrich(CORRECTS).stdout

    enrich(CORRECTS + 'enrichers.corrects.producer = "second"\n')
    notes = [note for line in records("export", "-", "--database-url", url) for note in line.get("notes", ())]
    assert [(note["text"], note["producer"]) for note in notes] == [("It was seven.", "second")]
    assert sql(url, "SELECT text FROM passages WHERE producer <> ''") == [("It was seven.",)]


@pytest.mark.parametrize(("edit", "said"), [("", "up to date"), ('enrichers.corrects.producer = "2"', "Reindexed 1")])
def test_notes_of_an_earlier_release_are_made_anew_only_after_an_edit_since(built, profile, edit, said):
    output("reindex", "--enrich", "--database-url", url := built("lexical"), "--profile", profile(CORRECTS))
    sql(url, """UPDATE requests SET enriched = '{"corrects": "7d89aa648ff2"}'""")
    sql(url, "DELETE FROM recipes WHERE recipe ? 'version'")
    with pytest.raises(ConfigurationError):  # A start that is refused has met nothing.
        start(url, profile(CORRECTS + 'enrichers.corrects.producer = "3"\n' + SMALLER), frozen=True)
    start(url, profile(CORRECTS))
    assert said in output("reindex", "--enrich", "--database-url", url, "--profile", profile(CORRECTS + edit))


def test_an_earlier_releases_paid_vectors_are_kept_without_a_request(built, profile, provider):
    url = built(hosted := profile(HOSTED.format(url=provider.url)))
    with closing(Database(url, 1)) as database, database.transaction() as connection:
        recipe = dict(Indexer.of(load_settings(profile=str(hosted))).recipe)
        recipe["the embedder's code and settings"] = recipe.pop(EMBEDDER_CODE)[:12]
        index_record.record(connection, recipe, complete=True)
    sql(url, f"UPDATE users SET recipe = '{index_record.recipe_key(recipe)}'")
    provider.reset()
    assert "rebuilt" in start(url, hosted)
    assert not provider.requests


def test_enrich_loses_no_note_that_it_does_not_replace(built, profile):
    def notes(text):
        output("reindex", "--enrich", "--database-url", url, "--profile", profile(text))
        return [note["text"] for note in records("export", "-", "--database-url", url)[1]["notes"]]

    url, echoes = built("lexical"), 'enrichers.echoes.use = "tests.units:Echoes"\n'
    notes(echoes)
    # As the first format stored them, with no enricher's name.
    sql(url, "UPDATE notes SET enricher = NULL, text = replace(text, 'Echo 0', 'Of another enricher')")
    sql(url, "UPDATE requests SET enriched = NULL")
    assert notes(echoes) == ["Of another enricher.", "Echo 0.", "Echo 1."]
    assert notes(echoes + "enrichers.echoes.gives_up = true") == ["Of another enricher.", "Echo 0.", "Echo 1."]


def test_a_paid_cutter_is_asked_for_too(built, profile, provider):
    with pytest.raises(ConfigurationError, match="every message to gpt-4o-mini: run `minutebook reindex`"):
        start(built("lexical"), profile('cutter.use = "tests.units:Paid"'))
    assert not provider.requests
