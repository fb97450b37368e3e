"""The default embedder: a small ONNX model on the CPU, with no torch."""

import hashlib
import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.models.embedding import IS_QUERY
from minutebook_indexing.models.loading import cores, require
from minutebook_indexing.protocols import EmbedderSpec, ModelCard, Unit

if TYPE_CHECKING:
    from tokenizers import Tokenizer

TURN_TEXTS = 16
"""A caller has at most this many texts queued, so a small Add waits for one turn of a huge one and no more."""


class OnnxEmbedder(Unit):
    """A mean-pooling sentence encoder. Texts run one at a time, since an int8 result depends on its batch."""

    model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face repository or a local folder, with `tokenizer.json` in it."""
    revision: str | None = None
    """The repository's commit. If set, a cached model starts without the network."""
    file: str = "onnx/model_quantized.onnx"
    """The model's file within it."""
    max_tokens: PositiveInt = 256
    """Text beyond this many of the model's tokens is not read."""
    query_prefix: str = ""
    """Put before each query, for models trained with one."""
    passage_prefix: str = ""
    """Put before each passage."""
    scripts: tuple[str, ...] = ("Latin",)
    """The Unicode scripts that the model reads well. Empty means all."""
    threads: PositiveInt | None = None
    """Texts embedded at once. By default, one a core, within a container's quota."""

    def model_post_init(self, context: Any) -> None:
        require("the ONNX embedder", ["onnxruntime", "tokenizers"], "onnxruntime 'tokenizers<1'")

    @cached_property
    def card(self) -> ModelCard:
        files = hashlib.sha256(self._path(self.file).read_bytes() + self._path("tokenizer.json").read_bytes())
        return ModelCard(self.model, files.hexdigest()[:16])

    @cached_property
    def spec(self) -> EmbedderSpec:
        dimensions = len(_pooled(self._states(*self._tokens(["a"]))))
        return EmbedderSpec(dimensions, self.max_tokens, self.query_prefix, self.passage_prefix, self.scripts)

    def embed(self, texts: Sequence[str]) -> Vectors:
        if len(texts) == 1:
            return np.array([_pooled(self._states(*self._tokens(texts)))])
        pool = self._query_pool if IS_QUERY.get() else self._pool
        vectors: list[Vectors] = []
        queued: deque[Future[Vectors]] = deque()
        for start in range(0, len(texts), TURN_TEXTS):
            for ids in self._tokens(texts[start : start + TURN_TEXTS]):
                if len(queued) == TURN_TEXTS:
                    vectors.append(_pooled(queued.popleft().result()))
                queued.append(pool.submit(self._states, ids))
        wait(queued)  # once, and not once a text
        return np.array(vectors + [_pooled(future.result()) for future in queued])

    def _tokens(self, texts: Sequence[str]) -> list[dict[str, NDArray[np.int64]]]:
        found = []
        tokenizer = self._tokenizer  # A batch frees the interpreter, which for one text costs more than it gives.
        for encoding in [tokenizer.encode(texts[0])] if len(texts) == 1 else tokenizer.encode_batch_fast(list(texts)):
            ids = np.array([encoding.ids])
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            found.append({name: inputs[name] for name in self._inputs})
        return found

    def _states(self, inputs: dict[str, NDArray[np.int64]]) -> Vectors:
        """All that the pool's threads do, since each call that frees the interpreter must wait to get it back."""
        states: Vectors = self._session.run(None, inputs)[0]
        return states

    def _path(self, name: str) -> Path:
        if (folder := Path(self.model).expanduser()).is_dir():
            if not (folder / name).is_file():
                raise ConfigurationError(f"embedder: {folder} has no file {name}")
            return folder / name
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.model, name, revision=self.revision))
        except Exception as error:
            raise ConfigurationError(
                f"embedder: cannot get {name} of {self.model} ({type(error).__name__}); "
                "check the name and the network, or use --profile lexical, which needs no model"
            ) from error

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        # Its own thread pool would only compete with ours.
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        from tokenizers import Tokenizer

        tokenizer: Tokenizer = Tokenizer.from_file(str(self._path("tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.max_tokens)
        return tokenizer

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # for a program that imported it before this package
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self._path(self.file), options, providers=["CPUExecutionProvider"])

    @cached_property
    def _inputs(self) -> list[str]:
        return [node.name for node in self._session.get_inputs()]

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads or cores(), "embed")

    @cached_property
    def _query_pool(self) -> ThreadPoolExecutor:
        """The windows of a long query must not queue behind Adds."""
        return ThreadPoolExecutor(self.threads or cores(), "embed-query")


def _pooled(states: Vectors) -> Vectors:
    vector: Vectors = states[0].sum(axis=0)
    return vector / np.linalg.norm(vector)
