"""What the user asked to have forgotten, and its echoes. It stays stored."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

import numpy as np

from minutebook_indexing import (
    NO_PASSAGE,
    Columns,
    Cue,
    Kind,
    Memory,
    Passage,
    Query,
    Request,
    Scores,
    Unit,
    Withheld,
    number_terms,
    requests_to_forget,
    sentence_spans,
    statements,
    terms,
)
from minutebook_indexing.search.filters.parts import reply_to, taken_out
from minutebook_indexing.search.filters.topics import Topic, codes_in, names_in

REASON = "the user asked to forget it"
CODE_CHARS = 4
"""A shorter number means something else in another session, unless the topic is named beside it."""
PROMPT_CHARS = 30
"""So short a question only leads up to its answer: "My religion? I'm a Quaker."."""

_NEXT_OWNED = re.compile(r"(?:,? (?:and|but)|[,;]) (?=(?:my|our) (?:\S+ ){1,4}(?:is|are)\b)|，(?=我的.{1,8}[是叫])")
_GOES_ON = re.compile(r"(?:it|that|this|they|the (?:number|code|name|amount))\b|它|是|那|这", re.IGNORECASE)
_REGRET = re.compile(
    r"\b(?:oops|oh no|sorry|mean to|should(?:n['’]?t| not) have|mistake|accident\w*)\b|不该|不小心", re.I
)
_YOU = re.compile(r"\byour?\b|[你您]", re.IGNORECASE)
_verdicts: WeakKeyDictionary[Columns, list[Withheld]] = WeakKeyDictionary()
"""They do not depend on the query, and go with the columns, at the user's next Add or their deletion."""


class Forgotten(Unit):
    """Withholds what a user asked to forget, with its echoes, and shows the request in its place."""

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> list[Withheld]:
        columns = memory.columns
        if (verdicts := _verdicts.get(columns)) is None:
            asking = np.flatnonzero(columns.has(Cue.FORGETS))
            numbers = asking[~columns.by_assistant[asking]].tolist() if len(asking) else []
            verdicts = _verdicts[columns] = [
                verdict
                for number, passage in zip(numbers, memory.passages(numbers), strict=True)
                for request in requests_to_forget(passage)
                for verdict in _Forgetting(memory, number, passage, request).verdicts()
            ]
        return verdicts


