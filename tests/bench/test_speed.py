"""The comparison of two servers, at a size that proves only that it runs. Speed is not for a test to judge."""

from minutebook_bench.speed import command, overhead
from tests.bench.recording import history, run_command, write_jsonl


def test_it_names_the_machine_and_sets_each_measure_beside_another_server(server, tmp_path, monkeypatch, capsys):
    small = {"ROUNDS": 1, "SIZES": (20,), "STREAMED_SIZE": 40, "CLIENTS": 2, "BUSY_SECONDS": 0.2}
    for name, value in (small | {"BURST_WRITERS": 1, "BURST_SEARCHERS": 2}).items():
        monkeypatch.setattr(overhead, name, value)
    data = write_jsonl(tmp_path / "mine.jsonl", history())
    run_command(command, "--data", data, "--tasks", data, "--against", server.url)
    machine, header, _, *rows = capsys.readouterr().out.splitlines()
    assert ("VNNI" in machine, header.endswith("this / other")) == (True, True)
    assert [row.split()[0] for row in rows] == ["Add,", *["Search"] * 3, "Searches/s,", "Search", "slowest", "erasing"]
