"""Gives passages and queries their vectors, as the embedder's spec asks."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import regex

from minutebook_indexing.entries import Entry
from minutebook_indexing.errors import ModelUnavailable
from minutebook_indexing.models import Embedder, Vectors, Warn
from minutebook_indexing.query import Piece

_LETTER = regex.compile(r"\p{L}")
_WIDE_LETTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
LEGIBLE = 0.25
"""Text with less than this share in the embedder's scripts is not embedded: its vector would be costly noise."""
LETTERS_A_WIDE_ONE = 3
"""A Chinese character says about as much as this many letters of an alphabet."""


def embed_passages(embedder: Embedder, entries: Sequence[Entry], warn: Warn) -> None:
    """Fill in the entries' vectors. A text that recurs, as tool output does, is embedded once."""
    entries = [entry for entry in entries if entry.wants_vector]
    distinct = dict.fromkeys(entry.passage.text for entry in entries)
    texts = [text for text in distinct if legible(text, embedder.spec.scripts) >= LEGIBLE]
    if not texts:
        return
    vectors = _embed(embedder, embedder.spec.passage_prefix, texts)
    embedded = {text: vector for text, vector in zip(texts, vectors, strict=True) if vector.any()}
    if len(embedded) < len(texts):
        warn(f"the embedder refused {len(texts) - len(embedded)} passage(s); they are stored, and found by their words")
    for entry in entries:
        entry.vector = embedded.get(entry.passage.text)


def embed_query(embedder: Embedder, pieces: Sequence[Piece], warn: Warn) -> Vectors | None:
    """One unit vector for a query: its pieces by weight, and a piece's windows alike."""
    windows = [window for piece in pieces for window in piece.windows]
    if not windows:
        return None
    vectors = _embed(embedder, embedder.spec.query_prefix, windows)
    weights = [piece.weight / len(piece.windows) ** 0.5 for piece in pieces for _ in piece.windows]
    total: Vectors = np.array(weights, np.float32) @ vectors
    if not (length := float(total @ total) ** 0.5):
        warn("the embedder refused the query, which is matched by its words")
        return None
    return total / np.float32(length)


def legible(text: str, scripts: tuple[str, ...]) -> float:
    """The share of a text that is in one of the scripts."""
    if not scripts or (text.isascii() and "Latin" in scripts):
        return 1

    def size(letters: str) -> int:
        return len(letters) + (LETTERS_A_WIDE_ONE - 1) * len(_WIDE_LETTER.findall(letters))

    letters = "".join(_LETTER.findall(text))
    return size("".join(script_pattern(scripts).findall(letters))) / size(letters) if letters else 1


@cache
def script_pattern(scripts: tuple[str, ...]) -> regex.Pattern[str]:
    return regex.compile("|".join(rf"\p{{Script={script}}}" for script in scripts))


def _embed(embedder: Embedder, prefix: str, texts: Sequence[str]) -> Vectors:
    vectors = np.asarray(embedder.embed([prefix + text for text in texts]), np.float32)
    if vectors.shape != (len(texts), embedder.spec.dimensions) or not np.abs(vectors).max() <= 1.001:
        raise ModelUnavailable("the embedder did not return a unit vector of its declared size for each text")
    return vectors
