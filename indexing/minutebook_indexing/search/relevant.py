"""For a Search that asks so, keeps only what bears on the query, which may be nothing.

Ranks are relative, and some passage always leads. So this step judges on absolute scales: the cosine from what all the
user's passages share, and the share of the query's words that a passage has.
"""

import numpy as np

from minutebook_indexing.data.arrays import NO_PASSAGE, Mask, Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Query
from minutebook_indexing.search.bm25 import idf
from minutebook_indexing.search.filters.nearness import scale_of
from minutebook_indexing.search.matching import matches
from minutebook_indexing.search.scales import best, distances_from
from minutebook_indexing.search.signals.rules import governs
from minutebook_indexing.search.withhold import Shown
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.questions import Asks
from minutebook_indexing.text.slices import PASSAGE_TOKENS
from minutebook_indexing.text.terms import is_unspaced

NEAR, WORDS = 0.31, 0.2
"""A passage bears on a query if its cosine, plus WORDS times its share of the words, comes to NEAR."""
NEAR_IN_WORK = 0.4
"""Any two reports of a bug are alike."""
ENOUGH = 0.2
"""The share that suffices where the embedder cannot read one of the two."""
LEAST_WORDS = 3
"""A share is of at least so many rare words, since one word in common is mostly chance."""
LEGIBLE = 0.8
EXAMPLES = 6
"""What all passages share is taken from so many imagined ones too, or one passage alone would be all of it."""
RULES = 20
"""A standing rule is kept if it is among so many of the best passages."""


def keep_relevant(shown: Shown) -> Shown:
    query, ranking, memory = shown.query, shown.ranking, shown.memory
    columns = memory.columns
    found, total = _words(query, memory)
    share, cosines = found / max(total, LEAST_WORDS), _cosines(query, memory)
    bar = np.where(columns.in_trajectory, NEAR_IN_WORK, NEAR)
    bears = np.where(np.isnan(cosines), share >= ENOUGH, cosines + WORDS * share >= bar)
    bears &= ~columns.in_trajectory | columns.tells_task  # Among all that tools print, something is always near.
    bears |= (found >= 0.9 * total) & (total > 1)
    if query.intent.asks is Asks.SESSION and "history" in ranking.shares:
        bears |= ranking.shares["history"] > 0
    kept = _with_context(bears & ~ranking.withheld, shown)
    top = best(ranking.scores, RULES)
    ruling = top[columns.has(Cue.RULE)[top] & columns.traits["by_user"][top]].tolist()
    kept[[number for number, it in zip(ruling, memory.passages(ruling), strict=True) if governs(it, query)]] = True
    return shown._replace(ranking=ranking.only(kept))


def _with_context(bears: Mask, shown: Shown) -> Mask:
    """A passage brings the rest of a short message, its task, its facts' other versions, and its question or reply."""
    columns, kept = shown.memory.columns, bears.copy()
    is_short = np.bincount(columns.message, columns.tokens)[columns.message] <= PASSAGE_TOKENS
    kept |= is_short & np.isin(columns.message, columns.message[bears])
    kept[columns.task[bears & columns.in_trajectory]] = True
    kept[[other for number, others in shown.ranking.together.items() if bears[number] for other in others]] = True
    replies = np.flatnonzero(columns.answers & (columns.previous != NO_PASSAGE))
    replies = replies[bears[replies] | bears[columns.previous[replies]]]
    kept[replies] = kept[columns.previous[replies]] = True
    return kept


def _words(query: Query, memory: Memory) -> tuple[Scores, float]:
    """How many of the question's words each passage has, and how many there are. A common one counts for less."""
    count = len(memory.columns)
    found, total = np.zeros(count, np.float32), 0.0
    matched = matches(query, memory)[0] if query.question else {}
    for term in sorted(term for term in query.question_terms if " " not in term):
        rarity, most = idf(np.array([len(matched[term].passages) if term in matched else 1, 1]), count).tolist()
        # Of characters and their pairs, a lone one says little. Only Korean has spaces, which no pair lies across.
        worth = (0.75 if len(term) > 1 else 0.11) if is_unspaced(term) else 1
        spread = (0.6 if "\uac00" <= term < "\ud7b0" else 0.38) if is_unspaced(term) else 1
        total += rarity / most * worth * spread
        if term in matched:
            found[matched[term].passages] += rarity / most * worth * matched[term].counts.clip(max=1)
    return found, total


def _cosines(query: Query, memory: Memory) -> Scores:
    """NaN where there is nothing to compare."""
    if query.vector is None or query.embed is None or query.legible < LEGIBLE or not memory.vector_count:
        return np.full(len(memory.columns), np.nan, np.float32)
    mean = (memory.vector_sum + EXAMPLES * scale_of(query.embed).mean) / np.float32(memory.vector_count + EXAMPLES)
    direction = (query.vector - mean) / np.linalg.norm(query.vector - mean)
    distances = memory.remember("from the usual", lambda: distances_from(mean, memory))
    return np.asarray((memory.similarities(direction) - direction @ mean) / distances, np.float32)
