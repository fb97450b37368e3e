"""What built an index. Passages indexed by two recipes must never be ranked together."""

import hashlib

from minutebook_indexing.add.analyse import analyse
from minutebook_indexing.data.messages import Message
from minutebook_indexing.protocols import Embedder
from minutebook_indexing.text.cues import PATTERNS
from minutebook_indexing.text.english import IRREGULAR, STOP_WORDS

RULES_VERSION = 1
"""Raise it with any change to passages, terms, traits or fingerprints that the sample below would not show."""

# The rules are known by what they make of this, so that editing a comment asks for no reindex and editing a rule does.
_SAMPLE = [
    Message("user", ("Ana: I moved to Zürich yesterday, and my dogs aren't running in step 14! Why? 🐕",), 10**12),
    Message("assistant", ("我上周三去了东京タワー。서울에서 สวัสดี नमस्ते ＡＢＣ, on 7 May 2023, for $1,200.50.",), 10**12),
    Message("assistant", ('[tool_use Edit] {"path": "src/httpClient.py"}\n[tool_result] KeyError: user_id2',)),
    Message(
        "user", ("".join(f"Sentence {number} goes on, and on. " + "\n" * (number % 40 == 0) for number in range(90)),)
    ),
]


def recipe_of(embedder: Embedder | None) -> dict[str, str]:
    batch = analyse(b"", "", _SAMPLE, [])
    made = [(entry.passage.id, entry.passage.text, entry.traits) for entry in batch.entries], list(batch.vocabulary)
    tables = (sorted(STOP_WORDS), IRREGULAR, list(PATTERNS.values()))
    rules = hashlib.sha256(ascii((made, tables)).encode()).hexdigest()[:12]
    recipe = {"analyser and passage rules": f"{RULES_VERSION}-{rules}", "embedder": "none"}
    if embedder is not None:
        card, spec = embedder.card, embedder.spec
        recipe["embedder"] = f"{card.name}@{card.revision}"
        recipe["vectors"] = f"{spec.dimensions} dimensions, {spec.max_tokens} tokens, prefix {spec.passage_prefix!r}"
        recipe["embedded scripts"] = ", ".join(spec.scripts) or "all"
    return recipe
