"""Agents' work: sessions in which a task is followed by tool calls. On conversations these signals say nothing."""

import re

import numpy as np

from minutebook_indexing.data.arrays import Numbers, Scores
from minutebook_indexing.data.memory import Memory, Postings
from minutebook_indexing.data.query import Query
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.bm25 import bm25
from minutebook_indexing.search.matching import matches
from minutebook_indexing.search.scales import DISTRUSTED
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.terms import terms

K1, B = 1.2, 0.75
MAX_STEPS = 20

_STEPS = re.compile(r"\b(?:step|turn)s? #?(\d{1,6}(?:(?:, | ?[-–] ?|,? (?:and|to|through) )(?:step )?\d{1,6})*)", re.I)
_RANGE = re.compile(r"(\d+)(?:(?: ?[-–] ?| to | through )(?:step )?(\d+))?", re.IGNORECASE)


class Tasks(Unit):
    """For a query about work to do, raises the past tasks in which an agent changed files, the likeliest first.

    Three scores count alike: BM25 over a task's statement, edits and closing words, its meaning, and its best passage.
    """

    uses_vector = True

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns
        if not (query.intent.is_work and columns.has_trajectories and columns.edits.any()):
            return None
        heads, task = np.unique(columns.task, return_inverse=True)
        has_edits, hit = np.bincount(task, columns.edits) > 0, int(fused.argmax())
        is_core = columns.tells_task & has_edits[task]
        if not has_edits[task[hit]] or (not is_core[hit] and _is_quoted(hit, query, memory)):
            return None
        lengths = np.bincount(task, columns.length * is_core)[has_edits].astype(np.float32)
        scores = np.zeros(len(lengths), np.float32)
        for matched in matches(query, memory):
            counts = {
                term: np.bincount(task[at], each * is_core[at], len(heads))[has_edits]
                for term, (at, each) in matched.items()
            }
            postings = {term: Postings(it.nonzero()[0], it[it > 0].astype(np.float32)) for term, it in counts.items()}
            scores += _spread(bm25(postings, lengths, K1, B))
        scores += _spread(_best(fused, task)[has_edits])
        if query.vector is not None and memory.vector_count:
            nearness = np.where(columns.states_task | columns.closes, memory.similarities(query.vector), 0)
            scores += query.legible * _spread(_best(nearness, task)[has_edits])
        gains, chosen = np.zeros_like(fused), heads[has_edits]
        gains[chosen] = (fused[hit] + 1 + scores - scores.min() - fused[chosen]) * (fused[chosen] > DISTRUSTED)
        return gains


def _is_quoted(number: int, query: Query, memory: Memory) -> bool:
    """Whether the query is a detail, such as an error message, that this passage has."""
    return len(query.pieces) == 1 and query.question_terms <= set(terms(memory.passages([number])[0].indexed_text))


def _best(scores: Scores, task: Numbers) -> Scores:
    best = np.full(task.max() + 1, -np.inf, np.float32)
    np.maximum.at(best, task, scores)
    return best


def _spread(scores: Scores) -> Scores:
    return (scores - np.float32(scores.mean())) / np.float32(scores.std() or 1)


class Steps(Unit):
    """Raises a step that the question names by number, such as "step 14".

    It gives 1 to the start of the step, and less to the rest of it.
    """

    def score(self, query: Query, memory: Memory) -> Scores | None:
        ranges = (span for named in _STEPS.findall(query.question) for span in _RANGE.findall(named))
        numbers = [n for first, last in ranges for n in range(int(first), int(last or first) + 1)[:MAX_STEPS]]
        if not numbers:
            return None
        columns = memory.columns
        scores, opens_step = np.zeros(len(columns), np.float32), columns.has(Cue.STEP)
        for found in memory.postings(f"{word} {n}" for n in numbers[:MAX_STEPS] for word in ("step", "turn")).values():
            here, share = found.passages[opens_step[found.passages]], 1.0
            while len(here) and share > 1 / MAX_STEPS:
                scores[here] = scores[here].clip(share)
                here, share = here[here + 1 < len(columns)] + 1, share / 2
                here = here[columns.traits["continues"][here]]
        return scores
