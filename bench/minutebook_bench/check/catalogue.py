"""Which checks each track runs, and in which order."""

from collections.abc import Iterator, Sequence

from minutebook_bench.check import access, images, inputs, results, review, writes
from minutebook_bench.check.findings import Check, Finding
from minutebook_bench.check.probe import Probe

# If one of these fails, all that follow would fail for the same reason.
_GATES = (access.add, access.search, writes.read_after_write)
_EXPLAIN_A_GATE = (review.add_reply, review.search_reply, review.retry_after)

_FIRST = [
    access.health,
    access.health_privacy,
    *_GATES,
    access.authentication,
    writes.whole_add,
    writes.sessions,
    writes.interleaving,
    writes.idempotency,
    writes.idempotency_race,
    writes.isolation,
    writes.opaque_ids,
    writes.padded_ids,
    results.top_k,
    results.empty_results,
    results.stable_ids,
    results.stable_order,
    results.best_first,
    inputs.missing_timestamps,
    results.event_time,
    inputs.options,
    inputs.punctuation,
    inputs.chinese,
    inputs.chinese_search,
    inputs.long_messages,
    inputs.long_query,
    inputs.control_characters,
    inputs.lenient_validation,
]
# The burst comes late, so that a rate limit which it trips delays no other check.
_LOAD = [access.health_under_load, access.burst]
_REVIEW = [
    review.add_reply,
    review.search_reply,
    review.created_at,
    review.score_order,
    review.unique_ids,
    review.retry_after,
    review.server_errors,
    review.slow_requests,
]
_OWN = {
    "textual": [],
    "coding": [inputs.trajectory, inputs.large_trajectory, results.large_top_k],
    "multimodal": [images.part_arrays, images.image_formats, images.large_images, images.returned_images],
}
TRACKS = {track: [*_FIRST, *own, *_LOAD, *_REVIEW] for track, own in _OWN.items()}


def run_checks(probe: Probe, checks: Sequence[Check]) -> Iterator[Finding]:
    """Findings as they are made. After a gate fails, only the checks that may say why are run."""
    blocked = False
    for check in checks:
        if blocked and check not in _EXPLAIN_A_GATE:
            continue
        start = len(probe.exchanges)
        finding = check.run(probe)
        if check.required:
            probe.binding += probe.exchanges[start:]
        blocked |= check in _GATES and finding.status == "fail"
        yield finding
