"""`reindex`, from no embedder to a hosted one, whose stand-in shows what was paid for."""

import math
import os

import pytest

from minutebook_server.service import indexer
from minutebook_server.store.keys import key_of
from tests.commands import attempt, output, refusal
from tests.forked import Forked
from tests.pictures import landscape, parts, saved
from tests.servers import eventually, message
from tests.standin import StandIn

USERS = ("ana", "bo", "cy")
CAPTIONED = 'extends = "lexical"\n[enrichers.captions]\n'
HOSTED = CAPTIONED + '[signals.dense]\nuse = "dense"\n[embedder]\nuse = "openai"\ndimensions = 64\nbase_url = "{url}"\n'


@pytest.fixture(scope="module")
def provider():
    with StandIn() as provider, pytest.MonkeyPatch.context() as patch:
        for name, value in provider.env.items():
            patch.setenv(name, value)
        yield provider


@pytest.fixture
def hosted(tmp_path, provider):
    (tmp_path / "hosted.toml").write_text(HOSTED.format(url=provider.url))
    return tmp_path / "hosted.toml"


@pytest.fixture(scope="module")
def old(start_module_server, provider, tmp_path_factory):
    """A server with no embedder. Each test leaves its index as it found it."""
    (profile := tmp_path_factory.mktemp("profile") / "captioned.toml").write_text(CAPTIONED)
    return filled(start_module_server(profile=profile))


def filled(server):
    for user in USERS:
        for day in range(8):
            said = [message(f"On day {day}, {user} sailed {3 * day} miles.", timestamp=10**12 + day), "How far?"]
            server.add(user, said, request_id=f"day {day}", session_id=f"week {day // 7}")
    server.add("ana", [message(parts("My view", saved(landscape(1))))], request_id="picture")
    return server


def index_of(server):
    tables = ("passages", "postings", "vectors", "notes")
    rows = [sorted(server.sql(f"SELECT to_jsonb(t)::text FROM {name} t")) for name in tables]
    return [*rows, sorted(server.sql("SELECT user_key, recipe, requests, messages, passages, vector_sum FROM users"))]


def embedded_users(server):
    keys = {key for (key,) in server.sql("SELECT DISTINCT user_key FROM vectors")}
    return [user for user in USERS if key_of(user) in keys]


def test_the_new_index_is_the_one_that_adds_would_have_built(old, hosted, provider, start_server):
    at = ["--database-url", old.database_url]
    written, epochs = (set(old.sql(f"SELECT {column} FROM users")) for column in ("written_at", "epoch"))
    assert "A server is using this database" in refusal("reindex", *at, "--profile", hosted)
    assert old.search("ana", "sailed")
    assert "minutebook reindex" in refusal("serve", "--port", 0, *at, "--profile", hosted)

    provider.requests.clear()
    assert "Reindexed 3 users" in output("reindex", *at, "--profile", hosted, "--force")
    assert not any(request.images for request in provider.requests)
    assert set(old.sql("SELECT written_at FROM users")) == written
    assert epochs.isdisjoint(old.sql("SELECT epoch FROM users"))
    assert "up to date" in output("reindex", *at, "--profile", hosted)

    fresh, new = filled(start_server(profile=hosted)), start_server(*at, profile=hosted)
    assert index_of(new) == index_of(fresh)
    assert new.search("ana", "a picture of sailing") == fresh.search("ana", "a picture of sailing")
    assert index_of(filled(new)) == index_of(fresh)

    new.sql("DELETE FROM vectors")
    assert "Reindexed 3 users" in output("reindex", *at, "--profile", hosted, "--all", "--force")
    assert index_of(new) == index_of(fresh)
    eventually(lambda: new.http.get("/health").status_code == 200)
    assert new.search("ana", "a picture of sailing") == fresh.search("ana", "a picture of sailing")

    output("reindex", *at, "--profile", "lexical", "--force")
    eventually(lambda: old.http.get("/health").status_code == 200)


def test_a_killed_reindex_resumes_and_the_old_server_never_mixes(old, hosted, provider, monkeypatch, tmp_path):
    flags = ["--database-url", old.database_url, "--profile", hosted]
    before, stored = old.search("bo", "sailed"), index_of(old)
    assert old.search("ana", "sailed")
    provider.requests.clear()
    provider.fail(503, retry_after=1, times=math.inf, after=9 + 6)  # a request an Add: all of ana, most of bo
    with Forked(["reindex", "--force", *flags], dict(os.environ), tmp_path / "log") as process:
        try:
            eventually(lambda: any(request.status == 503 for request in provider.requests), 90)
        finally:
            process.kill()
    assert embedded_users(old) == ["ana"]

    assert old.search("bo", "sailed") == before
    for response in (old.try_search("ana", "sailed"), old.try_add("bo", ["more"]), old.try_add("new", ["hello"])):
        assert (response.status_code, response.json()["detail"]["code"]) == (503, "index_changed")
    eventually(lambda: old.http.get("/health").status_code == 503)
    assert "unfinished" in refusal("serve", "--port", 0, *flags)

    provider.reset()
    provider.fail(401, times=math.inf)
    with monkeypatch.context() as patch:
        patch.setattr(indexer, "ATTEMPTS", 1)
        assert "401" in refusal("reindex", *flags)

    provider.reset()
    provider.fail(429, retry_after=1, times=3)
    assert "Reindexing 2 of 3 users" in attempt("reindex", *flags).stderr
    assert embedded_users(old) == list(USERS)
    assert not any("ana sailed" in text for request in provider.requests for text in request.inputs)
    assert old.try_search("bo", "sailed").status_code == 503

    output("reindex", "--database-url", old.database_url, "--profile", "lexical", "--force")
    assert index_of(old) == stored
    eventually(lambda: old.http.get("/health").status_code == 200)
    assert old.search("bo", "sailed") == before
