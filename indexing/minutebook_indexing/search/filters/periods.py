"""What was true then, by the period that a fact states: "from 2013 to 2018", "start": "2013-07"."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Kind
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Withheld
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.bm25 import idf
from minutebook_indexing.search.filters.parts import taken_out
from minutebook_indexing.search.filters.tense import asks_for_history
from minutebook_indexing.search.matching import matches
from minutebook_indexing.search.scales import best
from minutebook_indexing.search.when import asked_days
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.dates.named import named_dates
from minutebook_indexing.text.terms import terms

DEPTH = 100
FACT_CHARS = 300
"""A longer sentence tells more than one fact."""
TITLE_CHARS = 80
SAME_SUBJECT = 0.5
"""A fact is of the same subject if it has this share of what the fact for the date has of the question."""

Days = tuple[float, float]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = (
    rf"(?<![\w.,$€£#](?<![\u4e00-\u9fff,]))(?:\d{{4}} ?年(?:\d\d?月(?:\d\d?[日号])?)?"
    rf"|\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-(?:0\d|1[0-2])"
    rf"|(?:(?:\d\d?(?:st|nd|rd|th)? )?{_MONTH},? (?:\d\d?(?:st|nd|rd|th)?,? )?)?(?:1\d|20)\d\d)(?!\d)"
)
_STILL = r"present|now|today|date|current|ongoing|null|\"\"|今|现在"
_PERIOD = re.compile(
    rf"(?P<first>{_DATE})(?:(?: (?:to|until|till|through|thru) (?:the )?| ?[-–—~至到] ?)(?:(?P<last>{_DATE})|{_STILL})"
    r"|[–—-](?P<short>\d\d)\b(?![-/]))"
    rf"|between (?P<first2>{_DATE}) and (?P<last2>{_DATE})"
    rf"|(?:from|start|since|begin)\w{{0,20}}\"? ?[:=] ?\"?(?P<first3>{_DATE})[^,;\n]{{0,30}}[,;]?\s*"
    rf"\"?\w{{0,20}}(?:to|end|until|finish)\w{{0,20}}\"? ?[:=] ?(?:\"?(?P<last3>{_DATE})|\"?(?:{_STILL}))"
    rf"|(?:\bsince |自从?)(?P<first4>{_DATE})|\b(?:until|till) (?P<last4>{_DATE})",
    re.IGNORECASE,
)
_ASKED = re.compile(
    rf"\b(?:(?P<before>before|until|prior to)|(?P<after>after|since)|in|on|at|during|as of|around|by"
    rf"|year) (?P<day>{_DATE})"
    rf"|(?P<han>\d{{4}} ?年(?:\d\d?月(?:\d\d?[日号])?)?)(?:(?P<before2>[之以]?前)|(?P<after2>[之以]?后))?",
    re.IGNORECASE,
)
_RECORD = re.compile(r"\{[^{}]*\}")


class _Fact(NamedTuple):
    number: int
    span: tuple[int, int]
    holds: bool
    shared: frozenset[str]
    """The terms that it has of the question."""


class Periods(Unit):
    """For a question about a date, withholds its subject's facts whose stated period misses it, if another's has it."""

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> Iterator[Withheld]:
        columns = memory.columns
        if not (asked := _asked(query, memory)) or asks_for_history(query.question):
            return
        dated = np.flatnonzero(columns.has(Cue.PERIOD) & (columns.kind == Kind.PROSE))
        numbers = dated[best(scores[dated], DEPTH)].tolist()
        passages = dict(zip(numbers, memory.passages(numbers), strict=True))
        undated = set(terms(_ASKED.sub(" ", _PERIOD.sub(" ", query.question))))
        found = {term: len(it.passages) for term, it in matches(query, memory)[0].items() if term in undated}
        rarity: dict[str, float] = dict(
            zip(found, idf(np.array(list(found.values())), len(columns)).tolist(), strict=True)
        )

        facts = []
        for number, passage in passages.items():
            title = passage.text.partition("\n")[0]
            is_title = "\n\n" in passage.text or title.endswith((":", "："))
            around = terms(" ".join([*passage.context, title[:TITLE_CHARS] * is_title]))
            for start, end in [it.span() for it in _RECORD.finditer(passage.text)] or sentence_spans(passage.text):
                said = passage.text[start:end]
                if len(said) <= FACT_CHARS and said.count("|") < 2 and (periods := list(_periods(said))):
                    holds = any(first <= until and last >= since for first, last in periods for since, until in asked)
                    facts.append(
                        _Fact(number, (start, end), holds, frozenset(rarity).intersection([*terms(said), *around]))
                    )

        def weight(shared: frozenset[str]) -> float:
            return sum(map(rarity.__getitem__, sorted(shared)))

        answer = max((it for it in facts if it.holds), key=lambda it: weight(it.shared), default=None)
        most = max((weight(it.shared) for it in facts), default=0)
        # If only another subject has a fact for the date, the nearest periods are the best evidence that there is.
        if answer is None or not answer.shared or weight(answer.shared) <= SAME_SUBJECT * most:
            return
        missed = defaultdict(list)
        for fact in facts:
            if not fact.holds and weight(fact.shared & answer.shared) >= SAME_SUBJECT * weight(answer.shared):
                missed[fact.number].append(fact.span)
        for number, spans in missed.items():
            yield from taken_out(
                number, passages[number], spans, "its period misses the date asked about", [answer.number]
            )


def _asked(query: Query, memory: Memory) -> list[Days]:
    if periods := list(_periods(query.question)):
        return periods
    found: list[Days] = []
    for match in _ASKED.finditer(query.question):
        if days := _days(match["day"] or match["han"]):
            first, last = days
            is_before, is_after = match["before"] or match["before2"], match["after"] or match["after2"]
            found.append((-math.inf if is_before else first, math.inf if is_after else last))
    # Any other year is part of a name: "the Act of 1869".
    return found if found or re.search(r"\d{4}", query.question) else list(asked_days(query, memory.columns))


def _periods(text: str) -> Iterator[Days]:
    for match in _PERIOD.finditer(text):
        said = {name.rstrip("234"): value for name, value in match.groupdict().items() if value}
        if "short" in said:  # 2009–13
            said["last"] = said["first"][-4:-2] + said["short"]
        first = _days(said["first"]) if "first" in said else (-math.inf, 0)
        last = _days(said["last"]) if "last" in said else (0, math.inf)
        if first and last and first[0] <= last[1]:
            yield first[0], last[1]


def _days(date: str) -> Days | None:
    period = next((it.in_year(0) for it in named_dates(f"in {date}")), None)
    return period.days if period else None
