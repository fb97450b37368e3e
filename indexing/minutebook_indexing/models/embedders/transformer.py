"""An embedder for any sentence-transformers model."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.models.torch_model import TorchUnit
from minutebook_indexing.protocols import EmbedderSpec

# A model of static word vectors has no limit of its own.
_MOST_TOKENS = 32_768


class TransformerEmbedder(TorchUnit):
    """Embeds with a sentence-transformers model, on a GPU if there is one."""

    query_prefix: str | None = None
    """Text that the model expects before a query. By default its own "query" prompt, if it ships one."""
    passage_prefix: str | None = None
    """Text that the model expects before a passage. By default its own "document" or "passage" prompt."""
    scripts: tuple[str, ...] = ()
    """The Unicode scripts that the model reads well, such as "Latin". Empty means all."""

    model_class: ClassVar[str] = "SentenceTransformer"

    @cached_property
    def spec(self) -> EmbedderSpec:
        model = self._model.get()
        return EmbedderSpec(
            dimensions=len(_encode(model, ["measure"], "")[0]),
            max_tokens=min(model.max_seq_length or _MOST_TOKENS, _MOST_TOKENS),
            query_prefix=_prefix(self.query_prefix, model, "query"),
            passage_prefix=_prefix(self.passage_prefix, model, "document", "passage", "corpus"),
            scripts=self.scripts,
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), self.spec.dimensions), np.float32)
        prefixes = sorted({self.spec.query_prefix, self.spec.passage_prefix, ""}, key=len, reverse=True)
        rows_by_prefix: dict[str, list[int]] = {}
        # Texts of like length share a batch, which saves padding.
        for row in sorted(range(len(texts)), key=lambda row: len(texts[row])):
            rows_by_prefix.setdefault(next(filter(texts[row].startswith, prefixes)), []).append(row)
        for prefix, rows in rows_by_prefix.items():
            vectors[rows] = self._embed_under(prefix, [texts[row].removeprefix(prefix) for row in rows])
        return vectors

    def _embed_under(self, prefix: str, texts: list[str]) -> Vectors:
        """The prefix goes in as a prompt, because some models leave a prompt's tokens out of the mean."""
        return self._in_batches(lambda model, batch: _encode(model, batch, prefix), texts)


def _encode(model: Any, texts: list[str], prompt: str) -> Any:
    return model.encode(texts, prompt=prompt, batch_size=len(texts), normalize_embeddings=True, show_progress_bar=False)


def _prefix(configured: str | None, model: Any, *prompt_names: str) -> str:
    if configured is not None:
        return configured
    return next(filter(None, map(model.prompts.get, (*prompt_names, model.default_prompt_name))), "")
