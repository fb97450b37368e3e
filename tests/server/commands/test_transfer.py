"""`export` and `import`."""

import gzip
import json
import os
import subprocess
from contextlib import closing
from itertools import count

import pytest

from minutebook_server.store.archive import writes_of
from minutebook_server.store.database import Database
from minutebook_server.store.schema import USER_TABLES
from tests.commands import attempt, output, records, refusal
from tests.forked import Forked
from tests.pictures import landscape, parts, saved, sign
from tests.servers import COMMAND, message
from tests.standin import StandIn

ODD = "odd\0\ud800\n 记忆"
MAY = 1683554160000
TICKET = saved(sign("GATE 42 LISBON"))
ADDS = [
    ("ana", "1", [message("Ana: I adopted a greyhound yesterday.", timestamp=MAY), message("Its name?", "assistant")]),
    (ODD, ODD, [message("我住在东京。\u2028Line\r\nbreaks \x1b[0m stay.", "tool", -5)]),
    ("ana", "2", [message(parts("My ticket", TICKET, "and a view", saved(landscape(1), "JPEG")), timestamp=MAY + 1)]),
    ("ana", "3", [message(parts(TICKET)), message("A long one. " * 80 + "The dog is called Comet.")]),
    ("ana", "3", [message("Another body under a known request id.")]),
    ("empty", "1", []),
]
SEARCHES = [("ana", "What is the dog called?"), ("ana", "Lisbon gate"), ("ana", parts(TICKET)), (ODD, "东京")]

# Written by version 1 of the format, which every later release must read.
VERSION_1 = r"""{"type": "header", "format": "minutebook-export", "version": 1}
{"type": "add", "user_id": "bo", "request_id": "r1", "session_id": "s", "digest": "01aa", "received_at": "2024-01-02T03:04:05.000006Z", "messages": [{"role": "user", "timestamp": 1683554160000, "content": "I live in Z\u00fcrich."}], "notes": [{"text": "Bo is in Switzerland.", "sources": [0], "producer": "facts", "version": "1", "image": null}]}
{"type": "add", "user_id": "cy", "request_id": "r1", "session_id": "s", "digest": "01bb", "received_at": "2024-01-02T03:04:06.000000Z", "messages": [{"role": "user", "timestamp": null, "content": "I cycle."}], "notes": []}
{"type": "deletion", "id": "00000000-0000-4000-8000-000000000000", "deleted_at": "2024-01-01T00:00:00.000000Z", "cause": "purge", "counts": {"requests": 1}}
{"type": "end"}
"""  # noqa: E501


@pytest.fixture(scope="module")
def provider():
    with StandIn() as provider:
        calls = count()

        def reply(request):  # never the same twice, as with a real model
            if request.images:
                return f"Picture number {next(calls)}."
            best = json.JSONDecoder().raw_decode(request.text, request.text.rindex('[{"id"'))[0][0]
            return json.dumps({"notes": [{"text": best["text"] + "!" * next(calls), "sources": [best["id"]]}]})

        provider.reply = reply
        yield provider


@pytest.fixture(scope="module")
def start(start_module_server, provider):
    env = provider.env | {"MINUTEBOOK_INPUT_POLICY": "tolerant", "MINUTEBOOK_ENRICHERS__OCR__USE": "none"}
    return lambda: start_module_server(profile="summaries", env=env)


@pytest.fixture(scope="module")
def source(start):
    server = start()
    for user, request_id, messages in ADDS:
        server.add(user, messages, request_id=request_id, session_id=user)
    server.add("gone", ["hello"])
    server.post("/delete", {"user_id": "gone"})
    return server


@pytest.fixture(scope="module")
def scratch(new_database):
    return new_database(migrated=True)


@pytest.fixture
def into(scratch):
    """Flags for a database without users."""
    flags = ["--database-url", scratch, "--profile", "lexical"]
    output("purge", "--all", *flags)
    return flags


