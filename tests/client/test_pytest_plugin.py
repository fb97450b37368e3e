"""The plugin as its user meets it: in a pytest run of their own."""

import os
import subprocess
import sys

import httpx
import pytest

from minutebook_client import MinutebookError, testing

TESTS = """
import pathlib, pytest

@pytest.mark.parametrize("turn", [1, 2])
def test_a_clean_user(minutebook, turn):
    assert minutebook.search("kiln") == []
    minutebook.add("The kiln is hot.")
    assert [item.text for item in minutebook.search("kiln")] == ["The kiln is hot."]
    pathlib.Path("used").write_text(f"{minutebook.url} {minutebook.user_id}")
"""


@pytest.fixture
def run_pytest(tmp_path):
    def run(tests, **settings):
        (tmp_path / "test_theirs.py").write_text(tests)
        # This repository's other plugins take seconds to load.
        environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | settings
        command = [sys.executable, "-m", "pytest", "-p", "minutebook"]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    return run


def test_it_starts_a_server_that_ignores_the_real_ones_settings_and_stops_it(run_pytest, tmp_path):
    assert "2 passed" in run_pytest(TESTS, MINUTEBOOK_DATABASE_URL="not this one", MINUTEBOOK_WORKERS="many")
    url, _ = (tmp_path / "used").read_text().split()
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"{url}/health")


def test_it_uses_the_server_at_the_url_and_deletes_its_users(run_pytest, tmp_path, minutebook):
    assert "2 passed" in run_pytest(TESTS, MINUTEBOOK_URL=minutebook.url, MINUTEBOOK_API_KEY=minutebook.api_key)
    url, user_id = (tmp_path / "used").read_text().split()
    assert url == minutebook.url
    assert minutebook.client.search(user_id, "kiln") == []


def test_it_can_fail_a_test_whose_fault_was_never_played(run_pytest, tmp_path, minutebook):
    tests = "def test_unplayed(minutebook): minutebook.fail(503)\n"
    tests += "def test_played(minutebook): minutebook.delay(0); minutebook.search('kiln')"
    server = {"MINUTEBOOK_URL": minutebook.url, "MINUTEBOOK_API_KEY": minutebook.api_key}
    assert "2 passed" in run_pytest(tests, **server)
    (tmp_path / "pytest.ini").write_text("[pytest]\nminutebook_strict_faults = true")
    output = run_pytest(tests, **server)
    assert "1 failed, 1 passed" in output and "never played" in output and "503" in output


def test_unused_it_imports_nothing(run_pytest):
    test = "import sys\ndef test(): assert {'minutebook_pytest', 'httpx'} & set(sys.modules) == {'minutebook_pytest'}"
    assert "1 passed" in run_pytest(test)


def test_it_says_how_to_install_a_missing_command(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(testing.sysconfig, "get_path", lambda name: str(tmp_path))
    with pytest.raises(MinutebookError, match="pipx install"), testing.throwaway_server():
        pass


def test_a_server_that_does_not_start_is_quoted():
    with pytest.raises(MinutebookError, match=r"(?s)did not start.*nonesuch"), testing.throwaway_server("nonesuch"):
        pass


def test_another_server_serves_but_cannot_play_faults(plain):
    with testing.Sandbox(testing.Server(plain.url, "")) as sandbox:
        sandbox.add("Hello.")
        with pytest.raises(MinutebookError, match="--profile testing"):
            sandbox.fail(503)
