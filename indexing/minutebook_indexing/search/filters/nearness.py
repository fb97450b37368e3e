"""How near a text is to a topic in meaning, on a scale that is the same for every embedder.

One model gives unrelated texts a cosine of 0.05, and another 0.75. So each is first tried on a few examples. Nearness
is 0 for a text that is unrelated to the topic, and 1 for one that is as near as an example is to its own topic.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from minutebook_indexing.data.arrays import Mask, Scores, Vectors
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.query import Embed
from minutebook_indexing.search.scales import distances_from

EXAMPLES = {
    "my pet": "I have a ginger cat called Tom.",
    "my job": "I work as a nurse on a children's ward.",
    "my holiday": "We spent two weeks on a beach in Greece.",
    "my car": "I drive an old blue Honda.",
    "my hobbies": "At weekends I paint and play chess.",
    "my education": "I read history at university.",
    "my family": "I have two brothers and a daughter.",
    "my dinner": "I cooked pasta with mushrooms tonight.",
    "my computer": "The new laptop runs Linux.",
    "my clothes": "I bought a wool coat and two shirts.",
    "my taste in music": "I listen to a lot of jazz.",
    "my exercise": "I run five miles every morning.",
}


def vectors_of(topics: Sequence[str], embed: Embed) -> Vectors:
    """A bare noun is near its synonyms. What tells of it is near a question on it, and the words that lead up to it."""
    forms = ("What is {}?", "Let me tell you about {}."), ("{}是什么？", "我来说说{}。")
    texts = [form.format(topic) for topic in topics for form in forms[bool(re.search(r"[\u4e00-\u9fff]", topic))]]
    sums = embed(texts).reshape(len(topics), 2, -1).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-3), np.float32)


class Scale:
    """Of one embedder. Vectors are measured from the examples' mean, which is what any talk of oneself has."""

    def __init__(self, embed: Embed) -> None:
        examples = embed(list(EXAMPLES.values()), as_passages=True)
        self.mean: Vectors = examples.mean(axis=0)
        self._examples = self._centred(examples)
        cosines = vectors_of(list(EXAMPLES), embed) @ self._examples.T
        self._unit = float(cosines.diagonal().mean() - np.median(cosines))
        self.reads_meaning = self._unit > float(cosines[~np.eye(len(cosines), dtype=bool)].std())

    def of_passages(self, topic: Vectors, memory: Memory, others: Mask) -> tuple[Scores, float]:
        """NaN for a passage that has no vector. With the cosine of an unrelated text, as most `others` are."""
        distances = memory.remember("from the examples", lambda: distances_from(self.mean, memory))
        cosines = (memory.similarities(topic) - topic @ self.mean) / distances
        unrelated = float(np.nanmedian(np.concatenate([self._examples @ topic, cosines[others]])))
        return np.asarray((cosines - unrelated) / self._unit, np.float32), unrelated

    def of_vectors(self, topic: Vectors, unrelated: float, vectors: Vectors) -> Scores:
        return np.where(vectors.any(axis=1), (self._centred(vectors) @ topic - unrelated) / self._unit, np.nan)

    def _centred(self, vectors: Vectors) -> Vectors:
        away: Vectors = vectors - self.mean
        return np.asarray(away / np.linalg.norm(away, axis=1, keepdims=True).clip(1e-3), np.float32)


@lru_cache(maxsize=4)
def scale_of(embed: Embed) -> Scale:
    return Scale(embed)
