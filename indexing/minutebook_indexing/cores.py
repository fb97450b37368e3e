"""How many threads of computing this process can keep busy."""

from functools import cache


@cache
def cores() -> int:
    """Unlike `os.cpu_count`, this heeds a container's quota as well as the process's affinity."""
    from loky import cpu_count

    return int(cpu_count())
