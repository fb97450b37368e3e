"""What a user asked to have forgotten, and its echoes. It stays stored."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from minutebook_indexing.data.arrays import Numbers, Scores
from minutebook_indexing.data.columns import Columns
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.data.results import Together, Withheld
from minutebook_indexing.meaning.forgetting import requests_to_forget
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.copies import copies_in
from minutebook_indexing.search.filters.coverage import Coverage, Sentence, sentences_in
from minutebook_indexing.search.filters.parts import reply_to, taken_out
from minutebook_indexing.search.filters.subjects import words_in
from minutebook_indexing.search.filters.voices import Voices
from minutebook_indexing.text.blocks import OURS, Statement, statements_in, tag_at
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.edits import unescaped
from minutebook_indexing.text.numbers import number_terms
from minutebook_indexing.text.speakers import is_no_person
from minutebook_indexing.text.terms import terms

REASON = "the user asked to forget it"
DOUBT = "one may ask to forget the other"
DOUBTED = 3
"""A doubtful request shares an item with so many passages at most."""

_CODE = re.compile(r"(?<![\w@.-])(?=[\w@,.-]{0,80}[\d@])\w[\w@,.-]{2,}\w", re.ASCII)
_ROUND = re.compile(r"(?:19|20)\d\d|\d\d?[0,.]*[a-z]{0,4}")
"""A year or a round amount means something else elsewhere."""
LONG_CODE = 6
"""A shorter one may be a port or a price, unless something else ties its sentence to the secret."""
_YOU = re.compile(r"\byour?\b|[你您]", re.IGNORECASE)
_verdicts: WeakKeyDictionary[Columns, list[Withheld | Together]] = WeakKeyDictionary()
"""They do not depend on the query, and go with the columns, at the user's next Add or their deletion."""


class Forgotten(Unit):
    """Withholds what a user asked to forget, with its echoes, and shows the request in its place.

    Where it is in doubt it withholds nothing, and shows the request in one item with the fact.
    """

    def withhold(self, query: Query, memory: Memory, scores: Scores) -> list[Withheld | Together]:
        if (verdicts := _verdicts.get(memory.columns)) is None:
            asking = np.flatnonzero(memory.columns.has(Cue.FORGETS))
            verdicts = _verdicts[memory.columns] = Forgetting(query, memory, asking, _marked(memory)).verdicts
        return verdicts


def _marked(memory: Memory) -> list[Sentence]:
    """What was covered before an erasure took the request."""
    marks = memory.columns.forgotten
    passages = memory.passages([number for number, _, _ in marks])
    return [Sentence(*mark, passage.text[slice(*mark[1:])]) for mark, passage in zip(marks, passages, strict=True)]


