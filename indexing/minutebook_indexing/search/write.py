"""Has the writer write, and holds it to what the search asked for."""

import math
from dataclasses import replace

from minutebook_indexing.data.memory import seen_by
from minutebook_indexing.data.messages import Evidence
from minutebook_indexing.data.results import Found
from minutebook_indexing.protocols import Writer
from minutebook_indexing.search.withhold import Shown


def write(shown: Shown, writer: Writer, top_k: int, budget: int, explain: bool) -> Found:
    items: list[Evidence] = []
    for item in writer.write(shown.ranking, shown.query, seen_by("evidence", shown.memory), top_k, budget):
        # A writer that sorts the scores by itself comes to the withheld passages, which are blank.
        if math.isfinite(item.score) and any(item.parts) and (cost := item.tokens) <= budget:
            budget -= cost
            # NumPy's numbers, which a writer has to hand, are not JSON.
            if type(item.score) is not float or not (item.time is None or type(item.time) is int):
                item = replace(item, score=float(item.score), time=None if item.time is None else int(item.time))
            items.append(item)
            if len(items) == top_k:
                break
    if not explain:
        return Found(items, list(shown.asked))
    return Found(_explained(items, shown), list(shown.asked), shown.screen.omissions())


def _explained(items: list[Evidence], shown: Shown) -> list[Evidence]:
    """With each item's score by unit, the stored text of its passages, and why they are together."""
    numbers = [number for item in items for number in item.numbers]
    passages = dict(zip(numbers, shown.memory.passages(numbers), strict=True))
    together = shown.ranking.together

    def explain(item: Evidence) -> Evidence:
        shares = {name: float(share[item.numbers[0]]) for name, share in shown.ranking.shares.items()}
        texts = {passages[number].id: passages[number].indexed_text for number in item.numbers}
        joined = (it for it in item.numbers if len(set(item.numbers).intersection(together.get(it, ()))) > 1)
        return replace(item, signals=shares, passages=texts, together=tuple({shown.reasons[it]: 0 for it in joined}))

    return [explain(item) if item.numbers else item for item in items]
