"""Imports run one way, so that a newcomer can read each package from the top down."""

import ast
import re
from graphlib import TopologicalSorter

import pytest

from tests.servers import ROOT

INDEXING, SERVER = "indexing/minutebook_indexing", "server/minutebook_server"
BENCH, CLIENT, HOOKS = "bench/minutebook_bench", "client/minutebook_client", "client/hooks/minutebook_hooks"
LAYERS = {
    INDEXING: (
        "reference __init__ in_memory method profile add search models protocols "
        "meaning data text code timing turn errors telemetry"
    ),
    SERVER: (
        "__init__ __main__ cli commands process web service freeze config wire store background metrics errors terminal"
    ),
    BENCH: (
        "__init__ speed ocr tune answers recall load check saved replay plan matching subjects baseline suites "
        "flags target intervals words errors"
    ),
    CLIENT: "mcp_command mcp_server harnesses capture testing __init__ clients calls protocol results messages errors",
}


def imports(folder):
    """Each module's name, with the module and the name of each thing that it imports from its own package."""
    package = ROOT / folder
    for path in package.rglob("*.py"):
        nodes = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom)]
        found = [(node.module, it.name) for node in nodes for it in node.names if node.module.startswith(package.name)]
        yield ".".join(path.relative_to(package.parent).with_suffix("").parts), found


@pytest.mark.parametrize("folder", LAYERS)
def test_a_folder_imports_only_those_below_it(folder):
    layers = LAYERS[folder].split()
    for module, found in imports(folder):
        below = [[*source.split("."), name if name in layers else "__init__"][1] for source, name in found]
        assert all(layers.index(name) >= layers.index(module.split(".")[1]) for name in below), module


@pytest.mark.parametrize("folder", [*LAYERS, HOOKS])
def test_a_group_that_repeats_possessively_is_atomic(folder):
    """Before Python 3.11.5, and so on Debian 12, `(?:a|b)*+` keeps the part of a failed last round that it had read."""
    for path in (ROOT / folder).rglob("*.py"):
        for line in path.read_text("utf-8").splitlines():
            assert len(re.findall(r"\)[*+]\+", line)) <= line.count("(?>"), f"{path.name}: {line}"


@pytest.mark.parametrize("folder", [*LAYERS, HOOKS])
def test_no_modules_import_each_other_in_a_circle(folder):
    graph = {
        module: {it for source, name in found for it in (source, f"{source}.{name}")}
        for module, found in imports(folder)
    }
    assert set(graph) <= set(TopologicalSorter(graph).static_order())


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        (INDEXING, ""),
        (SERVER, "indexing common"),
        (BENCH, "server indexing common"),
        ("client/minutebook_common", ""),
        (CLIENT, "common hooks"),
        (HOOKS, "common"),
    ],
)
def test_a_package_imports_only_those_below_it(folder, allowed):
    texts = (path.read_text("utf-8") for path in (ROOT / folder).rglob("*.py"))
    imported = {name for text in texts for name in re.findall(r"^ *(?:from|import) minutebook_(\w+)", text, re.M)}
    assert imported - {folder.rpartition("_")[2]} <= set(allowed.split())
