"""What a message needs from outside itself is kept through the store: its zone, and the piece that it goes on from."""

from datetime import datetime

import pytest

from minutebook_client import Client, Message
from tests.commands import output, records
from tests.servers import message

EVENING = datetime.fromisoformat("2025-03-12T21:30-07:00")
MILLISECONDS = int(EVENING.timestamp() * 1000)
SHOWN = "[Wed 12 March 2025, 21:30 -07:00]\nuser: It is tomorrow (13 March 2025)."
ROWS = "name,town,trade\n" + "".join(f"Person{n},Leeds,baker\n" for n in range(1500))
PIECES = [f"document: {ROWS[start : start + 7990]}" for start in range(0, len(ROWS), 7990)]


@pytest.mark.parametrize(
    ("timestamp", "of_message", "of_add"),
    [
        ("2025-03-12T21:30:00-07:00", None, None),
        ("2025-03-12T21:30:00-07:00", None, "Asia/Tokyo"),
        (MILLISECONDS, None, " america/los angeles "),
        (MILLISECONDS, "-0700", "Asia/Tokyo"),
        ("2025-03-13T04:30:00Z", None, "-07:00"),
        ("2025-03-12 21:30", None, "America/Los_Angeles"),
    ],
)
def test_a_time_keeps_its_offset_or_takes_its_requests_zone(server, user, timestamp, of_message, of_add):
    server.add(user, [message("It is tomorrow.", timestamp=timestamp) | {"time_zone": of_message}], time_zone=of_add)
    (item,) = server.search(user, "tomorrow")
    assert (item["content"], item["created_at"]) == (SHOWN, "2025-03-13T04:30:00Z")


def test_an_unknown_zone_is_named_and_loses_nothing(server, user):
    added = server.add(user, [message("Hello.", timestamp=MILLISECONDS)], time_zone="Mars/Olympus")
    assert "time_zone is unknown" in added["warnings"][0]
    assert "04:30]" in server.search(user, "hello")[0]["content"]


@pytest.mark.parametrize(("timestamp", "zone"), [(EVENING, "Asia/Tokyo"), (MILLISECONDS, "America/Los_Angeles")])
def test_the_client_passes_a_zone(server, user, timestamp, zone):
    with Client(server.url) as client:
        client.add(user, Message("It is tomorrow.", timestamp=timestamp), time_zone=zone)
        assert client.search(user, "tomorrow")[0].text == SHOWN


def test_both_outlast_an_export_and_a_reindex_and_old_data_takes_the_profiles_zone(
    start_server, new_database, tmp_path
):
    server = start_server()
    server.add("ana", [message("It is tomorrow.", timestamp=EVENING.isoformat())], session_id="zoned")
    server.add("bo", [message("It is tomorrow.", timestamp=MILLISECONDS)])
    for piece in PIECES:
        server.add("ana", [piece], session_id="table")
        server.add("ana", ["In between."], session_id="other")
    found = [server.search("ana", query, top_k=1, max_tokens=200) for query in ("tomorrow", "Person1499")]
    assert found[0][0]["content"] == SHOWN
    assert "document: name,town,trade\n…\n" in found[1][0]["content"]

    output("export", tmp_path / "file", "--database-url", server.database_url)
    output("import", tmp_path / "file", "--database-url", url := new_database(), "--profile=lexical")
    assert records("export", "-", "--database-url", url)[1]["messages"][0]["utc_offset"] == -420
    edited = (
        (tmp_path / "file").read_text().replace(str(MILLISECONDS), '"2025-03-13T06:30+02:00"').replace('"bo"', '"cy"')
    )
    (tmp_path / "edited").write_text(edited)
    output("import", tmp_path / "edited", "--database-url", url, "--profile=lexical")
    said = records("export", "-", "--user=cy", "--database-url", url)[1]["messages"][0]
    assert (said["timestamp"], said["utc_offset"]) == (MILLISECONDS, 120)
    copy = start_server("--database-url", url, "--set=time_zone=America/Los_Angeles")
    assert [copy.search("ana", query, top_k=1, max_tokens=200) for query in ("tomorrow", "Person1499")] == found
    assert copy.search("bo", "tomorrow")[0]["content"] == SHOWN
