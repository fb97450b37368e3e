import json
import math
import re

import pytest

from minutebook_indexing import InMemory
from minutebook_indexing.method import Method
from minutebook_indexing.text.tokens import count_tokens
from minutebook_server.config.settings import load_settings
from minutebook_server.service.indexer import Indexer
from tests.commands import attempt
from tests.pictures import from_url, landscape, parts, saved
from tests.servers import message
from tests.standin import DASHSCOPE_KEY, FILTERED, Refusal, StandIn

FACTS = ["Ana: I bought a piano for 1,200 euros.", "Ben: My beagle is called Biscuit.", "Cleo: I moved to Lisbon."]
SUMMARY = "Ana bought a piano for 1200 euros."


@pytest.fixture(scope="module")
def standin():
    with StandIn() as standin:
        yield standin


@pytest.fixture(autouse=True)
def provider(standin):
    standin.reset()
    standin.reply = summarise
    return standin


@pytest.fixture(scope="module")
def leaderboard(start_module_server, standin, tmp_path_factory):
    path = tmp_path_factory.mktemp("hosted") / "profile.toml"
    path.write_text(f'extends = "leaderboard"\n[embedder]\nbase_url = "{standin.url}"')
    return start_module_server(profile=path, env={**standin.env, "MINUTEBOOK_API_KEYS": "a-key-for-the-tests"})


@pytest.fixture(scope="module")
def summaries(start_module_server, standin):
    return start_module_server(profile="summaries", env=standin.env)


def summarise(request):
    """One sound note on the piano, and three that break a rule each."""
    if request.images:
        return "A red kite over a meadow."
    ids = [
        excerpt["id"] for excerpt in json.loads(request.body["messages"][1]["content"]) if "piano" in excerpt["text"]
    ]
    notes = [(SUMMARY, ids), ("Ana has a piano.", []), ("Ana paid 900.", ids), ("Ana bought it from Dmitri.", ids)]
    return json.dumps({"notes": [{"text": text, "sources": sources} for text, sources in notes]})


def add_facts(server, user):
    for number, fact in enumerate(FACTS):
        server.add(user, [fact], request_id=str(number), session_id=str(number))


def tokens_spent(server, model, kind):
    line = rf'^minutebook_model_tokens_total{{kind="{kind}",model="{model}"}} (\S+)'
    return sum(map(float, re.findall(line, server.http.get("/metrics").text, re.MULTILINE)))


def assert_outage(response):
    assert (response.status_code, response.json()["detail"]["code"]) == (503, "model_unavailable")
    assert int(response.headers["Retry-After"]) >= 1


def assert_nothing_stored(server, user):
    assert not any(server.post("/delete", {"user_id": user}).json()["deleted"].values())


def test_the_leaderboard_profile_ranks_by_text_embedding_v4(leaderboard, provider, user):
    before = tokens_spent(leaderboard, "text-embedding-v4", "input")
    leaderboard.add(user, [f"Line {n} of {user}. " + "7" * 3000 for n in range(8)] + [" "], session_id="filler")
    add_facts(leaderboard, user)
    best, *_ = leaderboard.search(user, "beagle Biscuit", explain=True, weights={"lexical": 0, "session": 0})
    assert FACTS[1] in best["content"]
    assert best["explain"]["dense"] > 0
    assert {(request.body["model"], request.status) for request in provider.requests} == {("text-embedding-v4", 200)}
    assert tokens_spent(leaderboard, "text-embedding-v4", "input") > before


def test_the_leaderboard_profile_is_tolerant_and_needs_its_key(leaderboard, user):
    assert leaderboard.add(user, [])["warnings"]
    assert leaderboard.http.post("/search", json={}, headers={"X-Api-Key": "wrong"}).status_code == 401


def test_an_outage_writes_nothing_and_the_retry_pays_only_for_the_rest(leaderboard, provider, user):
    texts = [f"Entry {n} in the diary of {user}." for n in range(35)]
    provider.fail(500, message=f"{texts[0]} {DASHSCOPE_KEY}", after=2, times=math.inf)
    response = leaderboard.try_add(user, texts, request_id="diary")
    assert_outage(response)
    assert_nothing_stored(leaderboard, user)
    assert not re.search(f"Entry|{DASHSCOPE_KEY}", response.text + leaderboard.log)

    provider.recover()
    leaderboard.add(user, texts, request_id="diary")
    paid = [text for request in provider.requests if request.status == 200 for text in request.inputs]
    assert sorted(paid) == sorted(texts)