def rows(server):
    """Every row of every table, less the random epoch."""
    names = [*(table.name for table in USER_TABLES), "deletions"]
    return {name: sorted(server.sql(f"SELECT (to_jsonb(t) - 'epoch')::text FROM {name} t")) for name in names}


def without_deletions(text):
    return [line for line in text.splitlines() if '"deletion"' not in line]


def test_everything_round_trips_between_running_servers(source, start, provider, tmp_path):
    found = [source.search(*search) for search in SEARCHES]
    target, file = start(), tmp_path / "memories.jsonl"
    calls = len(provider.requests)
    output("export", file, "--database-url", source.database_url)
    assert file.stat().st_mode & 0o777 == 0o600
    # Another embedder is refused, even by a server with no users yet.
    for server in (source, target):
        assert "give the --profile" in refusal(
            "import", file, "--database-url", server.database_url, "--profile", "lexical"
        )
    assert output("import", file, "--database-url", target.database_url) == "Imported 6 Adds of 3 users.\n"

    assert all(rows(source).values())
    assert rows(target) == rows(source)
    assert all(found)
    assert [target.search(*search) for search in SEARCHES] == found
    for user, request_id, messages in ADDS:
        target.add(user, messages, request_id=request_id, session_id=user)
    assert "6 Adds already stored" in output("import", file, "--database-url", target.database_url)
    assert rows(target) == rows(source)
    assert len(provider.requests) == calls


def test_some_users_are_piped_into_a_new_folder_with_another_embedder(source, new_folder, tmp_path):
    new = new_folder() / "new"
    words = ["export", "-", "--user", "ana", "--database-url", source.database_url]
    with Forked(words, dict(os.environ), tmp_path / "log") as export:
        words = [*COMMAND, "import", "-", "--data-dir", new, "--profile", "lexical"]
        subprocess.run(words, stdin=export.stdout, check=True)
    copied = records("export", "-", "--data-dir", new)
    assert copied == records("export", "-", "--prefix", "an", "--database-url", source.database_url)
    assert {line.get("user_id") for line in copied} == {"ana", None}
    assert "deletion" not in {line["type"] for line in copied}


def test_export_overwrites_nothing_and_names_an_unknown_user(source, tmp_path):
    at = ["--database-url", source.database_url]
    (kept := tmp_path / "kept").write_text("an earlier backup")
    assert "File exists" in refusal("export", kept, *at)
    assert kept.read_text() == "an earlier backup"
    assert "No such file" in refusal("export", tmp_path / "missing" / "file", *at)
    assert 'no user "anna"' in refusal("export", tmp_path / "file", "--user", "anna", *at)
    assert not (tmp_path / "file").exists()


