"""What each release wrote opens whole, with `serve` or `import` alone and a built-in profile."""

import gzip
import json
import subprocess

import pytest

from minutebook_indexing import ConfigurationError
from minutebook_server.store.migrate import migrate
from tests.commands import output, records
from tests.compatibility.releases import FORMAT_1, FORMAT_2, POSTGRES, RELEASES, checked_out
from tests.servers import minutebook

TOLERANT = {"MINUTEBOOK_INPUT_POLICY": "tolerant"}
"""As the releases were, so that every old Add can be sent again."""


@pytest.fixture(params=RELEASES)
def release(request):
    return RELEASES[request.param]


def exported(release):
    return list(map(json.loads, (release.folder / "export.jsonl").read_text().splitlines()))


def restored(release, url):
    dump = gzip.decompress((release.folder / "database.sql.gz").read_bytes())
    command = [POSTGRES / "psql", "--quiet", "--set=ON_ERROR_STOP=1", url.replace("+psycopg", "")]
    subprocess.run(command, input=dump, check=True)
    return url


def assert_whole(server, release):
    assert_retries_store_nothing(server, release)
    # Every message, image, offset, note, summary and record of a deletion, as the release itself read them back.
    assert records("export", "-", "--database-url", server.database_url) == exported(release)
    assert_listed_as_sent(server, release)
    assert_found(server, release)
    server.add("ana", ["A new hovercraft."], session_id="new")
    assert "hovercraft" in str(server.search("ana", "hovercraft")[0])


def assert_retries_store_nothing(server, release):
    erased = {(user, request_id) for user, request_id, _ in release.erased}
    for sent in release.adds:
        warnings = str(server.add(**sent).get("warnings"))
        assert ("erased" in warnings) == ((sent["user"], sent["request_id"]) in erased)


def assert_listed_as_sent(server, release):
    for user in {sent["user"] for sent in release.adds}:
        kept = [
            (sent["request_id"], sent["session_id"], said["role"], said["content"])
            for sent in release.adds
            for place, said in enumerate(sent["messages"])
            if sent["user"] == user and (user, sent["request_id"], place) not in release.erased
        ]
        listed = server.post("/messages", {"user_id": user}).json()["data"]
        assert [(it["request_id"], it["session_id"], it["role"], it["content"]) for it in listed] == kept


def assert_found(server, release):
    ids = {name for (name,) in server.sql("SELECT id FROM passages")}
    before = json.loads((release.folder / "found.json").read_text())
    for (user, query, word), items in zip(release.finds, before, strict=True):
        assert word in str(server.search(user, query))
        assert {item["id"] for item in items if not item["id"].startswith("summary-")} <= ids
    for line in exported(release):
        for note in line["notes"] if line["type"] == "add" else ():
            found = server.search(line["user_id"], note["text"], raw=True, withhold=False)
            assert repr(note["text"])[1:-1] in str(found)
    # What was erased, what the user asked to forget, and what a note replaced.
    if release is FORMAT_2:
        for user, query, word in (("cy", "vault", "zqxvault"), ("di", "door code", "4417"), ("bo", "desk", "three")):
            assert word not in str([item["content"] for item in server.search(user, query)])


def test_the_stored_data_has_all_that_its_format_could_hold():
    for release in RELEASES.values():
        assert {line["type"] for line in exported(release)} == {"header", "add", "summaries", "deletion", "end"}
        assert all(word in str(exported(release)) for word in ("data:image/png", "'producer': 'OCR'"))
    adds = [line for line in exported(FORMAT_2) if line["type"] == "add"]
    messages = [said for line in adds for said in line["messages"]]
    assert [said["utc_offset"] for said in messages if said and "utc_offset" in said] == [-420, 345, 120]
    assert None in messages
    enrichers = {note["enricher"] for line in adds for note in line["notes"]}
    assert enrichers == {"ocr", "captions", "corrects"}


def test_its_database_opens_with_serve(release, new_database, start_server):
    url = restored(release, new_database())
    assert_whole(start_server("--database-url", url, profile="default", env=TOLERANT), release)


def test_its_export_opens_with_import(release, new_database, start_server):
    output("import", release.folder / "export.jsonl", "--database-url", url := new_database(), "--profile", "lexical")
    assert_whole(start_server("--database-url", url, env=TOLERANT), release)


def test_its_data_folder_opens_with_serve(release, tmp_path, new_folder, start_server):
    """A folder is too large to commit, so the release makes one now."""
    env = checked_out(release, tmp_path / "release") or pytest.skip("needs a clone with its history")
    at = ["--data-dir", new_folder()]
    minutebook("import", release.folder / "export.jsonl", *at, "--profile", "lexical", env=env, check=True)
    server = start_server(*at, env=TOLERANT)
    assert "The index was rebuilt" in server.log
    assert_whole(server, release)


def test_a_frozen_server_does_not_migrate_it(new_database):
    with pytest.raises(ConfigurationError, match="a frozen server never upgrades itself"):
        migrate(restored(FORMAT_1, new_database()), frozen=True)