def test_a_providers_429_is_passed_on_with_its_wait(start_server, provider, user):
    env = provider.env | {"MINUTEBOOK_EMBEDDER": json.dumps({"use": "openai", "base_url": provider.url})}
    server = start_server(env=env | {"MINUTEBOOK_SIGNALS__DENSE__USE": "dense"})
    server.add("another", ["I tune harps."])
    provider.fail(429, retry_after=40)
    for response in (server.try_add(user, FACTS), server.try_search("another", "piano")):
        assert (response.status_code, response.json()["detail"]["code"]) == (429, "model_unavailable")
        assert 20 < int(response.headers["Retry-After"]) <= 40
    assert_nothing_stored(server, user)


@pytest.mark.parametrize("code", ["insufficient_quota", "credit_balance_exhausted"])
def test_an_empty_account_is_an_outage_whose_cause_is_logged(summaries, provider, user, code):
    add_facts(summaries, user)
    provider.fail(429, code, kind="insufficient_quota", times=math.inf)
    logged = summaries.log.count("no credit")
    assert "no credit" in summaries.try_search(user, "piano").json()["warnings"][0]
    assert summaries.log.count("no credit") == logged + 1
    response = summaries.try_add(user, [message(parts(saved(landscape(len(code)))))])
    assert_outage(response)
    assert ("no credit" in response.text, len(provider.requests)) == (True, 2)


def test_the_same_code_from_dashscope_is_its_limit_on_tokens_a_minute(leaderboard, provider, user):
    provider.fail(429, "insufficient_quota", kind="insufficient_quota", retry_after=0.01)
    leaderboard.add(user, [f"A note by {user}."])
    assert [request.status for request in provider.requests] == [429, 200]


def test_one_setting_names_the_model_of_every_chat_unit_that_names_none(provider, monkeypatch):
    for name, value in provider.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("MINUTEBOOK_CHAT_MODEL", "gpt-6-luna")
    own = {"use": "tests.units:Hosted"}
    tables = {"enrichers": {"captions": {}}, "summariser": {"use": "openai"}}
    settings = load_settings(profile="lexical", rewriters={"a": own, "b": own | {"model": "gpt-4o"}}, **tables)
    names = {place: card.name for place, card in Method(settings).cards.items() if card.generative}
    assert names.pop("rewriters.b") == "gpt-4o"
    assert names == dict.fromkeys(("enrichers.captions", "rewriters.a", "summariser"), "gpt-6-luna")
    assert Indexer.of(settings, enrich=True).method.cards["enrichers.captions"].name == "gpt-6-luna"

    memory = InMemory("lexical", chat_model="gpt-6-luna", **tables).add(FACTS[0])
    assert memory.search("piano").evidence[0].text.startswith("[Summary by gpt-6-luna")


def test_streaming_feedback_ranks_below_all_else(leaderboard, user):
    add_facts(leaderboard, user)
    question = "What is the name of Ben's beagle?"
    feedback = f"user: Streaming online QA feedback: Question: {question} Answer: Rex. Actually, that was wrong."
    leaderboard.add(user, [feedback], session_id="feedback")
    found = [item["content"] for item in leaderboard.search(user, question)]
    assert FACTS[1] in found[0]
    assert "Rex" in found[-1]


def test_a_search_in_an_outage_does_not_fall_back_to_words(leaderboard, provider, user):
    add_facts(leaderboard, user)
    provider.fail(401, times=math.inf)
    assert_outage(leaderboard.try_search(user, f"piano {user}"))
    assert leaderboard.http.get("/health").status_code == 200


def test_a_filtered_text_costs_only_its_own_vector(leaderboard, user):
    (warning,) = leaderboard.add(user, [FACTS[0], f"The password is {FILTERED}.", FACTS[1]])["warnings"]
    assert "refused 1 passage" in warning
    response = leaderboard.try_search(user, FILTERED, top_k=1).json()
    assert FILTERED in response["data"][0]["content"]
    assert "refused the query" in response["warnings"][0]


