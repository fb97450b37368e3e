import math
import subprocess
import sys
import time
from email.utils import formatdate

import numpy as np
import pytest

from minutebook_indexing.errors import ConfigurationError, ModelBusy, ModelUnavailable
from minutebook_indexing.models import pacing
from minutebook_indexing.models.embedders.hosted import HostedEmbedder
from tests.standin import DASHSCOPE_KEY, FILTERED, StandIn, vector

TEXTS = [f"note number {n}" for n in range(35)]


@pytest.fixture
def provider(monkeypatch):
    with StandIn() as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        yield provider


@pytest.fixture
def embedder(provider):
    return lambda **table: HostedEmbedder(**{"base_url": provider.url, "requests_per_minute": 10**6, **table})


def assert_vectors_of(texts, vectors):
    np.testing.assert_allclose(vectors, [vector(text, 1024) for text in texts], atol=1e-6)


def paid_for(provider):
    return sorted(text for request in provider.requests if request.status == 200 for text in request.inputs)


def test_batches_run_in_parallel_and_come_back_in_order(provider, embedder):
    provider.delay = 0.3
    assert_vectors_of(TEXTS * 2, embedder(parallel=3).embed(TEXTS * 2))
    assert sorted(len(request.inputs) for request in provider.requests) == [5, 10, 10, 10]
    assert 1 < provider.most_at_once <= 3


def test_batches_keep_under_a_token_limit(provider, embedder):
    embedder(batch_tokens=250).embed([f"{n} " + "word " * 80 for n in range(6)])
    assert [len(request.inputs) for request in provider.requests] == [2, 2, 2]


def test_nothing_blank_or_too_long_is_sent(provider, embedder):
    vectors = embedder().embed(["", " \n\u3000", "7" * 50_000, "记" * 50_000, "lone \ud800"])
    assert vectors.any(axis=1).tolist() == [False, False, True, True, True]
    assert {request.status for request in provider.requests} == {200}
    assert embedder().embed([]).shape == (0, 1024)


def test_a_text_is_cut_further_for_a_model_with_a_lower_limit(embedder):
    assert embedder(max_tokens=30_000).embed(["7" * 20_000]).any()


def test_another_provider_works_with_its_own_key_and_a_sloppy_url(provider, embedder):
    table = {"model": "text-embedding-3-small", "api_key_env": "OPENAI_API_KEY", "base_url": f" {provider.url}/ "}
    assert embedder(**table, dimensions=256).embed(["one"]).shape == (1, 256)
    with pytest.raises(ModelUnavailable, match="returns 1536 dimensions"):
        embedder(**table, send_dimensions=False).embed(["one"])


@pytest.mark.parametrize("limit", [{"requests_per_minute": 600}, {"tokens_per_minute": 2400}])
def test_requests_keep_under_the_rate(embedder, limit):
    paced = embedder(batch_size=1, **limit)
    paced.embed(["warm up"])
    start = time.monotonic()
    paced.embed(TEXTS[:6])
    assert time.monotonic() - start >= 0.5


def test_retry_after_is_honoured(provider, embedder):
    provider.fail(429, retry_after=1)
    assert_vectors_of(["one"], embedder().embed(["one"]))
    refused, accepted = provider.requests
    assert accepted.time - refused.time >= 1


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_pause_is_passed_on_and_holds_back_other_requests(provider, embedder, as_date):
    provider.fail(429, retry_after=formatdate(time.time() + 50, usegmt=True) if as_date else 50)
    hosted = embedder()
    for text in ("one", "two"):
        with pytest.raises(ModelUnavailable) as outage:
            hosted.embed([text])
        assert 30 < outage.value.retry_after <= 50
    assert len(provider.requests) == 1


