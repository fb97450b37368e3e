"""Change: a fact that was later altered or withdrawn brings the later statement with it."""

from collections.abc import Mapping

import numpy as np

from minutebook_indexing import (
    MARGIN,
    Columns,
    Cue,
    Mask,
    Memory,
    Query,
    Scores,
    Unit,
    best_distinct,
    has_cue,
    idf,
    sentences,
    split_label,
    terms,
)

HITS = 3
"""How many of the best passages are followed up."""
SHARED = 0.15
"""A revision repeats at least this share of what is rare in the original: "sold the Corolla" after "a red Corolla"."""
READ = 8
"""How many likely revisions of a hit are read."""
TERSE_TERMS = 3
"""A sentence with no more terms than this ("I sold it.") is read with those beside it."""


class Revisions(Unit):
    """A speaker's later passage that uses a hit's rare words and speaks of a change. At 1, it follows the hit."""

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns
        revises = columns.has(Cue.REVISES) & ~columns.in_trajectory
        hits = best_distinct(fused, columns, HITS).tolist()
        later = {hit: mask for hit in hits if (mask := revises & _later(hit, columns)).any()}
        if not later:
            return None
        facts = [_fact_in(passage.text, query) for passage in memory.passages(list(later))]
        postings = memory.postings(set().union(*facts))
        gains = np.zeros_like(fused)
        for hit, fact in zip(later, facts, strict=True):
            if not (found := {term: postings[term].passages for term in sorted(fact) if term in postings}):
                continue
            holders = np.array(list(map(len, found.values())))
            rarity = idf(holders, len(columns)) ** 2
            rarity /= rarity.sum()
            shared = np.bincount(np.concatenate(list(found.values())), np.repeat(rarity, holders), len(columns))
            likely = np.flatnonzero(later[hit] & (shared >= SHARED))
            likely = np.sort(likely[np.argsort(-shared[likely], kind="stable")[:READ]])
            weights = dict(zip(found, rarity.tolist(), strict=True))
            revisions = likely[np.array([_revises(it.text, weights) for it in memory.passages(likely.tolist())], bool)]
            if len(revisions):  # A fact may change twice: take the closest in wording, and the last.
                chosen = revisions[[shared[revisions].argmax(), -1]]
                gains[chosen] = np.maximum(gains[chosen], fused[hit] - MARGIN - fused[chosen])
        return gains


def _later(number: int, columns: Columns) -> Mask:
    """What its speaker said after it: by the clock, or by arrival where that cannot tell."""
    day, arrived_later = columns.day[number], columns.message > columns.message[number]
    later: Mask = (columns.day > day) | (arrived_later & ~(columns.day < day))
    later &= columns.speaker == columns.speaker[number]
    return later


def _fact_in(text: str, query: Query) -> set[str]:
    """The terms of the sentences that the question touches, or else of them all."""
    each = [set(terms(sentence)) for sentence in sentences(split_label(text)[1])]
    return set().union(*([found for found in each if found & query.question_terms] or each))


def _revises(text: str, weights: Mapping[str, float]) -> bool:
    """Whether the change and the shared words are in one sentence."""
    said = sentences(split_label(text)[1])
    for index, sentence in enumerate(said):
        if has_cue(sentence, Cue.REVISES):
            if len(found := terms(sentence)) <= TERSE_TERMS:
                found = terms(" ".join(said[max(index - 1, 0) : index + 2]))
            if sum(weight for term, weight in weights.items() if term in found) >= SHARED:
                return True
    return False
