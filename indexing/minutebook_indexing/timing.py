"""The time that each stage of a request takes, for `/metrics`."""

from contextlib import AbstractContextManager
from functools import cache

from prometheus_client import Histogram

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 100, 300)
_STAGES = Histogram("minutebook_stage_seconds", "Time in each stage of the work.", ["stage"], buckets=SECONDS)


@cache
def stage_seconds(name: str) -> Histogram:
    return _STAGES.labels(name)


def stage(name: str) -> AbstractContextManager[object]:
    return stage_seconds(name).time()