def _by_owner(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """A sentence's parts that each tell of one thing: "My dog is Biscuit", "my number is 0770"."""
    joins = [it.span() for it in _NEXT_OWNED.finditer(text, start, end)]
    return list(zip([start, *(it[1] for it in joins)], [*(it[0] for it in joins), end], strict=True))


class _Forgetting:
    """One request: first the sentences that told it, then those that repeat their values."""

    def __init__(self, memory: Memory, number: int, passage: Passage, request: Request) -> None:
        self._memory, self._columns, self._number, self._request = memory, memory.columns, number, request
        self._topic = Topic.of(request.topic)
        self._passages = {number: passage}
        self._gone: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
        self._told_again = len(memory.columns)
        """The place in `order` from which the user has told it again."""

    def verdicts(self) -> Iterator[Withheld]:
        columns, request = self._columns, self._request
        instead = [] if request.tells else [self._number]
        if request.topic == "me":
            yield Withheld(np.flatnonzero(columns.order < columns.order[self._number]), REASON, instead=instead)
            return
        self._find_by_topic() if request.topic else self._find_last_said()
        if request.tells:
            self._gone[self._number].add((request.start, request.end))
        self._find_echoes()
        for number, spans in self._gone.items():
            yield from taken_out(number, self._passages[number], spans, REASON, instead)
            if columns.has_images and columns.beside_image[number]:
                beside = columns.passages_of(columns.message[number])
                yield Withheld(beside[columns.kind[beside] == Kind.IMAGE], REASON, instead=instead)

    def _find_by_topic(self) -> None:
        columns, topic = self._columns, self._topic
        postings = self._memory.postings(frozenset().union(*topic.words))
        counts = np.zeros(len(columns), int)
        for word in topic.words:
            counts[[number for term in word if term in postings for number in postings[term].passages.tolist()]] += 1
        for number, spans in self._sentences(np.flatnonzero(counts >= topic.needed).tolist()):
            if columns.by_assistant[number] or (topic.is_own and not self._is_theirs(number)):
                continue
            text, is_told, said = self._passages[number].text, False, ""
            for start, end in spans:
                was_asked, said = said.endswith(("?", "？")) and len(said) <= PROMPT_CHARS, text[start:end]
                is_told = topic.is_told_in(said) or (is_told and (was_asked or bool(_GOES_ON.match(said))))
                if not is_told or (topic.is_number and not re.search(r"\d", text[start:])):
                    continue
                if self._is_earlier(number, start):
                    self._gone[number].add((start, end))
                elif not said.endswith(("?", "？")) and not columns.has(Cue.FORGETS)[number]:
                    self._told_again = min(self._told_again, int(columns.order[number]))
        # "What is your door code?" "4410."
        for number in np.flatnonzero((counts >= topic.needed) & columns.has(Cue.ASKS)).tolist():
            reply = int(columns.next[number])
            if reply != NO_PASSAGE and columns.answers[reply] and self._is_theirs(reply) and self._is_earlier(reply, 0):
                self._take_whole([reply] * (reply != self._number))

    def _find_last_said(self) -> None:
        columns, own = self._columns, self._passages[self._number]
        spans = (span for span in sentence_spans(own.text) if not _REGRET.search(own.text, *span))
        if before := [span for span in spans if span[1] <= self._request.start]:
            if not any(other.start == before[-1][0] for other in requests_to_forget(own)):
                self._gone[self._number].add(before[-1])
            return
        same = (columns.session == columns.session[self._number]) & (columns.speaker == columns.speaker[self._number])
        if len(earlier := np.flatnonzero(same & (columns.message < columns.message[self._number]))):
            self._take_whole(columns.passages_of(columns.message[earlier[-1]]).tolist())

    def _find_echoes(self) -> None:
        columns, topic = self._columns, self._topic
        told = [self._passages[number].text[start:end] for number, spans in self._gone.items() for start, end in spans]
        codes = set().union(*map(codes_in, told))
        values = (
            it.value
            for number, spans in self._gone.items()
            for it in statements(self._passages[number])
            if any(start <= it.start < end for start, end in spans)
        )
        names = set().union(*map(names_in, told), *(terms(value) for value in values))
        names = {term for term in names if len(term) > 1} - codes
        words = {term for said in told for term in terms(said) if len(term) > 1}
        sessions = set(columns.session[list(self._gone)].tolist())
        replies = {reply for number in self._gone for reply in reply_to(number, columns)}
        postings = self._memory.postings(codes.union(names, *topic.words))
        numbers = replies.union(*(it.passages.tolist() for it in postings.values()))
        for number, spans in self._sentences(it for it in numbers if columns.order[it] < self._told_again):
            is_theirs = self._is_theirs(number) and columns.kind[number] == Kind.PROSE
            is_near = columns.session[number] in sessions
            for start, end in spans:
                said, is_earlier = self._passages[number].text[start:end], self._is_earlier(number, start)
                found = {*terms(said), *number_terms(said)}
                is_close = is_near or topic.count_in(said) > 0
                is_echo = any(is_close or len(code) >= CODE_CHARS for code in found & codes) and (
                    is_earlier or not is_theirs
                )
                if not is_echo and (columns.by_assistant[number] or columns.kind[number] == Kind.NOTE):
                    is_addressed = is_near or bool(_YOU.search(said)) or columns.kind[number] == Kind.NOTE
                    is_echo = (number in replies and is_earlier and not found.isdisjoint(words)) or (
                        is_addressed and (not found.isdisjoint(names) or (is_earlier and topic.is_told_in(said)))
                    )
                if is_echo:
                    self._gone[number].add((start, end))

    def _is_theirs(self, number: int) -> bool:
        return bool(self._columns.speaker[number] == self._columns.speaker[self._number])

    def _is_earlier(self, number: int, start: int) -> bool:
        order = self._columns.order
        return (int(order[number]), start) < (int(order[self._number]), self._request.start)

    def _take_whole(self, numbers: list[int]) -> None:
        for number, spans in self._sentences(numbers):
            self._gone[number].update(spans)

    def _sentences(self, numbers: Iterable[int]) -> list[tuple[int, list[tuple[int, int]]]]:
        """Without those that are requests themselves."""
        numbers = sorted(numbers)
        missing = [number for number in numbers if number not in self._passages]
        self._passages.update(zip(missing, self._memory.passages(missing), strict=True))
        asks, found = self._columns.has(Cue.FORGETS), []
        for number in numbers:
            passage = self._passages[number]
            is_request = asks[number] and not self._columns.by_assistant[number]
            requests = {it.start for it in requests_to_forget(passage)} if is_request else ()
            spans = (span for span in sentence_spans(passage.text) if span[0] not in requests)
            found.append((number, [part for span in spans for part in _by_owner(passage.text, *span)]))
        return found
