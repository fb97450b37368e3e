"""The sentences that one request to forget covers: by its place, by its words, and by its meaning."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minutebook_indexing.data.arrays import NO_PASSAGE, Mask, Vectors
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.meaning.forgetting import Request, requests_to_forget
from minutebook_indexing.search.filters.nearness import scale_of, vectors_of
from minutebook_indexing.search.filters.topics import Topic
from minutebook_indexing.search.filters.voices import Voice
from minutebook_indexing.search.scales import best
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.cues import Cue
from minutebook_indexing.text.speakers import split_label

READ = 8
"""Of the passages that lack some of a topic's words, so many of the likeliest are read."""
MOST_WORDS = 0.6
"""Where no sentence has all of a topic's words, one with this share tells it: two of three, but not one of two."""

# Of nearness, which is 1 for a plain example of a topic.
DOUBTFUL = 0.3
"""Below this a sentence has nothing to do with the topic."""
LIKELY = 0.5
"""From here the nearest sentence is covered, if it is ahead of the next by LEAD."""
LEAD = 0.2
PLAIN = 1.0
"""From here any sentence is covered that has the share ALIKE of the nearest one's nearness."""
ALIKE = 0.8

_JOINT = re.compile(
    r"(?:,? (?:and|but)|[,;]) (?=(?:my|our) (?:\S+ ){1,4}(?:is|are)\b)|，(?=我)|(?:, |，)(?=[^,，]{4,80}[?？]$)"
)
_TO_ANOTHER = re.compile(r"(?<!\w)@([\w.-]*\w)(?:['’]s|[\s,:，：]*(?:[Yy]our|你))")
_GOES_ON = re.compile(r"(?:(?:it|that|the (?:number|code|amount))\b|它|是).*\d", re.IGNORECASE)


class Sentence(NamedTuple):
    number: int
    start: int
    end: int
    text: str

    @property
    def said(self) -> str:
        """Without its label, whose name and time are no part of what it tells."""
        return split_label(self.text)[1]

    def up_to(self, end: int) -> "Sentence":
        return self._replace(end=end, text=self.text[: end - self.start])


class Covered(NamedTuple):
    surely: list[Sentence]
    perhaps: list[int]
    """The passages that come nearest to its topic, though none is near enough."""
    whole: list[int]
    """Those that it names by their place."""


def sentences_in(number: int, passage: Passage) -> list[Sentence]:
    """One that tells of two things is two, and so is one that tells and then asks: "I weigh 80, is that bad?"."""
    return [Sentence(number, *span, passage.text[slice(*span)]) for span in passage.remember(_spans)]


def _spans(passage: Passage) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(passage.text):
        joins = [it.span() for it in _JOINT.finditer(passage.text, start, end)]
        spans += zip([start, *(it[1] for it in joins)], [*(it[0] for it in joins), end], strict=True)
    return spans


def _texts_of(passage: Passage) -> list[str]:
    return [split_label(passage.text[start:end])[1] for start, end in _spans(passage)]


