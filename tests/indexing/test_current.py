"""What is true now, and what was true then. Above all, no truth is hidden."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import InMemory
from minutebook_indexing.search.filters import current
from tests.history import message, noon, shown, texts, told

GYM = ["My gym day is Monday.", "My gym day is Thursday."]


@pytest.mark.parametrize(
    ("old", "new", "question", "stale", "fresh"),
    [
        (*GYM, "Which day is my gym day?", "is Monday", "Thursday"),
        ("my address is 14 Alder Close", "btw my address is 9 Quarry Lane now", "whats my address", "Alder", "Quarry"),
        ("My manager is Priya.", "Declan is my manager now.", "Who is my manager?", "Priya", "Declan"),
        ("Ana works at Vestas.", "Ana works at Orsted.", "Where does Ana work?", "Vestas", "Orsted"),
        ("I live in Lyon.", "I no longer live in Lyon.", "Where do I live?", "I live in", "no longer"),
        ("The review is on 3 May.", "We pushed the review to 9 June.", "When is the review?", "3 May", "9 June"),
        ("7. The mayor of Elm is Ada Voss.", "91. The mayor of Elm is Tom Rye.", "Who is Elm's mayor?", "Voss", "Rye"),
        ('{"id": "T-4", "owner": "Ada"}', '{"id": "T-4", "owner": "Tom"}', "Who is the owner of T-4?", "Ada", "Tom"),
        ("I live in Lyon.", "We moved to Porto, still unpacking.", "Where do I live?", "Lyon", "Porto"),
        ("The gate code is 5120.", "They changed the gate code, it's 7036", "What is the gate code?", "5120", "7036"),
        ("Prod runs Postgres 13.", "We upgraded prod to Postgres 16.", "Which Postgres is prod on?", "s 13", "s 16"),
        ("Ada is the head of Maps.", "Tom has taken over as the head of Maps.", "Who heads Maps?", "Ada", "Tom"),
        ("我的经理是王伟。", "我的经理是李娜。", "我的经理是谁？", "王伟", "李娜"),
        ("今天很累，我的房租是4500元。", "对了，房租涨到5200元了。", "我的房租是多少？", "4500", "5200"),
        (
            "I keep a reading library with 45 sources in it.",
            "My reading library has now reached 52 sources.",
            "How many sources are in my reading library?",
            "45",
            "52",
        ),
    ],
)
def test_a_question_about_the_present_gets_the_current_value_alone(memory, old, new, question, stale, fresh):
    told(memory, old, new)
    assert fresh in texts(memory, question)[0]
    assert stale not in shown(memory, question)
    assert stale in shown(memory, question, withhold=False)


def test_only_the_old_line_of_a_longer_message_goes(memory):
    told(memory, "The boiler broke again. My rent is 1,150 a month. What goes with aubergine?", "My rent is now 1,275.")
    assert "The boiler broke again. […] What goes with aubergine?" in shown(memory, "How much is my rent?")
    (omission, *_) = memory.search("How much is my rent?").withheld
    assert (omission.filter, omission.text) == ("current", "My rent is 1,150 a month.")


def test_only_the_old_field_of_a_record_goes(memory):
    told(memory, '{"name": "Ada", "city": "Lyon", "team": "Maps"}', '{"name": "Ada", "city": "Porto"}')
    found = shown(memory, "Which city is Ada in?")
    assert ("Lyon" in found, "Porto" in found, "Maps" in found) == (False, True, True)


def test_a_reply_does_not_keep_the_old_value_alive(memory):
    reply = "A: With $12,000 I would put half towards the venue. Book early."
    told(memory, ["Our wedding budget is $12,000.", reply], "We've raised the wedding budget to $18,000.")
    found = shown(memory, "What is our wedding budget?")
    assert ("12,000" in found, "18,000" in found, "Book early." in found) == (False, True, True)


def test_a_value_that_returns_is_shown_under_its_own_date(memory):
    found = texts(told(memory, *GYM, GYM[0]), "Which day is my gym day?")
    assert found[0] == "[Mon 17 February 2025, 12:00]\nuser: My gym day is Monday."
    assert "gym" not in "".join(found[1:])


@given(st.lists(st.sampled_from(["2A", "4B", "7C"]), min_size=2, max_size=6), st.randoms(use_true_random=False))
def test_the_clock_decides_and_not_the_order_of_arrival(_loaded, desks, random):
    said = [message(f"My desk is {desk}.", timestamp=noon(f"2025-03-0{n + 1}")) for n, desk in enumerate(desks)]
    memory = _loaded.clear()
    for one in random.sample(said, len(said)):
        memory.add(one, session_id=str(one.time))
    found = shown(memory, "Which is my desk?")
    assert {desk for desk in desks if desk in found} == {desks[-1]}


def test_the_latest_value_is_found_however_many_came_before(memory, monkeypatch):
    monkeypatch.setattr(current, "DEPTH", 5)
    memory.add(*(f"My locker code is {1000 + n}." for n in range(30)), "Oh well. Anyway, my locker code is 9999 now.")
    assert "9999" in texts(memory, "My locker code is?")[0]


@pytest.mark.parametrize(
    "question",
    [
        "What was my gym day before?",
        "How has my gym day changed?",
        "When did I say my gym day was?",
        "Is my gym day still Monday?",
        "Which gym days have I had?",
    ],
)
def test_a_question_about_the_past_gets_the_history_oldest_first(memory, question):
    first = texts(told(memory, *GYM), question)[0]
    assert first.index("is Monday") < first.index("is Thursday")


@pytest.mark.parametrize(
    ("one", "other", "question"),
    [
        ("I live in Lyon.", "We moved to Porto.", "Where do I live?"),
        ("I use Docker for the build.", "I have never used Docker.", "Have I used Docker?"),
        ("My desk is 4B.", "A: Your desk is 7C.", "Which is my desk?"),
        ("我用过这个软件。", "我从来没有用过这个软件。", "我用过这个软件吗？"),
    ],
)
def test_when_unsure_both_share_an_item_oldest_first(memory, one, other, question):
    first = texts(told(memory, one, other), question)[0]
    assert first.index(one) < first.index(other.removeprefix("A: "))


@pytest.mark.parametrize(
    ("one", "other", "question"),
    [
        ("I love Thai food.", "I love Greek food.", "What food do I love?"),
        ("I visited Rome.", "I visited Oslo.", "Which cities do I know?"),
        ("My blood pressure is 120/80.", "My blood pressure is 135/90.", "What is my blood pressure?"),
        ("My weight is 71 kg.", "My weight is now 69 kg.", "What is my weight?"),
        ("My daughter is Ines.", "My daughter is Marta.", "Who are my daughters?"),
        ("I am allergic to nuts.", "I am allergic to Latex.", "What am I allergic to?"),
        ("Ana: My desk is 4B.", "Ben: My desk is 7C.", "Which desk is whose?"),
        ("My desk is 4B.", "My sister's desk is 7C.", "Which is my desk?"),
        ("My grocery budget is $300.", "My travel budget is now $900.", "What is my budget?"),
        ("I live in Norwich.", "Pretend we are spies. I live in Vienna.", "Where do I live?"),
        ("My desk is 4B.", "Ben wrote:\n> My desk is 7C.", "Which is my desk?"),
        ("My desk is 4B.", "T: My desk is now 7C.", "Which is my desk?"),
        ("I live in Lyon.", "I moved to Linux.", "Where do I live?"),
        ("I live in Lyon.", "I live in a top floor flat.", "Where do I live?"),
        ("My number is 900123.", "Got this from the plumber: My new number is 900456.", "What is my number?"),
        ("Iceland in May! My budget is $4,200.", "I need a laptop. My budget is $1,350.", "What is my budget?"),
        ("Ilse Varga is the author of Salt Harbour.", "Ilse Varga is the author of Tin Moon.", "What is Varga's work?"),
        ('{"name": "Sam", "id": 118, "team": "Maps"}', '{"name": "Sam", "id": 774, "team": "Ads"}', "Sam's team?"),
        ('{"user": "Ada", "order": "lamp"}', '{"user": "Ada", "order": "rug"}', "What does Ada order?"),
        ("我的女儿叫小雨。", "我的女儿叫小雪。", "我的女儿叫什么？"),
    ],
)
def test_what_adds_up_or_is_about_something_else_stays(memory, one, other, question):
    found = told(memory, one, other).search(question)
    assert not found.withheld
    assert one in "".join(item.text for item in found.evidence)


@pytest.mark.parametrize(
    ("question", "desk"),
    [
        ("Which was my desk on 5 February 2025?", "2A"),
        ("Which was my desk on February 12?", "4B"),
        ("Which was my desk last Tuesday?", "4B"),
        ("Today is 6 February 2025. Which was my desk yesterday?", "2A"),
        ("Which is my desk as of 1 March 2025?", "7C"),
    ],
)
def test_a_question_about_a_date_gets_what_had_last_been_said(memory, question, desk):
    found = shown(told(memory, "My desk is 2A.", "My desk is 4B.", "My desk is 7C."), question)
    assert [it for it in ("2A", "4B", "7C") if it in found] == [desk]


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
        ("lexical", {"style": "raw"}, False),
        ("lexical", {"style": "raw", "withhold": True}, True),
        ("testing", {}, False),
    ],
)
def test_a_profile_says_whether_to_withhold_and_a_search_can_differ(profile, evidence, withholds):
    memory = told(InMemory(profile, evidence=evidence), *GYM)
    assert (GYM[0] not in shown(memory, "Which is my gym day?")) == withholds
    assert (GYM[0] in shown(memory, "Which is my gym day?", withhold=not withholds)) == withholds
