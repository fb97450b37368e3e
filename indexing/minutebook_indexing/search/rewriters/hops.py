"""Hops: follows the names in the first results to the facts that they lead to."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np

from minutebook_indexing.data.arrays import Numbers, Scores
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import Memory, Postings
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Lead
from minutebook_indexing.meaning.facts import Fact, facts_in
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.bm25 import idf
from minutebook_indexing.search.matching import matches
from minutebook_indexing.search.rewriters.names import Name, names_in, proper_names, subject_of, values_in, words_of
from minutebook_indexing.search.scales import DISTRUSTED, best_distinct
from minutebook_indexing.text.terms import terms

SOURCES = 4
"""So many passages are followed in each round."""
LEADS = 4
"""Each leads to at most so many."""
READ = 16
"""So many of the passages that share its names are read."""
ANSWERED = 0.9
"""A passage that has this share of what is rare in the question leaves nothing open."""
COMMON = 100
"""A name in more passages than this leads nowhere in particular."""
ANCHOR = 5
"""A name of the question that is in no more passages than this starts a chain, however low they rank."""
FACT_TOKENS = 50
REACH = 7
"""A chain ends where its score has fallen this far below the best."""
STEP = 0.3
"""What a sure step costs. An unsure one also costs the logarithm of its chance, so a chain's items stay close."""

# A step's chance is a softmax over these, less the logarithm of how many passages have the name.
OPEN_TERMS = 5
"""For having all of the question that the chain so far lacks."""
OPEN_MEANING = 10
"""For the cosine with what the question's vector has beyond the source's."""
SUBJECT = 2
"""For being about the name, and up to as much again for being about nothing else."""
ASKED_SENTENCE = 2
"""For a name whose sentence has all of the question."""
TIE = 0.3
"""For each point of its own score, in choosing which to read."""
OUTDATED = 3
"""Less for a fact that was told again with another value, so that the chain goes through the latest first."""
NOWHERE = 3
"""For there being no next step."""

