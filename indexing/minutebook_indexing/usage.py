"""The count of tokens that hosted models have charged for."""

from prometheus_client import Counter

MODEL_TOKENS = Counter(
    "minutebook_model_tokens", "Tokens charged by hosted models. The kind is input or output.", ["model", "kind"]
)
