import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def example(minutebook, monkeypatch):
    """Runs a page's first Python example, and returns the names that it defines."""
    monkeypatch.setenv("MINUTEBOOK_URL", minutebook.url)
    monkeypatch.setenv("MINUTEBOOK_API_KEY", minutebook.api_key)

    def run(page):
        exec(re.search(r"(?s)```python\n(.*?)```", (DOCS / page).read_text())[1], names := {})
        return names

    return run


def test_the_clients_example(example, capsys):
    example("client.md")
    assert capsys.readouterr().out == "Ana: I adopted a greyhound yesterday.\n"


def test_the_testers_example(example, minutebook):
    example("testing.md")["test_a_lost_response_is_stored_once"](minutebook)
