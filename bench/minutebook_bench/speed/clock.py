"""Timing, and the machine that it is done on."""

import os
import platform
import re
import time
from collections.abc import Callable
from pathlib import Path

_CPU_INFO = Path("/proc/cpuinfo")


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ms(seconds: float) -> str:
    return f"{1000 * seconds:.1f} ms"


def machine() -> str:
    """VNNI makes the int8 embedder several times as fast, and so changes every ratio to it."""
    facts = _CPU_INFO.read_text() if _CPU_INFO.exists() else ""
    model = re.search(r"model name\s*: (.*)", facts)
    vnni = "with" if re.search(r"avx(?:512)?_vnni", facts) else "without"
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {vnni} VNNI"
