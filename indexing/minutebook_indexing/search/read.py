"""Reads a query and embeds it. A long one is reduced to its question and a bounded sample."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.data.images import fingerprint
from minutebook_indexing.data.messages import Image
from minutebook_indexing.data.query import Piece, Query
from minutebook_indexing.data.requests import Search
from minutebook_indexing.models.embedding import embed
from minutebook_indexing.protocols import Embedder, ImageReader, Warn
from minutebook_indexing.text.dates.today import stated_today
from minutebook_indexing.text.languages import function_words
from minutebook_indexing.text.noise import without_codes
from minutebook_indexing.text.questions import Asks, intent_of, topic_of
from minutebook_indexing.text.scripts import FOREIGN, LEGIBLE, legible
from minutebook_indexing.text.slices import PASSAGE_TOKENS, sentences, slices
from minutebook_indexing.text.terms import terms, word_terms
from minutebook_indexing.text.tokens import count_tokens
from minutebook_indexing.turn import RANKING

QUERY_IMAGES = 8
"""Only this many of a query's images are looked at."""
SHORT_TOKENS = 100
"""A query up to this size is one question."""
WINDOWS = 4
"""How many windows of a longer query are read beside its question: the first, the last, and some between."""
DOCUMENT_CHARS = 8000
"""Up to this size a query is one document, such as an issue. Beyond it, it is a question after pasted material."""
PASTED_WEIGHT = 0.25
"""What pasted material counts for, beside a question that counts for 1."""
SOUGHT_CHARS = 2000
"""The question is looked for this near to either end."""
FEW_TERMS = 3
"""A sentence with fewer terms than this may need the one before it: "Why?", "When did I buy it?"."""
_ASKS = re.compile(r"[?？]\W{0,3}$|^\W*(?:question|问题)\s*[:：]", re.IGNORECASE)
_LEANS = re.compile(r"^\W*\w+(?: \w+)?\W*$|\b(?:it|that|this|they|them|he|she|him|her|there)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Reader:
    embedder: Embedder | None
    image_readers: Sequence[ImageReader]
    vector_users: Sequence[str]
    """The units that need a query's vector, by their names in `weights` if they have one."""

    def read(self, search: Search, weights: Mapping[str, float], warn: Warn, with_vector: bool = False) -> Query:
        """It gets a vector if that is asked for, or if a unit that has a weight needs one."""
        text = "\n".join(part for part in search.parts if isinstance(part, str))
        images = [part for part in search.parts if isinstance(part, Image)][:QUERY_IMAGES]
        today, asked = stated_today(without_codes(text))
        question, pieces = pieces_of(asked, [reader.read(image) for image in images for reader in self.image_readers])
        intent = intent_of(question, is_document=count_tokens(asked[:DOCUMENT_CHARS]) > SHORT_TOKENS)
        if intent.asks is Asks.TIMELINE and word_terms(topic := topic_of(question)):
            pieces = (Piece((topic,)), *pieces[1:])
        query = Query(
            text,
            question,
            pieces,
            options=tuple(search.options),
            pictures=tuple(map(fingerprint, images)),
            today=today,
            now=search.now,
            utc_offset=search.utc_offset,
            intent=intent,
            only=search.only,
            embed=self.embed_others if self.embedder else None,
        )
        if not (self.embedder and (with_vector or any(weights.get(name, 1) for name in self.vector_users))):
            return query
        scripts = self.embedder.spec.scripts
        readable = legible(question, scripts)
        vector = _vector_of(pieces, self.embedder, warn) if readable >= LEGIBLE else None
        is_foreign = scripts == ("Latin",) and function_words(question)
        return replace(query, vector=vector, legible=readable * (FOREIGN if is_foreign else 1))

    def embed_others(self, texts: Sequence[str], as_passages: bool = False) -> Vectors:
        """For a unit that compares texts of its own with the memory."""
        assert self.embedder
        RANKING.give_up()
        spec = self.embedder.spec
        vectors = np.zeros((len(texts), spec.dimensions), np.float32)
        if rows := [row for row, text in enumerate(texts) if legible(text, spec.scripts) >= LEGIBLE]:
            prefix = spec.passage_prefix if as_passages else spec.query_prefix
            vectors[rows] = embed(self.embedder, prefix, [texts[row] for row in rows], is_query=True)
        return vectors


def pieces_of(text: str, pictured: Sequence[str] = ()) -> tuple[str, tuple[Piece, ...]]:
    """The question in a query's text, and its pieces. `pictured` is text that was read from its images."""
    text = text.strip()
    if len(text) <= 4 * SHORT_TOKENS and count_tokens(text) <= SHORT_TOKENS:
        question, pieces = text, [Piece((text,))] if text else []
    else:
        question = _question_in(text)
        pieces = [Piece((question,)), Piece(_windows(text), 1 if len(text) <= DOCUMENT_CHARS else PASTED_WEIGHT)]
    if seen := "\n".join(pictured).strip():
        pieces.append(Piece(_windows(seen)))
    return question, tuple(pieces)


def _question_in(text: str) -> str:
    """The last sentence that asks; or else a document's title, or the words that follow pasted material."""
    opening, ending = (
        [sentence for sentence in sentences(part) if sentence.strip()]
        for part in (text[:SOUGHT_CHARS], text[-SOUGHT_CHARS:])
    )
    asking = [index for index, sentence in enumerate(ending) if _ASKS.search(sentence)]
    if not asking and (len(text) <= DOCUMENT_CHARS or _ASKS.search(opening[0])):
        return opening[0][: 4 * SHORT_TOKENS]
    last = asking[-1] if asking else len(ending) - 1
    first = last - 1 if last and len(terms(ending[last])) < FEW_TERMS and _LEANS.search(ending[last]) else last
    return " ".join(ending[first : last + 1])[-4 * SHORT_TOKENS :]


def _windows(text: str) -> tuple[str, ...]:
    size = 4 * PASSAGE_TOKENS
    if len(text) > DOCUMENT_CHARS:
        starts = (index * (len(text) - size) // (WINDOWS - 1) for index in range(WINDOWS))
        return tuple(window for start in starts if (window := text[start : start + size].strip()))
    windows = [window for _, window in slices(text)]
    if len(windows) > WINDOWS:
        windows = [windows[index * (len(windows) - 1) // (WINDOWS - 1)] for index in range(WINDOWS)]
    return tuple(windows)


def _vector_of(pieces: Sequence[Piece], embedder: Embedder, warn: Warn) -> Vectors | None:
    """One unit vector for a query: its pieces by weight, and a piece's windows alike."""
    windows = [window for piece in pieces for window in piece.windows]
    if not windows:
        return None
    vectors = embed(embedder, embedder.spec.query_prefix, windows, is_query=True)
    weights = [piece.weight / len(piece.windows) ** 0.5 for piece in pieces for _ in piece.windows]
    total: Vectors = np.array(weights, np.float32) @ vectors
    if not (length := float(total @ total) ** 0.5):
        warn("the embedder refused the query, which is matched by its words")
        return None
    return total / np.float32(length)
