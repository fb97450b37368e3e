"""The figures of a load run, as JSON and as a table."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from minutebook_bench.load.audit import Audit
from minutebook_bench.load.clients import Outcome
from minutebook_bench.load.drive import Played
from minutebook_common.contract import Json
from minutebook_server.terminal import table

_ROUTES = ("add", "search")
_PERCENTILES = {"p50_ms": 50, "p95_ms": 95, "p99_ms": 99, "max_ms": 100}
_HEADER = ("", "requests", "success", "per s", "P50 ms", "P95 ms", "P99 ms", "max ms", "429", "5xx", "network")
_NAMED_MISSING = 5


def summarise(played: Played, audit: Audit) -> Json:
    report: Json = {"seconds": round(played.seconds, 2), "users": len(played.users)}
    for route in _ROUTES:
        own = [outcome for outcome in played.outcomes if outcome.route == route]
        kinds = sorted({outcome.kind for outcome in own})
        report[route] = _figures(own, played) | {
            "kinds": {kind: _figures([each for each in own if each.kind == kind], played) for kind in kinds},
            "failures": dict(Counter(outcome.failure for outcome in own if outcome.failure).most_common()),
        }
    clean = not any(outcome.failure for outcome in played.outcomes)
    return report | {
        "findable": asdict(audit) | {"seconds": round(audit.seconds, 2)},
        "generator_cores": round(played.cpu_seconds / played.seconds, 3),
        "passed": clean and audit.found == audit.acknowledged > 0,
        "health": {
            "requests": len(played.health),
            "failed": sum(not succeeded for succeeded, _ in played.health),
            "max_ms": round(1000 * max((seconds for _, seconds in played.health), default=0), 1),
        },
    }


def _figures(outcomes: Sequence[Outcome], played: Played) -> Json:
    succeeded = [outcome for outcome in outcomes if not outcome.failure]
    in_time = sum(outcome.started + outcome.seconds <= played.started + played.seconds for outcome in succeeded)
    seconds = sorted(outcome.seconds for outcome in succeeded)
    statuses = [status for outcome in outcomes for status in outcome.statuses]
    return {
        "requests": len(outcomes),
        "succeeded": len(succeeded),
        "success_rate": len(succeeded) / len(outcomes) if outcomes else None,
        "per_second": round(in_time / played.seconds, 2),
        **{name: _percentile_ms(seconds, percent) for name, percent in _PERCENTILES.items()},
        "retried": sum(len(outcome.statuses) > 1 for outcome in outcomes),
        "status_429": statuses.count(429),
        "status_5xx": sum(status is not None and status >= 500 for status in statuses),
        "network_errors": statuses.count(None),
    }


def _percentile_ms(ascending: Sequence[float], percent: int) -> float | None:
    """By nearest rank, so each figure is the time of a real request."""
    return round(1000 * ascending[math.ceil(len(ascending) * percent / 100) - 1], 1) if ascending else None


def as_text(report: Json) -> str:
    rows, failures = [], []
    for route in _ROUTES:
        rows.append(_row(route.title(), report[route]))
        rows += [_row(f"- {kind}", figures) for kind, figures in report[route]["kinds"].items()]
        failures += [f"Failed {route.title()} ({count}): {why}" for why, count in report[route]["failures"].items()]
    return "\n".join(
        [
            table(_HEADER, rows),
            "",
            *failures,
            *_findable(report["findable"]),
            "Health: {failed} of {requests} checks failed, and the slowest took {max_ms:.0f} ms.".format(
                **report["health"]
            ),
            f"{report['seconds']:.0f} s, {report['users']} users. Times include retries and their waits."
            f" The generator used {report['generator_cores']:.2f} of a core.",
            "PASS" if report["passed"] else "FAIL",
        ]
    )


def _row(name: str, figures: Json) -> list[object]:
    requests = figures["requests"]
    # Rounded down: one failure in 50,000 must not read as 100%.
    success = f"{figures['succeeded'] * 10_000 // requests / 100:.2f}%" if requests else "-"
    times = ["-" if figures[column] is None else f"{figures[column]:.0f}" for column in _PERCENTILES]
    errors = [figures[column] for column in ("status_429", "status_5xx", "network_errors")]
    return [name, requests, success, f"{figures['per_second']:.1f}", *times, *errors]


def _findable(audit: Json) -> list[str]:
    lines = [f"Found {audit['found']} of {audit['acknowledged']} acknowledged Adds in {audit['seconds']:.0f} s."]
    if missing := audit["missing"]:
        more = ", ..." if len(missing) > _NAMED_MISSING else ""
        lines.append(f"Missing ({len(missing)}): {', '.join(missing[:_NAMED_MISSING])}{more}")
    if audit["unchecked"]:
        lines.append(f"Not checked ({audit['unchecked']}): their Searches failed, or --wait ran out.")
    return lines