@pytest.mark.parametrize(
    "text",
    [
        VERSION_1,
        "\ufeff" + VERSION_1.replace("\n", " \r\n\r\n"),
        VERSION_1.replace("\\u00fc", "ü").rstrip(),
        VERSION_1 + VERSION_1,
        VERSION_1.replace('"version": 1', '"version": "1"'),
        VERSION_1.replace(str(MAY), str(MAY // 1000)),
        VERSION_1.replace(str(MAY), '"2023-05-08T13:56:00Z"'),
        "".join(line * (1 + ('"add"' in line)) for line in VERSION_1.splitlines(keepends=True)),
    ],
    ids=["as written", "from Windows", "from jq", "joined", "quoted version", "seconds", "ISO time", "lines repeated"],
)
def test_version_1_is_read_and_written(text, into, tmp_path):
    (file := tmp_path / "file").write_bytes(text.encode())
    output("import", file, *into)
    assert without_deletions(output("export", "-", *into)) == without_deletions(VERSION_1)
    assert records("users", "--json", *into)[0]["written_at"] == "2024-01-02T03:04:05.000006Z"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('{"type": "end"}', "", "without its end line"),
        ('{"type": "end"}', VERSION_1, "Line 5: a new export begins"),
        ('cycle."}], "notes": []}', "cy", "Line 3: this is not one whole JSON object"),
        ('"cy"', "7", 'Line 3: "user_id"'),
        ('"timestamp": null', '"timestamp": "secret"', 'Line 3: "messages.0.timestamp"'),
        ('"01bb"', '"xyz"', 'Line 3: "digest"'),
        ("06.000000Z", "06", 'Line 3: "received_at"'),
        ("I cycle.", "secret\\u0000", 'Line 3: "messages.0.content.0.text"'),
        ('"I cycle."', '[{"type": "image_url", "image_url": {"url": "data:,AAAA"}}]', "Line 3: an image cannot be"),
        ('"notes": []', '"notes": [], "\\u001b": "secret"', "Line 3"),
        ('"sources": [0]', '"sources": [1]', "Line 2: a note's sources"),
        ('"type": "deletion"', '"type": "secret"', 'Line 4: its "type"'),
    ],
)
def test_a_flaw_is_named_with_its_line_and_a_second_run_completes_the_import(old, new, cause, into, tmp_path):
    (file := tmp_path / "file").write_text(VERSION_1.replace(old, new))
    reason = refusal("import", file, *into)
    assert cause in reason
    assert reason.isprintable()
    assert "secret" not in reason
    file.write_text(VERSION_1)
    output("import", file, *into)
    assert without_deletions(output("export", "-", *into)) == without_deletions(VERSION_1)


def test_seconds_are_not_converted_in_silence_and_early_1970_survives_an_export(into, tmp_path):
    (file := tmp_path / "file").write_text(VERSION_1.replace('null, "content', '"1970-01-20", "content'))
    assert not attempt("import", file, *into).stderr
    file.write_text(exported := output("export", "-", *into))
    output("purge", "--all", *into)
    output("import", file, *into)
    assert "1970-01-20T00:00:00" in exported
    assert without_deletions(output("export", "-", *into)) == without_deletions(exported)

    file.write_text(VERSION_1.replace(str(MAY), str(MAY // 1000)))
    assert (
        "Line 2: here and below, a timestamp from 1e9 to 4e9 is read as seconds"
        in attempt("import", file, *into).stderr
    )


def test_a_user_who_is_cut_off_is_not_imported_in_part(into, tmp_path):
    header, bo, cy, *_ = VERSION_1.splitlines(keepends=True)
    (file := tmp_path / "file").write_text(header + bo + "".join(cy.replace("r1", f"r{n}") for n in range(20)))
    assert "1 user came in whole" in refusal("import", file, *into)
    assert [user["user_id"] for user in records("users", "--json", *into)] == ["bo"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b'{"user_id": "ana"}\n', "not the header"),
        (VERSION_1.replace('"version": 1', '"version": 2').encode(), "a later Minutebook"),
        (VERSION_1.replace('"version": 1', '"version": "one"').encode(), "must be a whole number"),
        (gzip.compress(VERSION_1.encode()), "decompress"),
        (VERSION_1.encode("utf-16"), "UTF-8"),
    ],
    ids=["missing", "empty", "no export", "later version", "no version", "gzip", "UTF-16"],
)
def test_the_wrong_file_makes_no_database(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    assert cause in refusal("import", tmp_path / "file", "--data-dir", tmp_path / "data", "--profile", "lexical")
    assert not (tmp_path / "data").exists()


def test_reading_a_user_back_is_linear_before_postgres_has_statistics(start_server, user):
    server = start_server()
    server.sql("ALTER TABLE messages SET (autovacuum_enabled = false)")
    server.add(user, [f"A line of some length, whose number is {number}." for number in range(1500)])
    touched = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'messages'"
    with closing(Database(server.database_url, 1)) as database, database.transaction(snapshot=True) as connection:
        (write,) = writes_of(connection, user)
        assert len(write.messages) == 1500
        assert connection.exec_driver_sql(touched).scalar() < 10 * 1500