class Coverage:
    """It is sought only in what the same speaker said before, so nothing that is said later changes it."""

    def __init__(self, query: Query, memory: Memory, number: int, request: Request, voice: Voice) -> None:
        self._embed, self._memory, self._columns = query.embed, memory, memory.columns
        self._number, self._passage, self._request = number, memory.passages([number])[0], request
        columns = memory.columns
        self._earlier: Mask = columns.order <= columns.order[number]
        self._own, self._to_them = self._earlier & voice.own, voice.to_them

    def since(self, since: int) -> Covered:
        """`since` is the place in `order` of an earlier request in the same words, which has covered all before it."""
        columns, number, topic = self._columns, self._number, self._request.topic
        if topic not in ("", "me", "this conversation"):
            return self._of_topic(since)
        is_before = self._earlier & (columns.message != columns.message[number])
        in_session = columns.session == columns.session[number]
        if topic:
            is_theirs = is_before & (self._own | self._to_them)
            scope = columns.order >= since if topic == "me" else in_session
            return Covered([], [], np.flatnonzero(is_theirs & scope).tolist())
        own = is_before & self._own
        said = np.flatnonzero(own & in_session if (own & in_session).any() else own)
        last = columns.document[said[columns.order[said].argmax()]] if len(said) else -1
        whole = np.flatnonzero((columns.document == last) & own).tolist()
        return Covered([it for each in self._sentences(whole) for it in each], [], whole)

    def _of_topic(self, since: int) -> Covered:
        topic = Topic(self._request)
        told = self._by_words(topic, since)
        near = self._by_meaning(topic) if self._request.is_sure else []
        if near:
            first, second = near[0][0], max((it for it, other in near if other.number != near[0][1].number), default=0)
            bar = max(PLAIN, ALIKE * first)
            if any(it.number != self._number and not it.text.endswith(("?", "？")) for it in told):
                # Beside a sentence with all of its words, one with some is about something similar.
                told += [it for nearness, it in near if nearness >= bar and not topic.share_in(it.said)]
            else:
                is_likely = first >= max(LIKELY, second + LEAD) and topic.may_be_told_in(near[0][1].said)
                bar = min(bar, first) if is_likely else bar
                told += [it for nearness, it in near if nearness >= bar]
        told = [it for it in told if not (topic.is_own and self._is_for_another(it))]
        return Covered(
            [it for sentence in told for it in self._with_sequel(topic, sentence)],
            [it.number for _, it in near[:2]],
            [],
        )

    def _is_for_another(self, sentence: Sentence) -> bool:
        """As in "@Wen your code is 6180"."""
        return any(name != self._passage.speaker for name in _TO_ANOTHER.findall(sentence.said))

    def _by_words(self, topic: Topic, since: int) -> list[Sentence]:
        columns, counts = self._columns, np.zeros(len(self._columns), np.float32)
        for postings in self._memory.postings(topic.words).values():
            counts[postings.passages] += 1
        counts[columns.order < since] = 0
        has_all = (counts == len(topic.words)) & (counts > 0) & self._earlier
        holders = np.flatnonzero(has_all & self._own).tolist()
        told = list(self._having(topic, holders if self._request.is_sure else holders[-READ:], 1))
        if told and not self._request.is_sure:  # It only shares an item with the latest.
            return told
        told = [it for it in told if topic.is_named_in(it.said)] or told
        # "What is your door code?" "4410."
        replies = columns.next[has_all & columns.has(Cue.ASKS) & ~self._own]
        replies = replies[(replies != NO_PASSAGE) & columns.answers[replies] & self._own[replies]]
        told += [it for each in self._sentences(replies.tolist()) for it in each]
        if told:  # with the assistant's "Your salary is 90,000."
            addressed = self._having(topic, np.flatnonzero(has_all & columns.by_assistant & self._to_them).tolist(), 1)
            return told + [it for it in addressed if re.search(r"\b[Yy]our?\b|[你您]", it.text)]
        has_most = self._own & (counts >= MOST_WORDS * len(topic.words)) & (counts > 0)
        return list(self._having(topic, best(np.where(has_most, counts, -np.inf), READ).tolist(), MOST_WORDS))

    def _having(self, topic: Topic, numbers: list[int], share: float) -> Iterator[Sentence]:
        for sentences in self._sentences(numbers):
            shares = [0 if topic.rules_out(it.said) else topic.share_in(it.said) for it in sentences]
            for place, (sentence, own) in enumerate(zip(sentences, shares, strict=True)):
                # The words may lie in two sentences: "I joined a gym. The locker code is 4471."
                pair = sentences[max(place - 1, 0) : place + 1]
                is_split = own and max(shares) < share <= topic.share_in(" ".join(it.said for it in pair))
                onwards = " ".join(it.said for it in sentences[place : place + 2])
                if (own >= share or is_split) and (not topic.is_number or re.search(r"\d", onwards)):
                    yield sentence

    def _by_meaning(self, topic: Topic) -> list[tuple[float, Sentence]]:
        """The nearest sentences, nearest first. A question tells nothing."""
        embed, memory = self._embed, self._memory
        if embed is None or not memory.vector_count:
            return []
        vector: Vectors = self._passage.remember(lambda _: vectors_of([topic.text], embed)[0], (Topic, topic.text))
        if not vector.any() or not (scale := scale_of(embed)).reads_meaning:
            return []
        nearness, usual = scale.of_passages(vector, memory, self._own)
        is_near = self._own & (nearness >= DOUBTFUL) & ~self._columns.has(Cue.FORGETS)
        numbers = best(np.where(is_near, nearness, -np.inf), READ).tolist()
        found: list[tuple[float, Sentence]] = []
        for number, passage in zip(numbers, memory.passages(numbers), strict=True):
            sentences = sentences_in(number, passage)
            each = nearness[[number] * len(sentences)]
            if len(sentences) > 1:
                vectors = passage.remember(lambda it: embed(_texts_of(it), as_passages=True), Coverage)
                each = scale.of_vectors(vector, usual, vectors)
            found += zip(each.tolist(), sentences, strict=True)
        found = [(near, it) for near, it in found if near >= DOUBTFUL and not it.text.endswith(("?", "？"))]
        found = [
            (near, it) for near, it in found if not (topic.is_number or topic.is_secret) or re.search(r"\d", it.said)
        ]
        return sorted((it for it in found if not topic.rules_out(it[1].said)), reverse=True)

    def _with_sequel(self, topic: Topic, sentence: Sentence) -> list[Sentence]:
        """With the value, if that follows: "My religion? I'm a Quaker.", "I have a locker. It is number 12."."""
        after = [it for it in next(self._sentences([sentence.number])) if it.start >= sentence.end]
        if sentence.text.endswith((":", "：")):  # Lines follow, up to the first full stop.
            return [sentence, *after[: next((n for n, it in enumerate(after, 1) if it.text[-1] in ".!?。"), None)]]
        return [sentence, *(it for it in after[:1] if topic.is_all_of(sentence.said) or _GOES_ON.match(it.said))]

    def _sentences(self, numbers: list[int]) -> Iterator[list[Sentence]]:
        """Of each passage, those that came before the request and are no requests themselves."""
        asks = self._columns.has(Cue.FORGETS)
        for number, passage in zip(numbers, self._memory.passages(numbers), strict=True):
            requests = [it for it in passage.remember(requests_to_forget) if it.is_sure] if asks[number] else []
            each = sentences_in(number, passage)
            for request in requests:
                each = [it for it in each if not request.start <= it.start < request.end]
                each = [it.up_to(request.start) if it.start < request.start < it.end else it for it in each]
            yield [it for it in each if number != self._number or it.start < self._request.start]
