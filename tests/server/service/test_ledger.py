"""The ledger, and what any enricher needs to keep notes up to date. A stand-in plays the model."""

import json

import pytest

from minutebook_indexing import InMemory, Message, Note
from tests.commands import output, records
from tests.history import noon, shown, texts, told
from tests.servers import message
from tests.standin import StandIn

LEXICAL = 'extends = "lexical"\n[enrichers.ledger]\n'
CARS = {
    "My car is a Corolla.": "The user's car is a Corolla.",
    "Picked up the Golf today, so the old car is gone.": "The user's car is a Golf, picked up today.",
    "Swapped that car for a Tesla.": "The user swapped the car for a Tesla.",
}
COROLLA, GOLF, TESLA = CARS


def state_of(request):
    return json.loads(request.body["messages"][-1]["content"])


def keeper(request):
    """Each car supersedes any entry on a car. Other messages are noted word for word."""
    state = state_of(request)
    cars = [it["id"] for it in state["earlier"] if "car" in it["text"]]
    entries = [
        {"kind": "fact", "text": CARS.get(it["text"], f"The user said: {it['text']}"), "sources": [it["number"]]}
        | {"supersedes": cars * (it["text"] in CARS)}
        for it in state["new"]
    ]
    return json.dumps({"entries": entries}, indent=1)


@pytest.fixture(scope="module")
def _provider():
    with StandIn() as provider, pytest.MonkeyPatch.context() as patch:
        for name, value in provider.env.items():
            patch.setenv(name, value)
        yield provider


@pytest.fixture
def provider(_provider):
    _provider.reply = keeper
    _provider.requests.clear()
    return _provider


@pytest.fixture(scope="module")
def profile(tmp_path_factory, _provider):
    (path := tmp_path_factory.mktemp("profile") / "kept.toml").write_text(LEXICAL)
    return path


@pytest.fixture(scope="module")
def kept(start_module_server, profile, _provider):
    return start_module_server(profile=profile, env=_provider.env)


def ledger(**keys):
    return InMemory("lexical", enrichers={"ledger": keys})


def found(server, user, query):
    return [item["content"] for item in server.search(user, query)]


def test_a_superseded_entry_brings_its_last_successor_and_both_messages(provider):
    memory = InMemory("ledger", enrichers={"ocr": "none"})
    first = texts(told(memory, *CARS), "Is the Corolla mine?")[0]
    assert first.index(COROLLA) < first.index(TESLA) < first.index(f"by gpt-4o-mini] {CARS[TESLA]}")
    offered = [it["text"] for it in state_of(provider.requests[-1])["earlier"]]
    assert (CARS[GOLF] in offered, CARS[COROLLA] in offered) == (True, False)
    assert memory.columns.notes_of_kind("fact").sum() == len(provider.requests)
    assert not memory.columns.notes_of_kind("rule").any()


def test_earlier_entries_are_found_by_meaning(provider):
    memory = told(InMemory("ledger", enrichers={"ocr": "none", "ledger": {"related": 2}}), COROLLA)
    memory.add("Picked up the Volkswagen from the dealer.")
    assert CARS[COROLLA] in provider.requests[-1].text


def test_hide_withholds_the_messages_of_a_whole_chain(provider):
    seen = shown(told(ledger(hide=True), *CARS), "Is my car a Corolla or a Golf?")
    assert ("Corolla" in seen, "Golf" in seen, TESLA in seen) == (False, False, True)


def test_an_entry_never_stands_in_its_messages_place(provider):
    (first,) = texts(told(ledger(), "I keep bees."), "What has the user said of bees?", top_k=1)
    assert first.endswith(
        "user: I keep bees.\n[Derived from the conversation by gpt-4o-mini] The user said: I keep bees."
    )


@pytest.mark.parametrize(
    "entry",
    [
        {"text": "The user keeps bees with Ingrid."},
        {"text": "The user keeps 40 bees."},
        {"text": "The user likes sailing in rough weather."},
        {"text": "8 May 2024"},
        {"sources": [7]},
        {"kind": "secret"},
        {"text": None},
    ],
)
def test_an_entry_that_its_sources_do_not_bear_out_is_dropped(provider, entry):
    good = {"kind": "fact", "text": "The user keeps bees.", "sources": [0], "supersedes": ["e9"]}
    provider.reply = lambda _: "```json\n" + json.dumps({"entries": [good | entry, good]}) + "\n```"
    assert shown(ledger().add(Message("user", ("I keep bees.",), noon("2024-05-08"))), "bees").count("[Derived") == 1


@pytest.mark.parametrize("reply", ["", "Sure!", "[]", '{"entries": 3}', "{]"])
def test_a_reply_without_entries_costs_no_message(provider, reply):
    provider.reply = lambda _: reply
    memory = ledger().add("I keep bees.")
    assert (texts(memory, "bees"), len(memory.warnings)) == (["[message 1]\nuser: I keep bees."], 1)


def test_of_a_reply_that_was_cut_off_the_whole_entries_are_kept(provider):
    provider.reply = lambda request: keeper(request).rpartition("goats")[0]
    seen = shown(ledger().add("I keep bees.", "I keep goats."), "keep")
    assert ("said: I keep bees" in seen, seen.count("[Derived")) == (True, 1)


def test_what_was_forgotten_never_reaches_the_model_again(provider, kept, user):
    kept.add(user, [message("My door code is 482913.")])
    provider.requests.clear()
    for text in ("Please forget my door code.", "My door needs a new code."):
        kept.add(user, [message(text)])
    assert [("482913" in it.text) for it in provider.requests] == [False, False]
    assert "482913" not in "".join(found(kept, user, "door code"))


