"""The comparison of two servers, at a size that proves only that it runs. Speed is not for a test to judge."""

from minutebook_bench.speed import command, overhead
from tests.bench.recording import history, run_command, write_jsonl


def test_it_names_the_machine_and_sets_each_measure_beside_another_server(server, tmp_path, monkeypatch, capsys):
    for name, value in {"ROUNDS": 1, "SIZES": (20,), "STREAMED_SIZE": 40, "CLIENTS": 2, "BUSY_SECONDS": 0.2}.items():
        monkeypatch.setattr(overhead, name, value)
    run_command(command, "--data", write_jsonl(tmp_path / "mine.jsonl", history()), "--against", server.url)
    machine, header, _, *rows = capsys.readouterr().out.splitlines()
    assert ("VNNI" in machine, header.endswith("this / other")) == (True, True)
    assert [row.split()[0] for row in rows] == ["Add,", "Search", "Search", "Searches/s,"]
