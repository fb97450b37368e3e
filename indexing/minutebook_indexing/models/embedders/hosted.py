"""An embedder behind any OpenAI-compatible endpoint. The defaults are text-embedding-v4's."""

import hashlib
import logging
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from minutebook_indexing.data.arrays import Vectors
from minutebook_indexing.errors import ConfigurationError, ModelUnavailable
from minutebook_indexing.models.embedding import IS_QUERY
from minutebook_indexing.models.pacing import Pacer
from minutebook_indexing.models.provider import Misconfigured, Provider, Rejected
from minutebook_indexing.models.retry_cache import RetryCache
from minutebook_indexing.protocols import EmbedderSpec, ModelCard, Unit
from minutebook_indexing.text.tokens import count_tokens

logger = logging.getLogger(__name__)

# About 30,000 vectors of 1,024 dimensions: several of the largest Adds.
_CACHE_BYTES = 128 * 2**20
_CACHE_ENTRY_BYTES = 400
# Tokenizers add start and end marks of their own.
_SPECIAL_TOKENS = 8
# A service that rejects even this is rejecting us, not an input.
_HARMLESS_TEXT = "hello"
_PROBE_SECONDS = 5

_Embedded = dict[str, Vectors]


class HostedEmbedder(Unit):
    """Embeds through an OpenAI-compatible API, in paced, parallel batches."""

    model: str = Field("text-embedding-v4", min_length=1)
    """The model's name at the provider."""
    base_url: str = "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"
    """The address of the API, without `/embeddings`. It can change without reindexing."""
    api_key_env: str = "DASHSCOPE_API_KEY"
    """The environment variable that holds the key."""
    dimensions: int = Field(1024, ge=1, le=16_000)
    """The length of a vector."""
    send_dimensions: bool = True
    """Whether to ask for that length. Turn it off for a service that has one length and refuses the parameter."""
    max_tokens: int = Field(8192, ge=64)
    """The most tokens that the model takes in one text. A longer text is cut."""
    query_prefix: str = ""
    """Text that the model expects before a query."""
    passage_prefix: str = ""
    """Text that the model expects before a passage."""
    scripts: tuple[str, ...] = ()
    """The Unicode scripts that the model reads well, such as "Latin". Empty means all."""
    batch_size: int = Field(10, ge=1)
    """The most texts in one request."""
    batch_tokens: int = Field(8192, ge=1)
    """The most tokens in one request of several texts, as estimated."""
    parallel: int = Field(16, ge=1)
    """How many batches of larger Adds may be in flight at once. Work that fits one batch does not queue with them."""
    requests_per_minute: float = Field(1800, gt=0)
    """The request rate to stay under, for each server process."""
    tokens_per_minute: float = Field(1_000_000, gt=0)
    """The token rate to stay under, for each server process."""
    timeout: float = Field(30, gt=0)
    """Seconds to wait for an answer."""

    _provider: Provider
    _workers: ThreadPoolExecutor
    _cache: "_VectorCache"

    def model_post_init(self, context: Any) -> None:
        pacer = Pacer(self.requests_per_minute, self.tokens_per_minute)
        self._provider = Provider(self.model, self.base_url, self.api_key_env, self.timeout, pacer)
        self._workers = ThreadPoolExecutor(self.parallel, "embed")
        self._cache = _VectorCache()

    @property
    def card(self) -> ModelCard:
        return ModelCard(self.model, "hosted")

    @property
    def spec(self) -> EmbedderSpec:
        return EmbedderSpec(self.dimensions, self.max_tokens, self.query_prefix, self.passage_prefix, self.scripts)

    def embed(self, texts: Sequence[str]) -> Vectors:
        inputs = [self._fitted(text) for text in texts]
        found = self._cache.find(inputs) | {"": np.zeros(self.dimensions, np.float32)}
        batches = list(self._batches([text for text in dict.fromkeys(inputs) if text not in found]))
        if len(batches) == 1 or IS_QUERY.get():
            for batch in batches:
                found |= self._embed_batch(batch, bulk=False)
        else:
            found |= self._embed_batches(batches)
        return np.array([found[text] for text in inputs], np.float32).reshape(len(inputs), self.dimensions)

    def probe(self) -> None:
        """Learn at start of a model that does not exist, which would fail every request. An outage stops nothing."""
        once = Provider(self.model, self.base_url, self.api_key_env, min(self.timeout, _PROBE_SECONDS), Pacer())
        try:
            once.post("/embeddings", self._body([_HARMLESS_TEXT]), partial(self._read, 1), retry=False)
        except Misconfigured as error:
            raise ConfigurationError(f"embedder: {error}") from None
        except ModelUnavailable as error:
            logger.warning("the embedder does not answer yet", extra={"reason": str(error)})

    def _fitted(self, text: str) -> str:
        """The provider's tokenizer is unknown, but no token is shorter than a byte."""
        return text.strip().encode(errors="replace")[: self.max_tokens - _SPECIAL_TOKENS].decode(errors="ignore")

    def _batches(self, texts: list[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        total = 0
        for text in texts:
            tokens = count_tokens(text)
            if batch and (len(batch) == self.batch_size or total + tokens > self.batch_tokens):
                yield batch
                batch, total = [], 0
            batch.append(text)
            total += tokens
        if batch:
            yield batch

    def _embed_batches(self, batches: list[list[str]]) -> _Embedded:
        """Queue a few batches at a time, so that Adds take turns and a failed one stops spending."""
        found: _Embedded = {}
        queued: deque[Future[_Embedded]] = deque()
        try:
            for batch in batches:
                if len(queued) == self.parallel:
                    found |= queued.popleft().result()
                queued.append(self._workers.submit(self._embed_batch, batch, bulk=True))
            while queued:
                found |= queued.popleft().result()
        finally:
            # Those in flight are waited for: a prompt retry would not find them in the cache, and would pay again.
            wait([future for future in queued if not future.cancel()])
        return found

    def _embed_batch(self, texts: list[str], *, bulk: bool) -> _Embedded:
        # Another request may have paid for some of these while the batch was queued.
        found = self._cache.find(texts)
        if missing := [text for text in texts if text not in found]:
            fresh = dict(zip(missing, self._embed_or_split(missing, bulk), strict=True))
            self._cache.keep(fresh)
            found |= fresh
        return found

    def _embed_or_split(self, texts: list[str], bulk: bool) -> Vectors:
        """Halve a rejected batch until the text to blame stands alone."""
        try:
            return self._request(texts, bulk)
        except Rejected as rejection:
            if middle := len(texts) // 2:
                return np.vstack([self._embed_or_split(half, bulk) for half in (texts[:middle], texts[middle:])])
            if not rejection.filtered:
                self._request([_HARMLESS_TEXT], bulk)
                # The rejection may have been a passing fault of the service, so the text gets another try.
                return self._last_try(texts[0], rejection.too_long, bulk)
            return np.zeros((1, self.dimensions), np.float32)

    def _last_try(self, text: str, too_long: bool, bulk: bool) -> Vectors:
        if too_long and len(text) > 1:
            return self._embed_or_split([text[: len(text) // 2]], bulk)
        try:
            return self._request([text], bulk)
        except Rejected:
            return np.zeros((1, self.dimensions), np.float32)

    def _request(self, texts: list[str], bulk: bool) -> Vectors:
        read, tokens = partial(self._read, len(texts)), sum(map(count_tokens, texts))
        return self._provider.post("/embeddings", self._body(texts), read, tokens=tokens, bulk=bulk)

    def _body(self, texts: list[str]) -> dict[str, object]:
        # DashScope documents floats only; the SDK's default is base64.
        body: dict[str, object] = {"input": texts, "encoding_format": "float"}
        return body | {"dimensions": self.dimensions} if self.send_dimensions else body

    def _read(self, count: int, answer: Any) -> Vectors:
        vectors = _unit_vectors(answer, count)
        if (length := vectors.shape[1]) != self.dimensions:
            raise Misconfigured(f"{self.model} returns {length} dimensions: set the embedder's dimensions to that")
        return vectors


def _unit_vectors(answer: Any, count: int) -> Vectors:
    rows = sorted(answer["data"], key=lambda row: row.get("index", 0))
    vectors = np.array([row["embedding"] for row in rows], np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not np.isfinite(vectors).all():
        raise ValueError("not one vector a text")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    np.divide(vectors, lengths, out=vectors, where=lengths > 0)
    return vectors


class _VectorCache:
    """Vectors already paid for, under a hash so that no text is kept."""

    def __init__(self) -> None:
        self._vectors: RetryCache[Vectors] = RetryCache(_CACHE_BYTES, lambda vector: vector.nbytes + _CACHE_ENTRY_BYTES)

    def find(self, texts: Sequence[str]) -> _Embedded:
        keys = {text: _key(text) for text in texts}
        with self._vectors.lock:
            return {text: vector for text, key in keys.items() if (vector := self._vectors.get(key)) is not None}

    def keep(self, embedded: _Embedded) -> None:
        with self._vectors.lock:
            # A copy, because a row would keep its whole batch alive.
            self._vectors.update({_key(text): vector.copy() for text, vector in embedded.items()})


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
