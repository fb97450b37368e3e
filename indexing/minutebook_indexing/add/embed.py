"""Gives passages their vectors, as the embedder's spec asks."""

from collections.abc import Sequence

from minutebook_indexing.add.analyse import Entry
from minutebook_indexing.models.embedding import embed
from minutebook_indexing.protocols import Embedder, Warn
from minutebook_indexing.text.scripts import LEGIBLE, legible


def embed_passages(embedder: Embedder, entries: Sequence[Entry], warn: Warn) -> None:
    """Fill in the entries' vectors. A text that recurs, as tool output does, is embedded once."""
    entries = [entry for entry in entries if entry.wants_vector]
    distinct = dict.fromkeys(entry.passage.text for entry in entries)
    texts = [text for text in distinct if legible(text, embedder.spec.scripts) >= LEGIBLE]
    if not texts:
        return
    vectors = embed(embedder, embedder.spec.passage_prefix, texts)
    embedded = {text: vector for text, vector in zip(texts, vectors, strict=True) if vector.any()}
    if len(embedded) < len(texts):
        warn(f"the embedder refused {len(texts) - len(embedded)} passage(s); they are stored, and found by their words")
    for entry in entries:
        entry.vector = embedded.get(entry.passage.text)
