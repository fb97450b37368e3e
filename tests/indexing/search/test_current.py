"""A fact's versions come in one item, oldest first. Above all, no truth is hidden."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import InMemory
from minutebook_indexing.search.filters import versions
from tests.history import message, noon, shown, texts, told

GYM = ["My gym day is Monday.", "My gym day is Thursday."]
MAYOR = ["The mayor of Elm is Ada Voss.", "The mayor of Elm is Tom Rye."]


@pytest.fixture(scope="module")
def _hiding():
    return InMemory("lexical", filters={"current": {"hide": True}})


@pytest.fixture
def hiding(_hiding):
    return _hiding.clear()


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        (*GYM, "Which day is my gym day?"),
        (*GYM, "Is my gym day still Monday?"),
        (*GYM, "How has my gym day changed?"),
        (*MAYOR, "Who is Elm's mayor?"),
        ('{"id": "T-4", "owner": "Ada"}', '{"id": "T-4", "owner": "Tom"}', "Who is the owner of T-4?"),
        ("The review is on 3 May.", "We pushed the review to 9 June.", "When is the review?"),
        ("My mortgage rate is 5.9%", "Refinanced! locked in a rate of 4.6%", "What's my mortgage rate?"),
        ("I use Docker for the build.", "I have never used Docker.", "Have I used Docker?"),
        ("I drive a red Corolla.", "Sold the Corolla last week.", "What car do I drive?"),
        ("今天很累，我的房租是4500元。", "对了，房租涨到5200元了。", "我的房租是多少？"),
    ],
)
def test_the_versions_of_a_fact_share_the_first_item_each_under_its_date(memory, old, new, question):
    found = told(memory, old, new).search(question)
    assert found.evidence[0].text == (
        f"[Mon 3 February 2025, 12:00]\nuser: {old}\n[Mon 10 February 2025, 12:00] user: {new}"
    ).replace("last week", "last week (3–9 February 2025)")
    assert [name for name, _ in found.evidence[0].together] == ["current"]
    assert not found.withheld


@pytest.mark.parametrize("profile", ["default", "lexical"])
def test_two_messages_are_enough(profile):
    memory = InMemory(profile).add(GYM[0], "Lovely weather.", "Quite.", session_id="a").add(GYM[1])
    assert f"[message 4] user: {GYM[1]}" in texts(memory, "Which is my gym day?", top_k=1)[0]


@pytest.mark.parametrize(
    ("one", "other", "question"),
    [
        (
            "The doctor put me on amlodipine. My dose is 5 mg.",
            "I was also given omeprazole for reflux. My dose is 20 mg.",
            "What is my amlodipine dose?",
        ),
        ("In prod the log level is WARN, we pay per GB", "On my laptop the log level is DEBUG now", "Prod log level?"),
        ("My dentist appointment is at 9.", "My optician appointment moved to 3.", "When is my dentist appointment?"),
        ("Ana works at Vestas.", "Update: Ben works at Orsted.", "Where does Ana work?"),
        ("Ana: My desk is 4B.", "Ben: My desk is 7C.", "Which desk is whose?"),
        (
            "Midway, Iowa\n\nMidway is a town in Floyd.",
            "Midway, Ohio\n\nMidway is a town in Madison.",
            "Where is Midway?",
        ),
        ("医生给我开了二甲双胍，剂量是500毫克", "另外还开了氨氯地平，剂量是5毫克", "我的二甲双胍剂量是多少？"),
    ],
)
def test_what_is_about_another_subject_is_no_version(memory, one, other, question):
    found = texts(told(memory, one, other), question)
    assert [(one in it, other in it) for it in found if one in it or other in it] in (
        [(True, False), (False, True)],
        [(False, True), (True, False)],
    )


@pytest.mark.parametrize(
    ("one", "other", "question"),
    [
        ("I live in Lyon.", "I live in France.", "Which city do I live in?"),
        ("My desk is 4B.", "My desk is 7C.", "Which is my desk?"),
        ("The port is 80.", "The port is 81.", "Which is the port?"),
        ("The ship called at Malta.", "The ship called at Riga.", "Where does the ship call?"),
        ("The Aurora called at Malta.", "The Aurora called at Riga.", "Where does the Aurora call?"),
        ("The Aurora was hit by Storm Eunice.", "The Aurora was hit by Storm Ciara.", "What hits the Aurora?"),
        (
            '{"s": "Aurora", "r": "called at", "o": "Malta"}',
            '{"s": "Aurora", "r": "called at", "o": "Riga"}',
            "Aurora?",
        ),
        ('[{"id": "A1", "name": "Ana Ruiz"}]', '[{"id": "A1", "name": "Kettle"}]', "Who are our customers?"),
        ('{"level": "error", "msg": "disk full"}', '{"level": "error", "msg": "timeout"}', "Which errors are there?"),
        ("Ana is flying to Rome.", "Ana is flying to Oslo.", "Where is Ana flying?"),
        ("Ana lives in Lyon, France.", "Ana lives in Lyon.", "Where does Ana live?"),
        ("Ana is married to Bo and lives in Rome.", "Ana is married to Cy.", "Who is Ana married to?"),
        ("Elm is ruled by Ada from 2020 to 2029.", "Elm is ruled by Tom from 2010 to 2019.", "Who rules Elm?"),
        ("Ana is fluent in French.\nAna is fluent in Greek.", "Ana is fluent in Urdu.", "What is Ana fluent in?"),
        ("Jordan is on Basic plan 1.", "I signed another Jordan, a baker. Jordan is on Pro.", "What is Jordan on?"),
        (
            'Customers:\n[{"id": 1, "name": "Alder"}]',
            'Products:\n[{"id": 1, "name": "Lamp"}]',
            "Who are our customers?",
        ),
        ('Buyers:\n[{"id": "A1", "name": "Alder"}]', 'Wares:\n[{"id": "A1", "name": "Lamp"}]', "What is A1?"),
        ("Ana: The mayor of Elm is Ada.", "Ben: The mayor of Elm is Tom.", "Who is the mayor of Elm?"),
        (MAYOR[0], f"A: {MAYOR[1]}", "Who is the mayor of Elm?"),
        (*MAYOR, "Who was the mayor of Elm?"),
        (*MAYOR, "Who is the former mayor of Elm?"),
        (*MAYOR, "Who is the mayor of Elm as of 4 February 2025?"),
        (*MAYOR, "Is Ada Voss the mayor of Elm?"),
        ("Ana is married to Bo.", "Ana is married to Cy.", "Who was Ana married to?"),
    ],
)
def test_even_with_hide_these_stay(hiding, one, other, question):
    found = told(hiding, one, other).search(question)
    assert not found.withheld
    assert one in "".join(item.text for item in found.evidence)


@pytest.mark.parametrize(
    ("old", "new", "question", "stale"),
    [
        (*MAYOR, "Who is Elm's mayor?", "Voss"),
        ("7. Tin Moon was written by Ada.", "91. Tin Moon was written by Tom.", "Who was Tin Moon written by?", "Ada"),
        ("Ana works at Vestas.", "Update: Ana now works at Orsted.", "Where does Ana work?", "Vestas"),
        ('{"id": "T-4", "owner": "Ada"}', '{"id": "T-4", "owner": "Tom"}', "Who is the owner of T-4?", "Ada"),
        (
            '{"n": 1, "s": "Elm", "r": "mayor", "o": "Ada"}',
            '{"n": 9, "s": "Elm", "r": "mayor", "o": "Tom"}',
            "Elm?",
            "Ada",
        ),
        ("王伟的经理是李娜。", "王伟的经理是陈默。", "王伟的经理是谁？", "李娜"),
    ],
)
def test_hide_leaves_out_what_a_later_fact_repeats_with_another_value(memory, hiding, old, new, question, stale):
    assert new in texts(told(hiding, old, new), question)[0]
    assert stale not in shown(hiding, question)
    assert stale in shown(hiding, question, withhold=False)
    assert stale in shown(told(memory, old, new), question)


def test_hide_takes_one_line_of_a_list_and_spares_a_value_that_returns(hiding):
    told(hiding, f"{MAYOR[0]}\nThe mayor of Oak is Una Pike.", MAYOR[1])
    assert "[…]\nThe mayor of Oak is Una Pike." in shown(hiding, "Who is the mayor of Elm?")
    found = shown(told(hiding.clear(), *MAYOR, MAYOR[0]), "Who is the mayor of Elm?")
    assert ("Voss" in found, "Rye" in found) == (True, False)


def test_the_turns_that_belong_to_a_version_come_with_it(memory):
    told(memory, ["A: Which day suits you for the gym?", GYM[0], "A: Monday it is."], GYM[1])
    first, *others = texts(memory, "Which is my gym day?")
    assert [first.index(it) for it in ("suits you", GYM[0], "Monday it is", GYM[1])] == sorted(
        first.index(it) for it in ("suits you", GYM[0], "Monday it is", GYM[1])
    )
    assert "Monday" not in "".join(others)


@given(st.lists(st.sampled_from(["2A", "4B", "7C"]), min_size=2, max_size=6), st.randoms(use_true_random=False))
def test_the_last_mention_is_the_latest_by_the_clock_whatever_the_order_of_arrival(_loaded, desks, random):
    said = [message(f"My desk is {desk}.", timestamp=noon(f"2025-03-0{n + 1}")) for n, desk in enumerate(desks)]
    memory = _loaded.clear()
    for one in random.sample(said, len(said)):
        memory.add(one, session_id=random.choice("ab"))
    (found,) = texts(memory, "Which is my desk?")
    assert all(desk in found for desk in desks)
    assert max(desks, key=found.rfind) == desks[-1]


def test_an_item_takes_six_with_the_latest_and_the_others_stay(memory, monkeypatch):
    memory.add(*(f"My locker code is {1000 + n}." for n in range(30)), "Oh well. My locker code is 9999. Never mind.")
    first, *others = texts(memory, "What is my locker code?")
    assert (first.count("locker"), "".join(others).count("locker")) == (6, 25)
    assert first.endswith("9999. Never mind.")
    monkeypatch.setattr(versions, "DEPTH", 5)
    assert "9999" in texts(memory, "What is my locker code?")[0]


def test_a_small_budget_keeps_the_latest(memory):
    told(memory, *(f"My desk is {desk}." for desk in ("2A", "4B", "7C", "9D")))
    found = shown(memory, "Which is my desk?", max_tokens=50)
    assert max(("2A", "4B", "7C", "9D"), key=found.rfind) == "9D"
    assert "Rye" in shown(told(memory.clear(), *MAYOR), "Is Ada Voss the mayor of Elm?", max_tokens=22, top_k=1)


@pytest.mark.parametrize(
    ("question", "desk"),
    [
        ("Which was my desk on February 12?", "4B"),
        ("Which was my desk last Tuesday?", "4B"),
        ("Today is 6 February 2025. Which was my desk yesterday?", "2A"),
        ("Which is my desk as of 1 March 2025?", "7C"),
    ],
)
def test_for_a_question_about_a_date_the_last_mention_is_the_one_that_held_then(memory, question, desk):
    found = texts(told(memory, "My desk is 2A.", "My desk is 4B.", "My desk is 7C."), question)
    assert max(("2A", "4B", "7C"), key=next(it for it in found if "2A" in it).rfind) == desk
    assert all(it in "".join(found) for it in ("2A", "4B", "7C"))


POSTS = [("Rovers", 2008, 2013), ("United", 2014, 2019), ("Athletic", 2020, 2024)]


@pytest.mark.parametrize(
    "form",
    [
        "Ivo Marr played for {} from {} to {}.",
        "Between {1} and {2}, Ivo Marr played for {0}.",
        "Ivo Marr played for {} ({}–{}).",
        '{{"player": "Ivo Marr", "club": "{}", "valid_from": "{}-01", "valid_to": "{}-12"}}',
        "Ivo Marr {1}年至{2}年效力于{0}。",
    ],
)
def test_a_question_about_a_date_gets_the_fact_whose_period_has_it(memory, form):
    told(memory, "\n".join(form.format(*post) for post in POSTS))
    for question, clubs in {
        "Which club did Ivo Marr play for in June 2016?": ["United"],
        "Which club did Ivo Marr play for between 2012 and 2015?": ["Rovers", "United"],
        "Which club did Ivo Marr play for in 1990?": ["Rovers", "United", "Athletic"],
        "Which clubs did Ivo Marr play for?": ["Rovers", "United", "Athletic"],
    }.items():
        assert [club for club, *_ in POSTS if club in shown(memory, question)] == clubs, question


@pytest.mark.parametrize(
    ("question", "now", "meal"),
    [
        ("What did I cook yesterday?", None, "paella"),
        ("What did I cook yesterday?", "2025-03-04", "risotto"),
        ("Current date: 2025/03/12 (Wed) 20:00\nWhat did I cook yesterday?", "2025-03-04", "goulash"),
        ("What did I cook last Tuesday?", "2025-03-14", "goulash"),
        ("上周 I cook 什么？", "2025-03-12", "risotto"),
    ],
)
def test_a_relative_date_counts_from_the_query_then_from_now_then_from_the_latest_message(memory, question, now, meal):
    for day, dish in {"03": "risotto", "11": "goulash", "19": "paella"}.items():
        told(memory).add(message(f"I cooked {dish}.", timestamp=noon(f"2025-03-{day}")), session_id=day)
    memory.add(message("Good morning.", timestamp=noon("2025-03-20")))
    assert meal in texts(memory, question, now=now and noon(now))[0]


@pytest.mark.parametrize(
    ("profile", "evidence", "withholds"),
    [
        ("lexical", {}, True),
        ("lexical", {"withhold": False}, False),
        ("lexical", {"use": "raw"}, False),
        ("lexical", {"use": "raw", "withhold": True}, True),
        ("testing", {}, False),
    ],
)
def test_a_profile_says_whether_to_withhold_and_a_search_can_differ(profile, evidence, withholds):
    memory = told(InMemory(profile, evidence=evidence), GYM[0], "Please forget my gym day.")
    assert (GYM[0] not in shown(memory, "Which is my gym day?")) == withholds
    assert (GYM[0] in shown(memory, "Which is my gym day?", withhold=not withholds)) == withholds
