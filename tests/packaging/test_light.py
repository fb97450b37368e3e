"""The light install is the whole package, less some libraries, and says which one a command lacks."""

import tomllib

import pytest

from tests.servers import ROOT, Server, minutebook

LEFT_OUT = ["huggingface-hub", "matplotlib", "mcp", "onnxruntime", "rapidocr", "scipy", "tokenizers"]


@pytest.fixture
def without(tmp_path):
    """Variables under which Python finds none of those."""
    hidden = [*(name.replace("-", "_") for name in LEFT_OUT), "cv2"]
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({hidden}))")
    return {"PYTHONPATH": str(tmp_path)}


def test_it_differs_from_the_whole_only_in_those_libraries():
    whole, light = (tomllib.loads((ROOT / folder / "pyproject.toml").read_text()) for folder in (".", "light"))
    project, tools = whole["project"], whole["tool"]["setuptools"]
    del project["readme"], project["optional-dependencies"]
    project["dependencies"] = [it for it in project["dependencies"] if not it.startswith(tuple(LEFT_OUT))]
    tools["package-dir"] = {name: f"../{folder}" for name, folder in tools["package-dir"].items()}
    assert light == {"build-system": whole["build-system"], "project": project, "tool": {"setuptools": tools}}


def test_it_serves_the_testing_profile(without, tmp_path):
    with Server(tmp_path, "--temporary", env=without, profile="testing", fork=False) as server:
        server.add("ana", ["# Kilns\n\n" + "The kiln is hot. " * 200])
        assert "kiln" in server.search("ana", "kilns")[0]["content"]
        assert "pip install mcp" in server.post("/mcp?user=ana", {}).text


@pytest.mark.parametrize(
    ("words", "mend"),
    [
        ("info --set enrichers.ocr.use=none", "pip install onnxruntime 'tokenizers<1'"),
        ("info --set embedder.use=none", "pip install rapidocr onnxruntime"),
        ("bench recall --baseline --plot recall.png", "pip install matplotlib"),
        ("bench ocr", "pip install matplotlib"),
        ("bench tune", "pip install scipy"),
    ],
)
def test_what_is_missing_is_named_with_the_command_that_adds_it(without, tmp_path, words, mend):
    done = minutebook(*words.split(), env=without, cwd=tmp_path)
    assert done.returncode
    assert (mend in done.stderr, len(done.stderr.splitlines())) == (True, 1)