# The question describes a thing by its tie to another, and does not name it.
_CHAINED = re.compile(
    r"\w,? (?:who|whom|whose|which|that|where)\b|\b(?:the|an?|my|our) (?:[\w/-]+ ){1,3}(?:of|behind|[a-z]+(?:ed|ing))\b"
    r"|的.{1,8}(?:的|所在)"
)
_GREETING = re.compile(r"(?:Hey|Hi|Hello|Dear|Bye|Thanks|Wow|Oh|Yeah|Yes|Congrats|Sorry|Like) ")
_OWNER = re.compile(r"(\w+)['’]s \w")
# A chain ends in one fact. Advice, a list, a summary or a yes is no such thing.
_ASKS_A_FACT = re.compile(
    r"\b(?:who|whom|whose|what|which|where|when|name the|tell me|how (?:many|much|long|old|far))\b|[谁哪几]|什么|多少",
    re.I,
)
_ASKS_MORE = re.compile(
    r"^(?:what are|why|how (?:do|did|can|ha[sv]|will|should|would))|\b(?:summar|suggest|recommend|in order|should i"
    r"|would|have i|conversations)",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Step:
    passage: int
    name: Name
    worth: float
    adds: bool
    """Whether it has a term of the question that the chain lacks."""


class Hops(Unit):
    """Follows names in the best passages to others that complete the answer.

    Where the best passages leave a question open, it raises those that share their names and have what they lack.
    """

    def follow(self, query: Query, scores: Scores, memory: Memory, trail: Sequence[Sequence[Lead]]) -> Iterator[Lead]:
        if not _ASKS_A_FACT.search(query.question) or not (found := matches(query, memory)[0]):
            return
        walk = _Walk(query, found, scores, memory)
        if trail:
            reached = {lead.passage: lead.score for lead in sorted(trail[-1], key=lambda lead: lead.score)}
            shown = [number for number in reached if scores[number] > -np.inf]
            sources = {number: reached[number] for number in sorted(shown, key=lambda it: -reached[it])[:SOURCES]}
        elif sources := walk.starts():
            anchors = list(walk.anchors(list(sources)))
            sources |= {lead.passage: lead.score for lead in anchors}
            yield from anchors
        yield from walk.leads(sources, trail)


class _Walk:
    def __init__(self, query: Query, found: Mapping[str, Postings], scores: Scores, memory: Memory) -> None:
        self._query, self._found, self._scores, self._memory = query, found, scores, memory
        self._best, self._is_chained = float(scores.max()), _is_chained(query.question, memory.columns)
        asked, count = sorted(term for term in query.question_terms if " " not in term), len(scores)
        # A word that the memory lacks is open too, though it may only be another word for one that it has.
        rarity = idf(np.array([len(found[term].passages) if term in found else count // 20 for term in asked]), count)
        self._weights: dict[str, float] = dict(zip(asked, (rarity / rarity.sum()).tolist(), strict=True))

    def starts(self) -> dict[int, float]:
        columns = self._memory.columns
        top = best_distinct(self._scores, columns, 2 * SOURCES).tolist()
        if not top or sum(self._open(top[:1]).values()) <= 1 - ANSWERED or columns.in_trajectory[top[0]]:
            return {}
        scores = {number: float(self._scores[number]) for number in top}
        for older, latest in self._outdated(dict.fromkeys(top, self._query.question_terms)).items():
            scores[latest] = max(scores[latest], scores[older])
            scores[older] -= OUTDATED
        return {number: scores[number] for number in sorted(top, key=lambda it: -scores[it])[:SOURCES]}

    def _outdated(self, about: Mapping[int, Set[str]]) -> dict[int, int]:
        """Of these passages, each whose fact about those terms is told again with another value, and where last."""
        numbers = sorted(about, key=self._memory.columns.order.__getitem__)
        facts: dict[int, Fact] = {}
        for number, passage in zip(numbers, self._memory.passages(numbers), strict=True):
            is_article = bool(passage.context) or "\n\n" in passage.text
            if len(each := [it for it in passage.remember(facts_in) if it.is_listed or not is_article]) > 1:
                each = sorted(each, key=lambda it: -len(about[number] & words_of(it.wording)))
            facts |= {number: each[0]} if each else {}
        latest = {fact.wording: number for number, fact in facts.items()}
        return {it: last for it, fact in facts.items() if facts[last := latest[fact.wording]].value != fact.value}

    def anchors(self, top: list[int]) -> Iterator[Lead]:
        """For each rare name of the question that the best passages lack, the best passage that has it."""
        for name in proper_names(self._query.question) if self._is_chained else ():
            holders = self._holders(words_of(name), self._found)
            holders = holders[self._scores[holders] > DISTRUSTED]
            if 0 < len(holders) <= ANCHOR and set(top).isdisjoint(holders.tolist()):
                number = int(holders[self._scores[holders].argmax()])
                yield Lead(number, number, float(self._scores[top[min(1, len(top) - 1)]]) - STEP, name)

    def leads(self, sources: Mapping[int, float], trail: Sequence[Sequence[Lead]]) -> Iterator[Lead]:
        memory, columns = self._memory, self._memory.columns
        numbers = [it for it, score in sources.items() if score > self._best - REACH and not columns.is_tool[it]]
        chains, names = {}, {}
        for number, passage in zip(numbers, memory.passages(numbers), strict=True):
            chains[number], used = _chain(number, trail)
            # Without a tie in the question, only a value that it asks about is followed: "Where does my boss live?"
            is_free = self._is_chained and not columns.by_assistant[number] and "```" not in passage.text
            each = passage.remember(names_in if is_free else values_in)
            each = each if is_free or trail else [it for it in each if self._asked(it)]
            new = (it for it in each if not it.terms <= self._query.question_terms and not it.terms <= used)
            names[number] = [it for it in new if not _GREETING.match(it.text)]
        postings = memory.postings({term for each in names.values() for name in each for term in name.terms})
        steps = {number: self._steps(chains[number], each, postings) for number, each in names.items() if each}
        self._weigh(steps)
        for source, own in steps.items():
            total = np.logaddexp.reduce([NOWHERE, *(step.worth for step in own)])
            for step in sorted(own, key=lambda it: -it.worth)[:LEADS]:
                if (score := float(sources[source] - STEP + step.worth - total)) > self._best - REACH:
                    yield Lead(source, step.passage, score, step.name.text)

    def _steps(self, chain: list[int], names: list[Name], postings: Mapping[str, Postings]) -> list[_Step]:
        """The likeliest, by what is known without reading them."""
        columns, lacking = self._memory.columns, self._open(chain)
        gains = np.zeros(len(columns), np.float32)
        for term in sorted(lacking.keys() & self._found.keys()):
            gains[self._found[term].passages] += OPEN_TERMS * lacking[term] / max(sum(lacking.values()), 0.2)
        gains[chain] = gains[self._scores <= DISTRUSTED] = -np.inf
        # The rest of one article has its names too. In a list of facts, each line stands alone.
        if columns.tokens[chain[0]] > FACT_TOKENS:
            gains[columns.passages_of(columns.message[chain[0]])] = -np.inf
        steps: dict[int, _Step] = {}
        for name in names:
            holders = self._holders(name.terms, postings)
            if 0 < len(holders := holders[gains[holders] > -np.inf]) <= COMMON:
                base = ASKED_SENTENCE * self._asked(name) - math.log(len(holders))
                for number, gain in zip(holders.tolist(), gains[holders].tolist(), strict=True):
                    if number not in steps or steps[number].worth < base + gain:
                        steps[number] = _Step(number, name, base + gain, gain > 0)
        return sorted(steps.values(), key=lambda it: -(it.worth + TIE * self._scores[it.passage]))[:READ]

    def _weigh(self, steps: Mapping[int, list[_Step]]) -> None:
        """Adds what takes the passages' text and vectors."""
        if not (numbers := sorted({step.passage for each in steps.values() for step in each})):
            return
        read = zip(numbers, self._memory.passages(numbers), strict=True)
        subjects = {number: passage.remember(subject_of) for number, passage in read}
        vector, numbers = self._query.vector, [*numbers, *steps]
        has_vectors = vector is not None and len(self._memory.vector_sum)
        vectors = dict(zip(numbers, self._memory.vectors(np.array(numbers)), strict=True)) if has_vectors else {}
        for source, each in steps.items():
            beyond = vector - (vector @ vectors[source]) * vectors[source] if vectors and vector is not None else None
            for step in each:
                if step.name.terms <= (subject := subjects[step.passage]):
                    step.worth += SUBJECT * (1 + len(step.name.terms) / len(subject))
                elif not (step.adds or self._is_chained):  # it only mentions the name too
                    step.worth = -math.inf
                step.worth += 1 if beyond is None else OPEN_MEANING * float(beyond @ vectors[step.passage])
            by_passage = {step.passage: step for step in each}
            for older, latest in self._outdated({step.passage: step.name.terms for step in each}).items():
                by_passage[latest].worth = max(by_passage[latest].worth, by_passage[older].worth)
                by_passage[older].worth -= OUTDATED

    def _open(self, chain: list[int]) -> dict[str, float]:
        """The question's terms that none of these passages has, with their weights."""
        found = self._found
        return {
            term: weight
            for term, weight in self._weights.items()
            if term not in found or not (found[term].passages[:, None] == chain).any()
        }

    def _asked(self, name: Name) -> float:
        return sum(self._weights.get(term, 0) for term in sorted(set(terms(name.sentence))))

    @staticmethod
    def _holders(words: frozenset[str], postings: Mapping[str, Postings]) -> Numbers:
        if not words or not words <= postings.keys():
            return np.zeros(0, np.intp)
        each = sorted((postings[term].passages for term in sorted(words)), key=len)
        return np.array(sorted(set(each[0].tolist()).intersection(*(it.tolist() for it in each[1:]))), np.intp)


def _is_chained(question: str, columns: Columns) -> bool:
    if _ASKS_MORE.search(question):
        return False
    # A speaker's own things are told by that speaker.
    owners = (owner for owner in _OWNER.findall(question) if owner.lower() not in ("what", "who", "where", "it"))
    return bool(_CHAINED.search(question)) or any(columns.spoken_by(set(terms(it))) is None for it in owners)


def _chain(number: int, trail: Sequence[Sequence[Lead]]) -> tuple[list[int], set[str]]:
    """A passage and those that led to it, and the terms of the names on the way."""
    chain, used = [number], set[str]()
    for leads in reversed(trail):
        if own := [lead for lead in leads if lead.passage == chain[-1]]:
            lead = max(own, key=lambda it: it.score)
            chain.append(lead.source)
            used |= words_of(lead.by)
    return chain, used