def test_a_429_without_a_wait_brings_growing_pauses_and_then_a_slower_rate(provider, embedder, monkeypatch):
    monkeypatch.setattr(pacing, "_FIRST_PAUSE_SECONDS", 0.3)
    hosted = embedder(batch_size=1)
    provider.fail(429, times=3)
    with pytest.raises(ModelBusy) as busy:
        hosted.embed(["one"])
    first, second, third = (request.time for request in provider.requests)
    assert second - first >= 0.3
    assert third - second >= 0.6
    assert busy.value.retry_after > 1
    hosted.embed(TEXTS[:4])
    assert provider.requests[-1].time - provider.requests[3].time > 0.2


def test_requests_that_are_refused_together_slow_the_pace_once():
    pacer, sent_at = pacing.Pacer(), time.monotonic()
    assert max(pacer.refused(0, sent_at) for _ in range(16)) == pytest.approx(1)
    assert pacer.refused(0, time.monotonic()) == pytest.approx(2)


def test_a_model_that_does_not_exist_stops_the_start_and_an_outage_does_not(provider, embedder, caplog):
    with pytest.raises(ConfigurationError, match=r"text-embedding-v9 answered 404 .* check the model's name"):
        embedder(model="text-embedding-v9", api_key_env="OPENAI_API_KEY").probe()
    with pytest.raises(ConfigurationError, match="returns 1024 dimensions"):
        embedder(dimensions=64, send_dimensions=False).probe()
    provider.fail(503)
    embedder().probe()
    assert "does not answer yet" in caplog.text


@pytest.mark.parametrize("status", [0, 400, 500])
def test_a_blip_is_ridden_out(provider, embedder, status):
    provider.fail(status)
    assert_vectors_of(["one"], embedder().embed(["one"]))


def test_a_retry_does_not_pay_twice(provider, embedder):
    hosted = embedder(parallel=1)
    provider.fail(503, after=2, times=math.inf)
    with pytest.raises(ModelUnavailable):
        hosted.embed(TEXTS)
    provider.recover()
    assert_vectors_of(TEXTS, hosted.embed(TEXTS))
    assert paid_for(provider) == sorted(TEXTS)


def test_a_filtered_text_loses_only_its_own_vector(embedder):
    vectors = embedder().embed([*TEXTS[:13], FILTERED, *TEXTS[13:]])
    assert not vectors[13].any()
    assert_vectors_of(TEXTS, np.delete(vectors, 13, axis=0))


@pytest.mark.parametrize(
    ("status", "code", "reason"),
    [(400, "Arrearage", "Arrearage"), (400, "InvalidParameter", "400"), (401, None, "DASHSCOPE"), (404, None, "URL")],
)
def test_a_service_that_refuses_everything_is_an_outage_that_quotes_nothing(provider, embedder, status, code, reason):
    provider.fail(status, code, message=f"my secret with {DASHSCOPE_KEY}", times=math.inf)
    with pytest.raises(ModelUnavailable, match=reason) as outage:
        embedder().embed(["my secret", "my other secret"])
    assert "secret" not in str(outage.value)
    assert DASHSCOPE_KEY not in str(outage.value)


def test_a_silent_service_is_an_outage(provider, embedder):
    provider.delay = 0.5
    with pytest.raises(ModelUnavailable, match="in time"):
        embedder(timeout=0.05).embed(["one"])


@pytest.mark.parametrize(
    ("table", "key", "mend"),
    [
        ({}, " ", "set DASHSCOPE_API_KEY"),
        ({}, "sk-“pasted”", "copy the key again"),
        ({"api_key_env": "sk-123"}, "k", "name of an environment variable"),
        ({"base_url": "localhost:9"}, "k", "must look like"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_at_once(embedder, monkeypatch, table, key, mend):
    monkeypatch.setenv("DASHSCOPE_API_KEY", key)
    with pytest.raises(ConfigurationError, match=mend):
        embedder(**table)


def test_heavy_packages_wait_for_first_use(provider):
    script = """
import sys
from minutebook_indexing.models import rerankers, summariser
from minutebook_indexing.models.embedders import hosted, transformer
from minutebook_indexing.add.enrichers import captions, ocr
for unit in hosted.HostedEmbedder, summariser.Summaries, captions.Captions, ocr.Ocr:
    unit().card
print({"openai", "rapidocr", "cv2", "torch"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
