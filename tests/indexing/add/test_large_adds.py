"""A large Add is worked on in batches, and holds up no query."""

import random
import tempfile
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from minutebook_indexing import InMemory, ModelUnavailable, Passage
from minutebook_indexing.add import analyse
from minutebook_indexing.data.requests import Add
from minutebook_indexing.method import Method
from minutebook_indexing.models.embedders.onnx import OnnxEmbedder
from minutebook_server.config.settings import load_settings
from tests.history import message

SAID = [f"On walk {number} I saw {bird}." for number, bird in enumerate(["a heron", "two rooks", "a wren"] * 4)]


def chinese(count):
    chance = random.Random(0)
    return "".join(chr(chance.randrange(0x4E00, 0x5600)) for _ in range(count))


def test_batches_give_the_results_of_one(memory, monkeypatch):
    whole = memory.add(*SAID).search("heron on walk 6").evidence
    monkeypatch.setattr(analyse, "BATCH_ENTRIES", 5)
    batched = memory.clear().add(*SAID).search("heron on walk 6").evidence
    assert [(it.id, it.text) for it in batched] == [(it.id, it.text) for it in whole]
    assert [it.score for it in batched] == pytest.approx([it.score for it in whole], abs=1e-4)


def test_memory_does_not_grow_with_the_terms_of_an_add(monkeypatch):
    monkeypatch.setattr(analyse, "BATCH_TERMS", 3000)
    method = Method(load_settings(profile="lexical"))

    def peak(count):
        text = chinese(count)
        tracemalloc.start()
        batches = method.index(Add(b"id", "session", [message(text)]), pytest.fail)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert "".join(entry.passage.text for batch in batches for entry in batch.entries) == text
        return most

    peak(20_000)  # which fills the caches
    assert peak(60_000) < 1.5 * peak(20_000)


def test_a_temporary_folder_that_is_gone_fails_the_add_in_words(monkeypatch, tmp_path):
    memory = InMemory("lexical")
    monkeypatch.setattr(analyse, "BATCH_ENTRIES", 5)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(ModelUnavailable, match="temporary folder"):
        memory.add(*SAID)
    assert not memory.search("heron").evidence


def test_a_long_query_does_not_wait_for_the_embedders_threads():
    embedder, free = OnnxEmbedder(threads=1, revision=load_settings().embedder.revision), threading.Event()
    memory = InMemory(embedder=embedder, enrichers={"ocr": "none"})
    embedder._pool.submit(free.wait, 60)
    with ThreadPoolExecutor(1) as pool:
        try:
            query = pool.submit(memory.query, " ".join(SAID * 20) + " Where was the heron?").result(30)
        finally:
            free.set()
    assert (len(query.pieces), query.vector is None) == (2, False)


def test_a_passage_remembers_for_itself_and_not_for_a_changed_copy():
    passage, calls = Passage("id", "session", "user", None, "a secret"), []

    def read(it):
        calls.append(it)
        return it.text

    assert [passage.remember(read) for _ in range(2)] == ["a secret"] * 2
    assert replace(passage, text="[…]").remember(read) == "[…]"
    assert (len(calls), replace(passage) == passage) == (2, True)
