from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the models extra")

PROFILE = """
[embedder]
use = "sentence-transformers"
model = "sentence-transformers/all-MiniLM-L6-v2"

[reranker]
use = "cross-encoder"
"""


def test_a_server_embeds_and_reranks_with_sentence_transformers(start_server, tmp_path, user):
    (tmp_path / "profile.toml").write_text(PROFILE)
    server = start_server(profile=tmp_path / "profile.toml")
    texts = ["The invoice is due on Friday.", "We adopted a beagle called Biscuit.", "It rained all week."]
    for text in texts:
        server.add(user, [text], session_id=text)

    best, *_ = server.search(user, "dog name", explain=True)
    assert texts[1] in best["content"]
    assert best["explain"]["dense"] > 0
    assert best["explain"]["reranker"] > 0
    assert "reranker" not in server.search(user, "dog name", explain=True, weights={"reranker": 0})[0]["explain"]
    models = {model["unit"]: model["name"] for model in server.http.get("/info").json()["models"]}
    assert models["embedder"] == "sentence-transformers/all-MiniLM-L6-v2"
    assert models["reranker"] == "cross-encoder/ms-marco-MiniLM-L6-v2"
