"""Which clauses state a value that another can replace. `test_current` has what a Search makes of them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import Holds, Passage, requests_to_forget, sentence_spans, statements


def passage(text, speaker="user"):
    return Passage("id", "session", speaker, None, text)


def read(text):
    return statements(passage(text))


def share_a_slot(one, other):
    return not {it.slot for it in read(one)}.isdisjoint(it.slot for it in read(other))


@pytest.mark.parametrize(
    ("text", "value", "holds"),
    [
        ("My gym day is Monday.", "Monday", Holds.ONE),
        ("Ana works at Vestas.", "Vestas", Holds.ONE),
        ("i live in bristol", "bristol", Holds.ONE),
        ("ok so i live in utrecht now lol", "utrecht", Holds.ONE),
        ("The capital of Ruritania is Strelsau.", "Strelsau", Holds.ONE),
        ("Dr. Ames was born in the city of St. Gallen.", "St. Gallen", Holds.ONE),
        ("I take 50mg of sertraline every morning.", "50mg", Holds.ONE),
        ("Declan is my manager now.", "Declan", Holds.ONE),
        ("Desk: 4B", "4B", Holds.ONE),
        ("My daughter is Ines.", "Ines", Holds.SEVERAL),
        ("We moved to Porto.", "Porto", Holds.UNSURE),
        ("We relocated to Porto.", "Porto", Holds.ONE),
        ("我的经理是王伟。", "王伟", Holds.ONE),
        ("上个月我搬到厦门了。", "厦门", Holds.ONE),
        ('{"who": "Ana", "attr": "desk", "val": "4B"}', "4B", Holds.ONE),
    ],
)
def test_a_clause_gives_its_value(text, value, holds):
    assert [(it.value, it.holds) for it in read(text)] == [(value, holds)]


@pytest.mark.parametrize(
    "text",
    [
        "I love Thai food.",
        "I visited Rome.",
        "My blood pressure is 120/80.",
        "My manager is very strict.",
        "Is my gym day Monday?",
        "If my gym day is Monday, I will be tired.",
        "Maybe my gym day is Monday.",
        "My old address is 14 Alder Close.",
        "Ben said that my desk is 4B.",
        "I haven't moved my talk to Friday.",
        "Let's role-play. You are a guard. I live in Vienna.",
        "```\nMy port is 80\n```",
        "我喜欢喝茶。",
        "如果我的经理是王伟就好了。",
        '{"sensor": "porch", "temperature": 21}',
    ],
)
def test_tastes_readings_remarks_and_suppositions_state_nothing(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("My phone number is 07700 900123.", "Got a new SIM, my mobile is now 07700 900456."),
        ("My dentist appointment is Tuesday at 3pm.", "They rang and pushed my dentist appointment to Friday."),
        ("The grant report is due on 25 April.", "The deadline for the grant report has been extended to 9 May."),
        ("The grant report is due on 25 April.", "The grant report was moved to 9 May."),
        ("The gym membership costs £35 a month.", "Ugh, the gym membership went up to £42 a month."),
        ("My flight leaves at 16:45.", "Sorry, got that wrong, my flight is at 18:20."),
        ("I report to Ms Okafor.", "After the reorg I report to Mr Hollis."),
        ("standup is at 9:30", "heads up, standup's at 10:15 from now on"),
        ("My favorite color is teal.", "My favourite colour is ochre."),
        ("会议定在周一。", "会议改到周四了。"),
        ("From now on, answer in French.", "Going forward, please reply in German."),
    ],
)
def test_one_thing_in_two_wordings_has_one_slot(one, other):
    assert share_a_slot(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The meeting is on Monday.", "The meeting is in Room 4."),
        ("The price is 5 for adults.", "The price is 3 for children."),
        ("At work, my password is otter42.", "At home, my password is heron77."),
        ("We looked at the Hilton. The price is 90.", "We looked at the Ibis. The price is 60."),
        ("The conference is on 5 May.", "The deadline for the conference is 1 March."),
        ("My passport number is 5521.", "My number is 900456."),
        ("Ana's desk is 4B.", "Ben's desk is 2A."),
        ("The author of Love Me Do is Ana.", "The author of Love You To is Ben."),
        ("The creator of C is Ritchie.", "The creator of C# is Hejlsberg."),
        ("From now on, use British English.", "From now on, use Python."),
    ],
)
def test_two_things_have_two_slots(one, other):
    assert read(one)
    assert not share_a_slot(one, other)


@pytest.mark.parametrize("names", ["subject relation object", "entity attr new_value", "a b c", "主体 属性 值"])
def test_a_triple_is_known_whatever_its_fields_are_called(names):
    triples = [("Zoë", "home town", "Lyon"), ("Zoë", "home town", "Porto"), ("Ben", "home town", "Porto")]
    old, new, other = (json.dumps(dict(zip(names.split(), it, strict=True))) for it in triples)
    assert share_a_slot(old, new)
    assert not share_a_slot(old, other)


PIECES = (
    "I my My the is was now to moved , . ? : ; \n Ana 4B 12 Monday 's ’m not and forget that please 我 的 是 改到 ， 。"
)


@given(st.lists(st.sampled_from([*PIECES.split(" "), '{"a": "b", "c": 1}', "- ", "1. ", "\ud800"]), max_size=14))
def test_whatever_is_read_lies_in_its_text(pieces):
    for text in (" ".join(pieces), "".join(pieces)):
        found = [*read(text), *requests_to_forget(passage(text))]
        assert all(0 <= it.start < it.end <= len(text) for it in found)
        assert "".join(text[start:end] for start, end in sentence_spans(text)).replace(" ", "") == "".join(text.split())
