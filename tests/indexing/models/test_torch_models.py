from importlib.util import find_spec

import numpy as np
import pytest

from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.models.embedders.transformer import TransformerEmbedder
from minutebook_indexing.models.rerankers import CrossEncoderReranker

pytestmark = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the models extra")

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["The invoice is due on Friday.", "We adopted a beagle called Biscuit.", "It rained all week. " * 400]


@pytest.fixture(scope="module")
def reference():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MINILM, prompts={"query": "query: ", "document": "passage: "})


@pytest.fixture(scope="module")
def folder(reference, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "my model"
    reference.save(str(path), create_model_card=False)
    return path


def test_a_folder_gives_the_librarys_vectors_under_its_own_prompts(reference, folder):
    embedder = TransformerEmbedder(model=str(folder), batch_size=2)
    spec = embedder.spec
    assert (spec.dimensions, spec.max_tokens, spec.query_prefix, spec.passage_prefix) == (
        384,
        256,
        "query: ",
        "passage: ",
    )
    vectors = embedder.embed([*(spec.passage_prefix + text for text in TEXTS), spec.query_prefix + "Which dog?"])
    expected = [*reference.encode_document(TEXTS), reference.encode_query("Which dog?")]
    np.testing.assert_allclose(vectors, expected, atol=1e-4)
    assert embedder.embed([]).shape == (0, 384)


def test_the_profiles_prefixes_win(folder):
    spec = TransformerEmbedder(model=str(folder), query_prefix="Q: ", passage_prefix="").spec
    assert (spec.query_prefix, spec.passage_prefix) == ("Q: ", "")


def test_the_revision_follows_the_weights(folder):
    hub, local = (TransformerEmbedder(model=model).card for model in (MINILM, str(folder)))
    assert (hub.name, local.name) == (MINILM, "my model")
    assert hub.revision == local.revision != CrossEncoderReranker().card.revision


def test_a_model_that_cannot_load_is_one_line(tmp_path):
    with pytest.raises(ConfigurationError, match=r"^cannot load the model [^\n]+$"):
        _ = TransformerEmbedder(model=str(tmp_path)).card


@pytest.mark.parametrize("preamble", ["", "Minutes of the budget meeting. " * 5000], ids=["short", "long"])
def test_the_cross_encoder_prefers_the_answer(preamble):
    reranker = CrossEncoderReranker(batch_size=2)
    assert np.argmax(reranker.rerank(f"{preamble}What is our beagle called?", TEXTS)) == 1
    assert reranker.rerank("Anything?", []) == []