class Forgetting:
    """First what each request covers, and then in one pass the sentences that repeat any of that."""

    def __init__(self, query: Query, memory: Memory, asking: Numbers, marked: Sequence[Sentence] = ()) -> None:
        """`asking` has the passages whose requests count."""
        self._query, self._memory, self._columns = query, memory, memory.columns
        self._gone: dict[Sentence, int] = {}
        """Each with the request that covers it."""
        self._telling: set[int] = set()
        """The requests that give their secret away, and so cannot stand in its place."""
        self.covered: defaultdict[int, list[int]] = defaultdict(list)
        """For the passage of each sure request, those that it covers, echoes aside."""
        self.verdicts = list(self._judge(asking, marked)) if len(asking) or marked else []

    def _judge(self, asking: Numbers, marked: Sequence[Sentence]) -> Iterator[Withheld | Together]:
        columns = self._columns
        self._voices = Voices(self._memory)
        asking = asking[~columns.by_assistant[asking]]
        yield from self._cover(asking[columns.order[asking].argsort()].tolist())
        self._find_echoes(marked)
        self._find_copies()
        by_passage = defaultdict(list)
        for sentence in self._gone:
            by_passage[sentence.number].append(sentence)
        for (number, sentences), passage in zip(
            by_passage.items(), self._memory.passages(list(by_passage)), strict=True
        ):
            instead = sorted({self._gone[it] for it in sentences} - self._telling - {number})
            yield from taken_out(number, passage, [(it.start, it.end) for it in sentences], REASON, instead)
            if columns.has_images and columns.beside_image[number]:
                beside = columns.passages_of(columns.message[number])
                yield Withheld(beside[columns.kind[beside] == Kind.IMAGE], REASON, instead=instead)

    def _cover(self, numbers: list[int]) -> Iterator[Withheld | Together]:
        last_asked: dict[tuple[int, str, bool], int] = {}
        copies = copies_in(self._memory)
        for number, passage in zip(numbers, self._memory.passages(numbers), strict=True):
            copied = copies[number].spans if number in copies else []
            for request in passage.remember(requests_to_forget):
                if any(start < request.end and request.start < end for start, end in copied):
                    continue  # Recalled text asks nothing anew.
                coverage = Coverage(self._query, self._memory, number, request, self._voices.of(number))
                key = self._columns.speaker[number], request.topic, request.is_sure
                surely, perhaps, whole = coverage.since(last_asked.get(key, 0))
                last_asked[key] = int(self._columns.order[number])
                reached = [*(it.number for it in surely), *whole]
                if not (request.is_sure and reached) and (doubted := reached[::-1] or perhaps):
                    yield Together([number, *doubted[:DOUBTED]], DOUBT)
                if not request.is_sure:
                    continue
                self._gone |= dict.fromkeys(surely, number)
                self.covered[number] += reached
                if whole:
                    yield Withheld(whole, REASON, instead=[] if request.tells else [number])
                if request.tells:
                    self._telling.add(number)
                    start, end = request.start, request.end
                    self._gone[Sentence(number, start, end, passage.text[start:end])] = number

    def _find_echoes(self, marked: Sequence[Sentence]) -> None:
        """Any of the secret's words gives it away in the reply to it or to the request, and a code does elsewhere.

        What the user tells again afterwards is no echo, nor is anything after that.
        """
        columns, memory = self._columns, self._memory
        codes: dict[str, Sentence] = {}
        replies: defaultdict[int, dict[str, int]] = defaultdict(dict)
        for secret, request in self._gone.items():
            codes |= dict.fromkeys(_codes_in(secret.said), secret)
            words = set(words_in(secret.said))
            for reply in reply_to(secret.number, columns):
                replies[reply] |= dict.fromkeys(words, request)
            for reply in reply_to(request, columns):  # It may well repeat the request.
                replies[reply] |= dict.fromkeys(words.difference(terms(memory.passages([request])[0].text)), request)
        for secret in marked:  # It takes the place of its request, which is gone.
            self._telling.add(self._gone.setdefault(secret, secret.number))
            codes = dict.fromkeys(_codes_in(secret.said), secret) | codes
        is_pasted = columns.has(Cue.PASTED)
        holders, told_again = set(replies), {}
        for term, (found, _) in memory.postings(codes).items():
            request = self._gone[codes[term]]
            is_theirs = self._voices.of(request).own[found] | columns.by_assistant[request]
            is_theirs &= ~columns.by_assistant[found] & (columns.kind[found] == Kind.PROSE)
            is_theirs &= ~np.isin(found, self._recalled(found[is_pasted[found]].tolist(), codes[term]))
            later = columns.order[found[is_theirs & (columns.order[found] > columns.order[request])]]
            told_again[term] = later.min(initial=len(columns))
            holders.update(found[columns.order[found] < told_again[term]].tolist())
        numbers = sorted(holders)
        for number, passage in zip(numbers, memory.passages(numbers), strict=True):
            for sentence in sentences_in(number, passage):
                said = unescaped(sentence.said) if columns.kind[number] == Kind.TOOL_USE else sentence.said
                for term in (*terms(said), *number_terms(said)):
                    if term in replies[number]:
                        self._gone.setdefault(sentence, replies[number][term])
                    elif columns.order[number] < told_again.get(term, 0) and self._repeats(sentence, term, codes[term]):
                        self._gone.setdefault(sentence, self._gone[codes[term]])

    def _recalled(self, pasted: list[int], secret: Sentence) -> list[int]:
        """All of them, but for those in the secret's own tag: some harnesses wrap each prompt in one."""
        each, own = zip(pasted, self._memory.passages(pasted), strict=True), self._tag_of(secret)
        return [number for number, it in each if tag_at(it.text, len(it.text)) != own]

    def _tag_of(self, secret: Sentence) -> str | None:
        tag = tag_at(self._memory.passages([secret.number])[0].text, secret.end)
        return tag if tag not in ("", OURS) else None

    def _find_copies(self) -> None:
        """The filter `copies` needs the original, which may be erased. What is told again in a tag is no copy."""
        gone: dict[str, tuple[int, str | None]] = {}
        numbers = np.flatnonzero(self._columns.has(Cue.PASTED)).tolist() if self._gone else []
        for secret, request in self._gone.items() if numbers else ():
            own = self._tag_of(secret)
            for it in statements_in(secret.text):
                gone.setdefault(it.words, (request, own))
        for number, passage in zip(numbers, self._memory.passages(numbers), strict=True):
            for start, end, _, words, is_entry, tag in passage.remember(_statements):
                if is_entry and words in gone and tag != gone[words][1]:
                    self._gone.setdefault(Sentence(number, start, end, passage.text[start:end]), gone[words][0])

    def _repeats(self, sentence: Sentence, code: str, secret: Sentence) -> bool:
        columns, number = self._columns, sentence.number
        voice = self._voices.of(secret.number)
        is_beside = columns.person[number] == columns.person[secret.number]
        is_theirs = bool(voice.own[number] or voice.to_them[number] or is_beside)
        if voice.others[number] and not is_theirs and not is_no_person(columns.speakers[columns.speaker[number]]):
            return False  # Another's words are theirs to have forgotten.
        if len(code) >= LONG_CODE or columns.kind[number] == Kind.NOTE or number in self.covered:
            return True
        is_addressed = columns.by_assistant[number] and _YOU.search(sentence.text)
        return is_theirs and bool(is_addressed or len(set(words_in(sentence.said)) & set(words_in(secret.said))) > 1)


def _statements(passage: Passage) -> list[Statement]:
    return list(statements_in(passage.text))


def _codes_in(sentence: str) -> set[str]:
    """The terms of its amounts, codes and addresses."""
    found = {*number_terms(sentence), *(term for code in _CODE.findall(sentence) for term in terms(code)[:1])}
    return {term for term in found if len(term) > 3 and not _ROUND.fullmatch(term)}
