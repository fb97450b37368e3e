"""Rerankers: models that read the query and a passage together."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.models.torch_model import TorchUnit

# A longer query would crowd the passage out of the model's window. Its end is kept, where the question usually is.
_QUERY_CHARACTERS = 1000


class CrossEncoderReranker(TorchUnit):
    """Scores the best passages again with a sentence-transformers cross-encoder."""

    model: str = Field("cross-encoder/ms-marco-MiniLM-L6-v2", min_length=1)
    """A cross-encoder's name on the Hugging Face Hub, or a folder that holds one."""

    model_class: ClassVar[str] = "CrossEncoder"

    def rerank(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        pairs = [(query[-_QUERY_CHARACTERS:], text) for text in texts]
        return [float(score) for score in self._in_batches(_logits, pairs)] if pairs else []

    def _load(self) -> Any:
        model = super()._load()
        if model.num_labels != 1:
            raise ConfigurationError(f"{self.model} is a classifier: choose a cross-encoder that gives one score")
        return model


def _logits(model: Any, pairs: list[tuple[str, str]]) -> Any:
    # The default sigmoid would squeeze the best passages into a tie.
    return model.predict(pairs, batch_size=len(pairs), activation_fn=lambda logits: logits, show_progress_bar=False)
