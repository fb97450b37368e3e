"""What format 1 wrote opens with `serve` or `import` alone, and what was written against it runs unchanged."""

import gzip
import json
import os
import subprocess
import sys

import pytest

from minutebook_indexing import ConfigurationError
from minutebook_indexing.method import Method
from minutebook_server.config.settings import load_settings
from minutebook_server.store.migrate import migrate
from tests.commands import output, records, refusal
from tests.compatibility.release import DATA, FINDS, POSTGRES, PROFILE, checked_out, filled, send_history
from tests.compatibility.surface import surface
from tests.standin import StandIn

PLUGINS = {"PYTHONPATH": str(DATA)}
EXPORT = list(map(json.loads, (DATA / "export.jsonl").read_text().splitlines()))
FOUND = json.loads((DATA / "found.json").read_text())
CLIENT = """
import sys
import minutebook_client as client
assert "release" in client.__file__
with client.Client(sys.argv[1]) as memory:
    memory.add("cy", client.Message("I cycle.", speaker="Cy", timestamp=1683554160000), request_id="1")
    assert any("Cy: I cycle." in item.text for item in memory.search("cy", "cycle", explain=True, max_tokens=500))
    assert memory.info()["fingerprint"] and memory.delete("cy")["deleted"]["messages"] == 1
"""


@pytest.fixture
def restored(new_database):
    url = new_database()
    command = [POSTGRES / "psql", "--quiet", "--set=ON_ERROR_STOP=1", url.replace("+psycopg", "")]
    subprocess.run(command, input=gzip.decompress((DATA / "database.sql.gz").read_bytes()), check=True)
    return url


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return checked_out(tmp_path_factory.mktemp("release")) or pytest.skip("needs a clone with its history")


def assert_whole(server, export):
    """All is there and is found, and no retry of an old Add is stored again."""
    send_history(server)
    assert records("export", "-", "--database-url", server.database_url) == export
    for (user, query, word), before in zip(FINDS, FOUND, strict=True):
        items = server.search(user, query, explain=True)
        assert word in json.dumps(items, ensure_ascii=False)
        assert {"everything", "follows"} < set(items[-1]["explain"])
        assert items[0]["id"].startswith("summary-")
        ids = {name for (name,) in server.sql("SELECT id FROM passages")}
        assert {item["id"] for item in before[1:]} <= ids


def test_no_public_name_parameter_flag_or_setting_is_gone():
    assert set((DATA / "surface.txt").read_text().splitlines()) - set(surface()) == set()


def test_its_database_opens_with_serve(restored, start_server):
    with pytest.raises(ConfigurationError, match="a frozen server never upgrades itself"):
        migrate(restored, frozen=True)
    server = start_server("--database-url", restored, profile=PROFILE, env=PLUGINS)
    assert "The index was rebuilt" in server.log
    assert_whole(server, EXPORT)
    server.add("ana", ["Something new."])
    assert "Tally: 5 before." in str(server.search("ana", "tally"))


def test_its_export_opens_with_import(new_database, start_server):
    output("import", DATA / "export.jsonl", "--database-url", url := new_database())
    assert_whole(start_server("--database-url", url, profile=PROFILE, env=PLUGINS), EXPORT)


def test_its_own_folder_opens_once_its_server_has_stopped_and_its_client_works(release, tmp_path, start_server):
    with filled(tmp_path, release) as old:
        assert old.sql("SELECT version_num FROM minutebook_version") == [("0001",)]
        at = ["--database-url", old.database_url]
        export = records("export", "-", *at)
        assert "Another server" in refusal("import", DATA / "export.jsonl", *at)
        send_history(old)
    server = start_server("--data-dir", tmp_path / "data", profile=PROFILE, env=PLUGINS)
    assert_whole(server, export)
    subprocess.run([sys.executable, "-c", CLIENT, server.url], env=os.environ | release, check=True)


@pytest.mark.parametrize("name", ["default", "lexical", "leaderboard", "summaries", "testing"])
def test_a_copy_of_one_of_its_profiles_builds(release, monkeypatch, name):
    with StandIn() as provider:
        for variable, value in provider.env.items():
            monkeypatch.setenv(variable, value)
        hosted = {"embedder": {"base_url": provider.url}} if name == "leaderboard" else {}
        path = f"{release['PYTHONPATH'].split(os.pathsep)[0]}/minutebook_configs/{name}.toml"
        if name == "default":  # with the upgrade step, which the message gives
            with pytest.raises(ConfigurationError, match=r"signals\.revisions: .* delete its lines"):
                Method(load_settings(profile=path))
            hosted = {"signals": {"revisions": {"use": "none"}}}
        assert Method(load_settings(profile=path, **hosted)).weights["lexical"] > 0
