"""What `/metrics` reports. With several workers, it is their sum."""

import os
from contextlib import suppress
from pathlib import Path

import psutil
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

import minutebook_indexing.models.provider  # noqa: F401  (the count of model tokens)
from minutebook_indexing.timing import SECONDS

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"

REQUESTS = Counter("minutebook_requests", "Requests answered.", ["route", "status"])
LATENCY = Histogram(
    "minutebook_request_seconds", "From a request's first byte to its answer.", ["route"], buckets=SECONDS
)
QUEUED = Gauge("minutebook_queue_requests", "Requests waiting or at work.", ["queue"], multiprocess_mode="livesum")
QUEUED_BYTES = Gauge("minutebook_queue_bytes", "The size of their bodies.", ["queue"], multiprocess_mode="livesum")
HEALTHY = Gauge("minutebook_healthy", "1 while /health is 200.", multiprocess_mode="livemin")


def exposition() -> bytes:
    if SHARED_FOLDER not in os.environ:
        return generate_latest(REGISTRY)
    _forget_dead_workers()
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def _forget_dead_workers() -> None:
    """Their counts still add up, but a gauge would stay at its last value for ever."""
    for path in Path(os.environ[SHARED_FOLDER]).glob("gauge_live*.db"):
        if not psutil.pid_exists(pid := int(path.stem.rpartition("_")[2])):
            with suppress(FileNotFoundError):  # another worker was quicker
                multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
