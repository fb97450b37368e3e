"""Change: a fact that was later altered or withdrawn brings the later statement with it."""

from collections.abc import Mapping

import numpy as np

from minutebook_indexing import (
    MARGIN,
    Columns,
    Cue,
    Memory,
    Numbers,
    Passage,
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
    """Raises a speaker's later change to something that matches.

    A speaker's later passage that uses a hit's rare words and speaks of a change. At 1, it follows the hit.
    """

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns
        revising = (columns.has(Cue.REVISES) & ~columns.in_trajectory).nonzero()[0]
        hits = best_distinct(fused, columns, HITS).tolist()
        later = {hit: numbers for hit in hits if len(numbers := _later(hit, revising, columns))}
        if not later:
            return None
        facts = [_fact_in(passage, query) for passage in memory.passages(list(later))]
        postings = memory.postings(set().union(*facts))
        gains = np.zeros_like(fused)
        for hit, fact in zip(later, facts, strict=True):
            if not (found := {term: postings[term].passages for term in sorted(fact) if term in postings}):
                continue
            holders = np.array(list(map(len, found.values())))
            rarity = idf(holders, len(columns)) ** 2
            rarity /= rarity.sum()
            shared = np.bincount(np.concatenate(list(found.values())), np.repeat(rarity, holders), len(columns))
            if not len(likely := later[hit][shared[later[hit]] >= SHARED]):
                continue
            likely = np.sort(likely[np.argsort(-shared[likely], kind="stable")[:READ]])
            weights = dict(zip(found, rarity.tolist(), strict=True))
            revisions = likely[np.array([_revises(it, weights) for it in memory.passages(likely.tolist())], bool)]
            if len(revisions):  # A fact may change twice: take the closest in wording, and the last.
                chosen = revisions[[shared[revisions].argmax(), -1]]
                gains[chosen] = np.maximum(gains[chosen], fused[hit] - MARGIN - fused[chosen])
        return gains


def _later(number: int, others: Numbers, columns: Columns) -> Numbers:
    """Those that its speaker said after it: by the clock, or by arrival where that cannot tell."""
    others = others[columns.speaker[others] == columns.speaker[number]]
    days, day = columns.day[others], columns.day[number]
    later: Numbers = others[(days > day) | ((columns.message[others] > columns.message[number]) & ~(days < day))]
    return later


def _fact_in(passage: Passage, query: Query) -> set[str]:
    """The terms of the sentences that the question touches, or else of them all."""
    each = [lines.splitlines() for lines in passage.remember(_terms_by_sentence)]
    return set().union(*([found for found in each if not query.question_terms.isdisjoint(found)] or each))


def _terms_by_sentence(passage: Passage) -> list[str]:
    """A line for each term: as a list, those of Chinese would take twenty times the memory."""
    return ["\n".join(terms(sentence)) for sentence in sentences(split_label(passage.text)[1])]


def _revises(passage: Passage, weights: Mapping[str, float]) -> bool:
    """Whether the change and the shared words are in one sentence."""
    each = map(str.splitlines, passage.remember(_changes))
    return any(sum([weight for term, weight in weights.items() if term in found]) >= SHARED for found in each)


def _changes(passage: Passage) -> list[str]:
    """The terms of each sentence that speaks of a change."""
    said, changes = sentences(split_label(passage.text)[1]), []
    for index, sentence in enumerate(said):
        if has_cue(sentence, Cue.REVISES):
            is_terse = len(found := terms(sentence)) <= TERSE_TERMS
            changes.append("\n".join(terms(" ".join(said[max(index - 1, 0) : index + 2])) if is_terse else found))
    return changes
