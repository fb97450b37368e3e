"""Gives passages their vectors, as the embedder's spec asks."""

from collections.abc import Mapping, Sequence

from minutebook_indexing.add.analyse import Batch, Entry
from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.models.embedding import embed
from minutebook_indexing.protocols import Embedder, Warn
from minutebook_indexing.text.scripts import LEGIBLE, legible


def embed_passages(embedder: Embedder | None, batch: Batch, known: Mapping[str, Vectors], warn: Warn) -> Batch:
    """With its entries' vectors. `known` has those of an earlier index, by text, which are not paid for again."""
    if embedder is None:
        return batch
    entries, vectors = batch.entries, {}
    wanted = texts_to_embed(embedder, entries)
    if new := [text for text in wanted if text not in known]:
        made = embed(embedder, embedder.spec.passage_prefix, new)
        vectors = {text: vector for text, vector in zip(new, made, strict=True) if vector.any()}
    if refused := len(new) - len(vectors):
        warn(f"the embedder refused {refused} passage(s); they are stored, and found by their words")
    vectors |= {text: known[text] for text in wanted if text in known}
    for entry in entries:
        entry.vector = vectors.get(entry.passage.indexed_text) if entry.wants_vector else None
    return batch


def texts_to_embed(embedder: Embedder, entries: Sequence[Entry]) -> list[str]:
    """A text that recurs, as tool output does, is embedded once."""
    distinct = dict.fromkeys(entry.passage.indexed_text for entry in entries if entry.wants_vector)
    scripts = embedder.spec.scripts
    return [text for text in distinct if legible(text, scripts) >= LEGIBLE]
