"""Whether pgvector's arithmetic can run on this machine's processor."""

import platform
from pathlib import Path

from sqlalchemy import URL

_NEEDED_ON_ARM = {"sve", "asimdfhm"}
"""The embedded pgvector's Arm build uses these in every distance, unguarded. Neoverse N1 (Graviton2, Ampere Altra) has
neither, and Postgres would die of an illegal instruction. Storing and sending vectors uses neither."""
_CPU_INFO = Path("/proc/cpuinfo")
_THIS_MACHINE = (None, "localhost", "127.0.0.1", "::1")


def pgvector_computes(url: URL) -> bool:
    """Any Postgres on this machine may be an embedded one, reached by its URL or through a pooler."""
    if (platform.system(), platform.machine()) != ("Linux", "aarch64") or url.host not in _THIS_MACHINE:
        return True
    return set(_CPU_INFO.read_text().split()) >= _NEEDED_ON_ARM
