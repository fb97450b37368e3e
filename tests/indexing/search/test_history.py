"""Questions about a whole history: a conversation, a first or last occasion, a count, a summary."""

import re

import pytest

from minutebook_indexing import Asks, Intent
from minutebook_indexing.text.questions import intent_of
from tests.history import message, texts

DAY, MARCH = 86_400_000, 1740824100000
CHATTER = ["The bus was late.", "We talked about the weather before.", "I repotted the basil.", "The lift is out."]


def lived(memory, *sessions):
    """A session every three days, from 1 March 2025."""
    for number, session in enumerate(sessions):
        said = [
            it if isinstance(it, tuple) else (it, "user")
            for it in (session if isinstance(session, list) else [session])
        ]
        memory.add(*(message(*it, timestamp=MARCH + 3 * number * DAY) for it in said), session_id=str(number))
    return memory


@pytest.mark.parametrize(
    ("question", "intent"),
    [
        ("What did we talk about last time?", Intent(Asks.SESSION, -1)),
        ("ok, where did we leave off", Intent(Asks.SESSION, -1)),
        ("What did we discuss first?", Intent(Asks.SESSION, 0)),
        ("What came up in our third session?", Intent(Asks.SESSION, 2)),
        ("And two chats ago, what did I ask you?", Intent(Asks.SESSION, -2)),
        ("What did we talk about yesterday?", Intent(Asks.SESSION)),
        ("我们上次聊了什么？", Intent(Asks.SESSION, -1)),
        ("我们第二次对话谈了什么？", Intent(Asks.SESSION, 1)),
        ("What did we settle on for the garden fence in our second chat?", Intent(Asks.SESSION, 1)),
        ("Jog my memory, whatever was our previous conversation about?", Intent(Asks.SESSION, -1)),
        ("Session number four with you: what was it?", Intent(Asks.SESSION, 3)),
        ("Can you recap our previous conversation?", Intent(Asks.SESSION, -1)),
        ("Summarise our first chat", Intent(Asks.SESSION, 0)),
        ("Summarise our last budget discussion.", Intent(Asks.TIMELINE)),
        ("Summarise the last 5 conversations.", Intent(Asks.TIMELINE)),
        ("In our previous conversation about hotels, which was the cheapest?", Intent(Asks.LATEST)),
        ("When was my last conversation with Ana?", Intent(Asks.LATEST)),
        ("What did we talk about with my landlord last time?", Intent(Asks.LATEST)),
        ("When is my third therapy session?", Intent()),
        ("Where was my first run?", Intent(Asks.FIRST)),
        ("我最近一次钓鱼是在哪儿？", Intent(Asks.LATEST)),
        ("How many times did I swim in March?", Intent(Asks.COUNT)),
        ("Summarise how my project developed", Intent(Asks.TIMELINE)),
        ("In what order did I raise the three worries?", Intent(Asks.TIMELINE)),
        ("What did I order last week?", Intent()),
        ("What's the order status?", Intent()),
        ("What wifi password did I give you in a previous chat?", Intent(Asks.LATEST)),
        ("What did I tell you about my dentist last time?", Intent(Asks.LATEST)),
        ("Write a parser for this file, and be sure to follow the latest guidelines of the team.", Intent()),
    ],
)
def test_the_kind_of_a_question(question, intent):
    assert intent_of(question)._replace(is_about_assistant=False, is_work=False) == intent


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("What did we talk about last time?", "mortgage"),
        ("What did we talk about first?", "fence"),
        ("What did we discuss in our second session?", "CV"),
        ("What did we talk about on 4 March?", "CV"),
        ("我们上次聊了什么？", "mortgage"),
    ],
)
def test_a_session_is_given_by_its_users_turns_in_order(memory, question, topic):
    reply = ("There is a good deal to weigh up here, and I will take you through all of it.", "assistant")
    topics = ("fence", "CV", "last talk", "mortgage")
    lived(memory, *([f"I need help with my {it}.", reply, f"And what would the {it} cost me in all?"] for it in topics))
    first = texts(memory, question, top_k=1)[0]
    assert re.findall(r"user: (I need|And what).* (\w+)(?:\.| cost)", first) == [("I need", topic), ("And what", topic)]


def test_a_session_that_never_was_changes_nothing(memory):
    assert len(texts(lived(memory, *CHATTER), "What did we discuss in our ninth session?")) > 0


@pytest.mark.parametrize(("question", "place"), [("Where was my first run?", "canal"), ("my last run, where?", "pier")])
def test_the_first_or_the_last_of_many_comes_first(memory, question, place):
    places = ("canal", "lake", "wood", "mast", "railway", "park", "moor", "dunes", "quarry", "pier")
    lived(memory, *CHATTER, *(f"Went for a run by the {it} this morning." for it in places), "The shop was shut.")
    found = texts(memory, question)
    assert place in found[0]
    assert all(it in "".join(found) for it in places)


def test_a_first_that_is_a_name_is_only_matched(memory):
    lived(memory, "My pottery course is on Monday.", *CHATTER, "My first aid course is on Friday.")
    assert "first aid" in texts(memory, "When is my first aid course?", top_k=1, withhold=False)[0]


def test_every_time_of_a_repeat_is_given_for_a_count_and_those_asked_about_first(memory):
    lived(memory, *["I swam today."] * 30)
    (item,) = texts(memory, "How many times did I swim in March?")
    assert (item.count("March 2025"), item.count(" 2025"), "more" in item) == (11, 30, False)
    (item,) = texts(memory, "How many times did I swim in March?", max_tokens=400)
    assert (item.count("March 2025"), item.endswith("and 17 more]")) == (11, True)


def test_a_summary_is_the_users_turns_on_the_topic_in_order_and_other_questions_keep_their_ranking(memory):
    steps = ["sketched the plan", "ordered the oak", "fitted the worktop", "tiled the wall", "painted the ceiling"]
    reply = ("A kitchen renovation is a project with many stages. " * 30, "assistant")
    pairs = (
        ([f"For the kitchen renovation I {it}.", reply], other) for it, other in zip(steps, CHATTER * 2, strict=False)
    )
    lived(memory, *(session for pair in pairs for session in pair))
    first, *_ = texts(memory, "Summarise how my kitchen renovation developed.", top_k=3)
    assert re.findall(r"user: For the kitchen renovation I (.*)\.", first) == steps
    assert ("basil" in first, "many stages" in first, first.count("March 2025")) == (False, False, 5)
    assert "sketched" not in texts(memory, "Which worktop did I fit?", withhold=False)[0]