@pytest.mark.parametrize(
    ("profile", "unset", "mend"),
    [
        ('extends = "leaderboard"', "DASHSCOPE_API_KEY", "set DASHSCOPE_API_KEY"),
        ('extends = "leaderboard"', "MINUTEBOOK_API_KEYS", "MINUTEBOOK_API_KEYS"),
        ('extends = "leaderboard"\n[enrichers.captions]\nmodel = "gpt-4o"', "", "gpt-4o-mini"),
        ('extends = "leaderboard"\nembedder.model = "v9"\nembedder.api_key_env = "OPENAI_API_KEY"', "", "model's name"),
    ],
)
def test_a_server_that_could_not_keep_the_rules_does_not_start(provider, tmp_path, monkeypatch, profile, unset, mend):
    (tmp_path / "profile.toml").write_text(profile)
    env = provider.env | {"MINUTEBOOK_API_KEYS": "a-key-for-the-tests", "MINUTEBOOK_EMBEDDER__BASE_URL": provider.url}
    for name, value in env.items():
        monkeypatch.setenv(name, "" if name == unset else value)
    result = attempt("serve", "--temporary", "--port", 0, "--profile", tmp_path / "profile.toml")
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert mend in line


def test_an_image_is_captioned_once_and_found_by_what_it_shows(summaries, provider, user):
    photo = saved(landscape(1))
    add_facts(summaries, user)
    summaries.add(user, [message(parts(photo)), message(parts(photo))])
    summaries.add(user, [message(parts(photo))])
    assert len(provider.requests) == 1
    (item,) = summaries.search(user, "When did we fly the kite?", top_k=1)
    assert from_url(item["content"][1]["image_url"]["url"]) == photo
    assert item["content"][2]["text"].endswith(
        "[Machine-read from the image by caption model] A red kite over a meadow."
    )


def test_a_caption_outage_writes_nothing_but_a_refusal_costs_only_the_caption(summaries, provider, user):
    def refuse(request):
        raise Refusal(400, "content_policy_violation")

    messages = [message(parts("The meadow", saved(landscape(2))))]
    provider.fail(503, times=math.inf)
    assert_outage(summaries.try_add(user, messages))
    assert_nothing_stored(summaries, user)
    provider.recover()
    provider.reply = refuse
    assert "refused to caption" in summaries.add(user, messages)["warnings"][0]
    assert summaries.search(user, "meadow", top_k=1)[0]["content"][1]["type"] == "image_url"


def test_labelled_summaries_lead_the_verbatim_evidence_and_never_see_the_question(summaries, provider, user):
    add_facts(summaries, user)
    summary, *verbatim = summaries.search(user, "What did the piano cost?", options=["A. nothing", "B. a fortune"])
    assert summary["content"] == f"[Summary by gpt-4o-mini of items {verbatim[0]['id']}] {SUMMARY}"
    assert sorted(item["content"].partition("\n")[2] for item in verbatim) == FACTS
    assert summary["score"] >= verbatim[0]["score"]
    (request,) = provider.requests
    assert not re.search("cost|fortune", json.dumps(request.body))
    assert tokens_spent(summaries, "gpt-4o-mini", "output") > 0


@pytest.mark.parametrize(("top_k", "budget"), [(1, 1000), (2, 1000), (100, 40), (100, 120)])
def test_summaries_fit_in_top_k_and_the_budget(summaries, user, top_k, budget):
    add_facts(summaries, user)
    contents = [item["content"] for item in summaries.search(user, "piano", top_k=top_k, max_tokens=budget)]
    assert len(contents) <= top_k
    assert sum(map(count_tokens, contents)) <= budget
    assert any(FACTS[0] in content for content in contents)


def test_summaries_are_cached_for_each_user_until_a_delete(summaries, provider, user):
    other = f"not {user}"
    for owner in (user, other):
        add_facts(summaries, owner)
    found = summaries.search(user, "piano")
    provider.reply = lambda request: '{"notes": []}'
    assert summaries.search(user, "piano") == found
    assert SUMMARY not in str(summaries.search(other, "piano"))
    summaries.post("/delete", {"user_id": user})
    add_facts(summaries, user)
    assert summaries.search(user, "piano") == found[1:]


def test_a_failed_summary_gives_the_verbatim_evidence_and_is_not_cached(summaries, provider, user):
    add_facts(summaries, user)
    provider.fail(500)
    response = summaries.try_search(user, "piano").json()
    assert "no summaries" in response["warnings"][0]
    assert summaries.search(user, "piano")[1:] == response["data"]
