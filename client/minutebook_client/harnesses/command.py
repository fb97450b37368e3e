"""Run a benchmark harness with an Add/Search server as its memory. Start it in the harness's checkout.

  minutebook-arm omb run --dataset locomo --split locomo10 --memory minutebook
  minutebook-arm ama-bench --method minutebook --subset openend --llm-server api --llm-config FILE
  minutebook-arm arena --agent minutebook --task locomo --model MODEL
  minutebook-arm agent-memory-bench [--hooks]        (writes adapters/minutebook/)

Settings: MINUTEBOOK_URL, MINUTEBOOK_API_KEY, MINUTEBOOK_NAMESPACE, MINUTEBOOK_TOP_K, MINUTEBOOK_MAX_TOKENS.
"""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import runpy
import sys
from importlib.metadata import version
from pathlib import Path

from minutebook_client import MinutebookError
from minutebook_client.harnesses import provenance
from minutebook_client.harnesses.run import begun, current_run

_ADAPTER = '''"""Minutebook's arm. Its code is in the minutebook-client package: see versions.lock."""

from pathlib import Path

from minutebook_client.harnesses import agent_memory_bench


class MinutebookAdapter(agent_memory_bench.MinutebookAdapter):
    config_path = Path(__file__).with_name("config.frozen.json")
'''


def main() -> None:
    harnesses = {"omb": _omb, "ama-bench": _ama_bench, "arena": _arena, "agent-memory-bench": _write_submission}
    parser = argparse.ArgumentParser(
        prog="minutebook-arm", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("harness", choices=harnesses)
    harness = parser.parse_args(sys.argv[1:2]).harness
    provenance.typed[:] = ["minutebook-arm", *sys.argv[1:]]
    del sys.argv[1]  # the rest is the harness's own command line
    sys.path.insert(0, str(Path.cwd()))
    try:
        harnesses[harness]()
    except BaseException as error:
        for run in begun:  # a harness's own command line turns a failure, or Ctrl-C, into an exit code
            run.failed |= not isinstance(error, SystemExit) or bool(error.code)
        if isinstance(error, MinutebookError):
            sys.exit(f"minutebook-arm: {error}")
        raise


def _omb() -> None:
    if importlib.util.find_spec("memory_bench") is None:
        raise MinutebookError("The Agent Memory Benchmark (memory_bench) is not installed in this environment.")
    _register("omb")
    importlib.import_module("memory_bench.cli").app()


def _ama_bench() -> None:
    script = _in_checkout("src/run.py")
    _register("ama_bench")
    runpy.run_path(script, run_name="__main__")


def _arena() -> None:
    script = _in_checkout("evaluate_async.py")
    _register("arena")
    runpy.run_path(script, run_name="__main__")


def _register(arm: str) -> None:
    importlib.import_module(f"minutebook_client.harnesses.{arm}").register()
    # Now, not after the harness has spent minutes loading its data.
    if any(argument.endswith("minutebook") for argument in sys.argv[1:]):
        try:
            current_run()
        except ValueError as error:
            raise MinutebookError(error) from error


def _write_submission() -> None:
    parser = argparse.ArgumentParser(
        prog="minutebook-arm agent-memory-bench", description="Write adapters/minutebook/."
    )
    parser.add_argument("--hooks", action="store_true", help="also give each prompt its memories, as the plugin does")
    hooks = parser.parse_args().hooks
    _in_checkout("harness/adapters/base.py")
    if importlib.util.find_spec("mcp") is None:
        raise MinutebookError("This arm needs the MCP SDK. In a clone of Minutebook: pip install './client[mcp]'")
    folder = Path("adapters/minutebook")
    if folder.exists():
        raise MinutebookError(f"{folder} is already there, and may hold a review. Move it away first.")

    files = {path.name: path.read_bytes() for path in Path(__file__).with_name("submission").iterdir()}
    # The server is released with its client, under the same number.
    pins = {"minutebook": version("minutebook-client")}
    pins.update((name, version(name)) for name in ("minutebook-client", "mcp", "httpx", *["detect-secrets"] * hooks))
    if hooks:
        files["config.frozen.json"] = files["config.frozen.json"].replace(b'"hooks": false', b'"hooks": true')
    files["versions.lock"] = "".join(f"{name}=={number}\n" for name, number in pins.items()).encode()
    files["adapter.py"] = _ADAPTER.encode()
    files["__init__.py"] = b""
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    print(f"Wrote {folder}: {', '.join(sorted(files))}")


def _in_checkout(path: str) -> str:
    if not Path(path).is_file():
        raise MinutebookError(f"There is no {path} here. Run this in the top folder of the harness's checkout.")
    return str(Path(path).resolve())