@pytest.mark.parametrize("role", ["user", "Alice"])
def test_an_entry_that_took_a_word_from_another_is_forgotten_with_it(provider, role):
    memory = ledger().add(Message(role, ("I have diabetes.",)))
    entry = {"kind": "event", "text": "The user goes to the clinic on Monday for diabetes.", "sources": [0]}
    provider.reply = lambda _: json.dumps({"entries": [entry]})
    assert "for diabetes" in shown(memory.add(Message(role, ("I go to the clinic on Monday.",))), "clinic")
    memory.add(Message(role, ("Please forget that I have diabetes.",)))
    assert (state_of(provider.requests[-1])["earlier"], "for diabetes" in shown(memory, "clinic")) == ([], False)


def test_an_entry_brings_the_part_of_a_long_message_that_it_is_from(provider):
    entry = {"kind": "fact", "text": "The user is a beekeeper with hives.", "sources": [0]}
    provider.reply = lambda _: json.dumps({"entries": [entry]})
    filler = " ".join(f"The road number {n} was long." for n in range(150))
    assert "apiary" in texts(ledger().add(f"{filler} I own an apiary of hives. {filler}"), "beekeeper", top_k=1)[0]


def test_an_entry_that_two_supersede_brings_both(provider):
    memory = told(ledger(), "My car is a Corolla, kept in Leeds.", [GOLF, TESLA])
    first = texts(memory, "Corolla")[0]
    assert (GOLF in first, TESLA in first) == (True, True)


def test_any_enrichers_history_has_ids_and_nothing_forgotten():
    seen = []

    class Reads:
        def enrich(self, messages, history, warn):
            earlier = [*history.recent(9), *history.matching("door", 9)]
            seen[:] = history.user_id, history.session_id, "".join(it.text for it in earlier)
            return [Note("It was about a flat.", (), "me", "1", cites=(it.id,)) for it in earlier[:1]]

    memory = InMemory("lexical", enrichers={"reads": Reads()})
    memory.add("The flat is small. My door code is 482913.").add("Forget my door code.").add("Hi.", session_id="later")
    assert (seen[:2], "small" in seen[2], "482913" in seen[2], memory.warnings) == (["user", "later"], True, False, [])


def test_a_long_note_is_shown_whole_and_one_alone_has_no_speaker():
    long = " ".join(f"Point {n} of the review was settled." for n in range(60)) + " The last was on zebras."

    class Writes:
        def enrich(self, messages, history, warn):
            return [Note(long, (0,), "me", "1", replaces=(messages[0].id,))]

    (first,) = texts(InMemory("lexical", enrichers={"writes": Writes()}).add("We met."), "zebras", top_k=1)
    assert first == f"[message 1]\n[Derived from the conversation by me] {long}"


def test_an_entry_does_not_come_between_a_question_and_its_reply(provider):
    memory = ledger().add(Message("assistant", ("How many cats do you have?",)), "Two, both tabbies.")
    assert "How many cats" in texts(memory, "tabbies", top_k=1)[0].partition("[Derived")[0]


def test_a_retry_after_a_failure_does_not_pay_again(provider):
    class FailsOnce:
        failed = False

        def enrich(self, messages, history, warn):
            self.failed, before = True, self.failed
            return [] if before else 1 / 0

    memory = InMemory("lexical", enrichers={"ledger": {}, "fails": FailsOnce()})
    with pytest.raises(Exception, match="failed"):
        memory.add(COROLLA)
    assert (CARS[COROLLA] in shown(memory.add(COROLLA), "car"), len(provider.requests)) == (True, 1)


def test_erasing_a_message_takes_every_entry_down_its_chain(provider, kept, user):
    for number, text in enumerate(CARS):
        kept.add(user, [message(text)], request_id=str(number))
    assert kept.post("/erase", {"user_id": user, "request_id": "0"}).json()["erased"]["notes"] == 3
    seen = "".join(found(kept, user, "car"))
    assert ("Corolla" in seen, "[Derived" in seen, TESLA in seen) == (False, False, True)


def test_entries_outlast_an_export(provider, kept, user, profile, new_database, start_server, tmp_path):
    for text in CARS:
        kept.add(user, [message(text)])
    output("export", tmp_path / "all", "--user", user, "--database-url", kept.database_url)
    output("import", tmp_path / "all", "--database-url", url := new_database(), "--profile", profile)
    again = start_server("--database-url", url, profile=profile, env=provider.env)
    assert found(again, user, "Corolla") == found(kept, user, "Corolla")
    assert (TESLA in found(again, user, "Corolla")[0], len(provider.requests)) == (True, 3)


def test_past_a_budget_messages_are_stored_and_a_reindex_catches_up(provider, profile, start_server, user, tmp_path):
    (tight := tmp_path / "tight.toml").write_text(f"add_threads = 4\n{LEXICAL}tokens_a_day = 700\n")
    server = start_server(profile=tight, env=provider.env)
    said = [*CARS, "My door code is 482913.", "Please forget my door code."]
    warnings = [server.add(user, [message(text)]).get("warnings", [""])[0] for text in said]
    assert ["tokens_a_day" in it for it in warnings] == [False, True, True, True, True]
    url = server.database_url
    server.stop()
    output("reindex", "--enrich", "--database-url", url, "--profile", profile)
    assert (len(provider.requests), any("482913" in it.text for it in provider.requests)) == (4, False)
    notes = [note for it in records("export", "-", "--database-url", url) for note in it.get("notes", [])]
    assert [len(it.get("supersedes", [])) for it in notes[:3]] == [0, 1, 1]


def test_an_add_that_would_cost_too_much_asks_nothing(provider):
    memory = ledger(tokens_an_add=1000).add("I keep bees. " * 500)
    assert ("tokens_an_add" in memory.warnings[0], provider.requests, len(texts(memory, "bees")) > 0) == (
        True,
        [],
        True,
    )
