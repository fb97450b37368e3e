"""Puts summaries before the verbatim evidence, within the same `top_k` and budget."""

import hashlib
from collections.abc import Callable, Sequence

from minutebook_indexing.data.messages import Evidence, Summary
from minutebook_indexing.text.quoting import quoted

SUMMARY_ITEMS = 8
SUMMARY_SHARE = 4
"""Summaries take at most one part in this many of the budget."""
SUMMARY_TOKENS = 2000


def condensed(
    evidence: Sequence[Evidence],
    summarise: Callable[[Sequence[Evidence]], list[Summary]],
    model: str,
    top_k: int,
    budget: int,
) -> list[Evidence]:
    """Only the evidence that is sure to stay is summarised, so every cited id is among the results."""
    items, tokens = min(SUMMARY_ITEMS, top_k // 2), min(SUMMARY_TOKENS, budget // SUMMARY_SHARE)
    sources = {item.id: item for item in _within(evidence, top_k - items, budget - tokens)}
    if not items or not sources:
        return list(evidence)
    summaries = []
    for summary in summarise(list(sources.values())):
        if cited := [source for source in summary.sources if source in sources]:
            text = f"[Summary by {model} of items {', '.join(cited)}] {quoted(summary.text)}"
            name = f"summary-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
            best = evidence[0]
            summaries.append(Evidence(name, (text,), best.score, sources[cited[0]].session_id, None, best.signals))
    distinct = list({summary.id: summary for summary in summaries}.values())
    return _within([*_within(distinct, items, tokens), *evidence], top_k, budget)


def _within(evidence: Sequence[Evidence], count: int, budget: int) -> list[Evidence]:
    kept = []
    for item in evidence[:count]:
        if (budget := budget - item.tokens) < 0:
            break
        kept.append(item)
    return kept
