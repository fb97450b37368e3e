"""The base of units that run a sentence-transformers model, which the `models` extra installs."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from minutebook_indexing.errors import ConfigurationError, ModelUnavailable
from minutebook_indexing.models.loading import Lazy, cores
from minutebook_indexing.protocols import ModelCard, Unit

T = TypeVar("T")


class TorchUnit(Unit):
    model: str = Field(min_length=1)
    """A model's name on the Hugging Face Hub, or a folder that holds one."""
    revision: str | None = None
    """The Hub commit or tag to load. Pin it for a run whose model must not change."""
    device: str | None = None
    """A torch device such as "cpu" or "cuda:1". By default a GPU if there is one."""
    batch_size: int = Field(16, ge=1)
    """How many texts go through the model at once."""

    model_class: ClassVar[str]
    """The class in `sentence_transformers` that loads the model."""
    _model: Lazy[Any]
    _worker: ThreadPoolExecutor

    def model_post_init(self, context: Any) -> None:
        if find_spec("sentence_transformers") is None:
            raise ConfigurationError(f"{self.model} needs the models extra: in the checkout, pip install '.[models]'")
        self._model = Lazy(self._load)
        # torch already uses every core. One queue of single batches lets a query in between those of a long Add.
        self._worker = ThreadPoolExecutor(1, "torch")

    @cached_property
    def card(self) -> ModelCard:
        # A folder is known by its name alone, so that it can move without reindexing.
        name = self._folder.resolve().name if self._folder.is_dir() else self.model
        return ModelCard(name, _hash_weights(self._model.get()))

    @property
    def _folder(self) -> Path:
        return Path(self.model).expanduser()

    def _load(self) -> Any:
        import sentence_transformers
        import torch
        from transformers.utils import logging

        torch.set_num_threads(min(torch.get_num_threads(), cores()))
        logging.disable_progress_bar()
        load = getattr(sentence_transformers, self.model_class)
        source = str(self._folder) if self._folder.is_dir() else self.model
        try:
            return load(source, revision=self.revision, device=self.device)
        except Exception as error:  # The Hub, the loaders and torch share no narrower type.
            cause = str(error).strip().partition("\n")[0]
            raise ConfigurationError(f"cannot load the model {self.model}: {cause}") from error

    def _in_batches(self, run: Callable[[Any, list[T]], Any], inputs: Sequence[T]) -> NDArray[np.float32]:
        model = self._model.get()
        batches = (list(inputs[start : start + self.batch_size]) for start in range(0, len(inputs), self.batch_size))
        try:
            return np.concatenate([self._worker.submit(run, model, batch).result() for batch in batches], dtype="f4")
        except RuntimeError as error:  # How torch reports a full or lost device.
            raise ModelUnavailable(f"{self.card.name} failed with {type(error).__name__}") from None


def _hash_weights(model: Any) -> str:
    import torch

    digest = hashlib.sha256()
    for weights in model.parameters():
        digest.update(weights.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()[:16]
