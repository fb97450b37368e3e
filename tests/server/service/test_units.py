"""Filters, rewriters, context and notes on earlier Adds, through the store and over HTTP."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.commands import output, records
from tests.standin import StandIn
from tests.units import ON_THE_PATH
from tests.wire import reason, refusal

PROFILE = """
extends = "lexical"
connections = 2
cutter.use = "tests.units:Lines"
enrichers.corrects.use = "tests.units:Corrects"
filters.secrets.use = "tests.units:Secrets"
signals.brittle.use = "tests.units:Brittle"
rewriters.also.use = "tests.units:Also"
rewriters.hosted = {use = "tests.units:Hosted", weight = 0}
"""


@pytest.fixture(scope="module")
def provider():
    with StandIn() as provider:
        yield provider


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    (path := tmp_path_factory.mktemp("units") / "units.toml").write_text(PROFILE)
    return path


@pytest.fixture(scope="module")
def forked(start_module_server, profile, provider):
    return start_module_server(profile=profile, env=ON_THE_PATH | provider.env)


def contents(server, user, query, **fields):
    return [item["content"] for item in server.search(user, query, **fields)]


def test_explain_says_what_was_asked_and_withheld_and_never_quotes_it(forked, user):
    for text in ("The secret is 4417.", "The kettle is blue.", "The heron is grey."):
        forked.add(user, [text], session_id=text[4:10])
    response = forked.try_search(user, "secret also heron", explain=True)
    assert "4417" not in response.text
    assert response.json()["data"][0]["explain"]["rewriters.also"] > 0
    explained = response.json()["explain"]
    assert explained["asked"] == [{"rewriter": "also", "query": "heron"}]
    (withheld,) = explained["withheld"]
    why = {"filter": "secrets", "reason": "it is <b>secret</b>", "session_id": "secret", "whole": True}
    assert why.items() < withheld.items()
    assert list(forked.try_search(user, "secret also heron").json()) == ["data"]


def test_raw_gives_each_passage_by_itself_and_no_more_than_the_filters_allow(forked, user):
    forked.add(user, ["The kettle is blue.", "The kettle is secret.", "The heron is grey."])
    assert contents(forked, user, "kettle", raw=True) == ["The kettle is blue.", "The heron is grey."]


def test_no_request_turns_a_filter_off(forked, user):
    for name in ("secrets", "filters.secrets"):
        assert refusal(forked.try_search(user, "secret", weights={name: 0})) == (422, "invalid_request")


@pytest.mark.parametrize(("query", "unit"), [("FAIL", "filters.secrets"), ("SNAP", "signals.brittle")])
def test_a_unit_that_fails_is_a_503_that_names_it_and_quotes_nothing(forked, user, query, unit):
    forked.add(user, ["The secret is 4417."])
    response = forked.try_search(user, query)
    assert refusal(response) == (503, "model_unavailable")
    assert re.match(rf"{unit} failed \(KeyError\) at \w+\.py:\d+", reason(response))
    assert "4417" not in response.text + forked.log


def test_no_connection_is_held_while_a_rewriters_model_runs(forked, provider, user):
    """The server has one connection for Searches. And the search that waited still sees its own moment."""
    forked.add(user, ["The heron is grey."])
    asked, answered = threading.Event(), threading.Event()
    provider.reply = lambda request: asked.set() or (answered.wait(60) and "kettle")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(contents, forked, user, "heron", weights={"rewriters.hosted": 1})
        try:
            assert asked.wait(60)
            forked.add(user, ["The kettle is blue."])
            assert "kettle" in contents(forked, user, "kettle")[0]
        finally:
            answered.set()
        assert waiting.result() == ["[message 1]\nuser: The heron is grey."]


def test_context_is_stored_with_its_passage(forked, user):
    forked.add(user, ["Supplier Alder\n" + "Some filler line.\n" * 3 + "Lead time: 4 weeks"])
    assert contents(forked, user, "lead time", max_tokens=25) == [
        "[message 1]\nuser: Supplier Alder\n…\nLead time: 4 weeks"
    ]


def test_a_replacement_holds_after_export_and_import_and_for_its_user_alone(
    forked, profile, provider, start_server, user, tmp_path
):
    for who, text in ((user, "My dentist is Okafor."), (user, "I floss."), (f"{user}-2", "My dentist is Okafor.")):
        forked.add(who, [text], request_id=text, session_id=text)
    assert "Okafor" in contents(forked, user, "dentist")[0]
    forked.add(user, ["Correction about dentists: I see Lindqvist."], session_id="later")
    found = forked.search(user, "my dentist Okafor")
    assert "by corrector] I see Lindqvist." in found[0]["content"]
    assert "Okafor" not in str(found)
    assert "Okafor" in contents(forked, f"{user}-2", "dentist")[0]

    target = start_server(profile=profile, env=ON_THE_PATH | provider.env)
    output("export", tmp_path / "file", "--user", user, "--database-url", forked.database_url)
    output("import", tmp_path / "file", "--profile", profile, "--database-url", target.database_url)
    assert target.search(user, "my dentist Okafor") == found
    exported = records("export", "-", "--database-url", target.database_url)
    assert exported[1]["messages"][0]["content"] == "My dentist is Okafor."
