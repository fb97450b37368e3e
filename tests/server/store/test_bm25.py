"""The postings in Postgres, scored by the server, against rank-bm25."""

import math
import random

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from minutebook_indexing import standardise, terms
from minutebook_server.store.postings import BLOCK_PASSAGES


class LuceneIdf(BM25Okapi):
    def _calc_idf(self, holders):
        self.idf = {term: math.log(1 + (self.corpus_size - n + 0.5) / (n + 0.5)) for term, n in holders.items()}


def test_scores_equal_the_oracles_across_adds_and_blocks(start_server, tmp_path, user):
    (tmp_path / "raw.toml").write_text('extends = "lexical"\nevidence.use = "raw"')
    server = start_server(profile=tmp_path / "raw.toml")
    chance = random.Random(7)
    words = [f"{a}{b}x" for a in "bcdfghjk" for b in ("ol", "ur", "im", "ep", "an")]
    frequencies = [1 / rank for rank in range(1, len(words) + 1)]
    texts = [" ".join(chance.choices(words, frequencies, k=chance.randint(3, 30))) for _ in range(BLOCK_PASSAGES + 90)]
    for start in range(0, len(texts), 150):
        server.add(user, texts[start : start + 150])
    server.add(f"{user}-other", [" ".join(words)] * 30)
    oracle = LuceneIdf([terms(text) for text in texts], k1=0.9, b=0.75)

    for size in (1, 2, 5):
        query = " ".join(chance.sample(words, size))
        expected = dict(zip(texts, standardise(np.float32(oracle.get_scores(terms(query)))).tolist(), strict=True))
        items = server.search(user, query, top_k=1000, max_tokens=10**6, explain=True, weights={"lexical": 1})
        assert len(items) == len(texts)
        assert {item["content"]: item["explain"]["lexical"] for item in items} == pytest.approx(expected, abs=1e-4)
