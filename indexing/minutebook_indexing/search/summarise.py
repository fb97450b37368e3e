"""Puts summaries before the verbatim evidence, within the same `top_k` and budget."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from minutebook_indexing.data.messages import Evidence, Summary
from minutebook_indexing.data.results import Found
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.protocols import Summariser, Warn
from minutebook_indexing.text.quoting import quoted

SUMMARY_ITEMS = 8
SUMMARY_SHARE = 4
"""Summaries take at most one part in this many of the budget."""
SUMMARY_TOKENS = 2000


class Kept(Protocol):
    """One user's summaries, which were paid for."""

    def find(self, key: str) -> list[Summary] | None: ...

    def keep(self, key: str, made: Sequence[Summary]) -> list[Summary]:
        """Returns what is now kept, which another search may have made first."""


def summarise(found: Found, unit: Summariser, kept: Kept | None, top_k: int, budget: int, warn: Warn) -> Found:
    """Only the evidence that is sure to stay is summarised, so every cited id is among the results."""
    items, tokens = min(SUMMARY_ITEMS, top_k // 2), min(SUMMARY_TOKENS, budget // SUMMARY_SHARE)
    sources = {item.id: item for item in _within(found.evidence, top_k - items, budget - tokens)}
    if not items or not sources:
        return found
    try:
        summaries = _summaries_of(list(sources.values()), unit, kept)
    except ModelUnavailable as error:
        warn(f"there are no summaries, only the verbatim evidence: {error}")
        return found
    best, written = found.evidence[0], {}
    for summary in summaries:
        if cited := [source for source in summary.sources if source in sources]:
            text = f"[Summary by {unit.card.name} of items {', '.join(cited)}] {quoted(summary.text)}"
            name = f"summary-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
            written[name] = Evidence(name, (text,), best.score, sources[cited[0]].session_id, None, best.signals)
    evidence = [*_within(list(written.values()), items, tokens), *found.evidence]
    return replace(found, evidence=_within(evidence, top_k, budget))


def _summaries_of(items: Sequence[Evidence], unit: Summariser, kept: Kept | None) -> list[Summary]:
    if kept is None:
        return unit.summarise(items)
    key = json.dumps([repr(unit.card) + unit.card.options, [(item.id, item.text) for item in items]])
    known = kept.find(key)
    return kept.keep(key, unit.summarise(items)) if known is None else known


def _within(evidence: Sequence[Evidence], count: int, budget: int) -> list[Evidence]:
    kept = []
    for item in evidence[:count]:
        if (budget := budget - item.tokens) < 0:
            break
        kept.append(item)
    return kept
