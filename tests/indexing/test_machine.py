"""What the library does to its process, each in a process of its own."""

import os
import subprocess
import sys

import pytest

from tests.servers import ROOT


def python(script, *before, **variables):
    env = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name} | variables
    return subprocess.check_output([*before, sys.executable, "-c", script], env=env, text=True, cwd=ROOT).strip()


def test_telemetry_is_off_before_any_library_that_has_it_is_imported():
    script = """
import os, sys, minutebook_indexing
print({"onnxruntime", "huggingface_hub"} & set(sys.modules), os.environ["ORT_DISABLE_TELEMETRY"])
from huggingface_hub import constants
print(constants.HF_HUB_DISABLE_TELEMETRY)
"""
    assert python(script).split() == ["set()", "1", "True"]


def test_threads_follow_a_containers_quota(tmp_path):
    (tmp_path / "cpu.max").write_text("100000 100000\n")
    container = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /sys/fs/cgroup && exec "$@"', tmp_path]
    if sys.platform != "linux" or subprocess.run([*container, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    script = "from minutebook_indexing.models.embedders.onnx import OnnxEmbedder as E; print(E()._pool._max_workers)"
    assert python(script, *container) == "1"


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of memory")
def test_large_images_together_take_little_more_memory_than_one():
    script = """
import io, re, PIL.Image
from concurrent.futures import ThreadPoolExecutor
from minutebook_indexing.data.images import fingerprint, inspect
PIL.Image.new("RGB", (3000, 3000), "white").save(file := io.BytesIO(), "WEBP", lossless=True, method=0)

def peak(count):
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda _: fingerprint(inspect(file.getvalue(), 10**8)), range(count)))
    return re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]

print(peak(1), peak(6))
"""
    one, six = map(int, python(script).split())
    assert six < 1.25 * one


@pytest.mark.parametrize("working", ["python3.13", None])
def test_make_picks_a_python_that_works_or_says_which_it_needs(tmp_path, working):
    for name in ("python3", "python3.11", "python3.12", "python3.13", "python3.14"):
        (tmp_path / name).write_text(f"#!/bin/sh\nexit {int(name != working)}\n")
        (tmp_path / name).chmod(0o755)
    for name in ("pyproject.toml", "constraints.txt"):
        (tmp_path / name).touch()
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(["make", "-f", ROOT / "Makefile", "install"], cwd=tmp_path, env=env, capture_output=True)
    assert (b"python3.13 -m venv" in done.stdout) == bool(working)
    assert (b"Python 3.11 to 3.14 is needed" in done.stderr) == (not working)
