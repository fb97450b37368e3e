"""A fact is a wording and the value that it ends in."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import Passage
from minutebook_indexing.meaning.facts import facts_in
from minutebook_indexing.meaning.forgetting import requests_to_forget
from minutebook_indexing.text.clauses import sentence_spans


def passage(text):
    return Passage("id", "session", "user", None, text)


def read(text):
    return facts_in(passage(text))


@pytest.mark.parametrize(
    ("text", "wording", "value"),
    [
        ("12. The capital of Peru is Lima.", "the capital of peru is", "Lima"),
        ("Update: Ana now works for the University of Oslo.", "ana works for", "the University of Oslo"),
        ("Actually, Ivo plays the position of point guard.", "ivo plays the position of", "point guard"),
        ("- My desk is 4B", "my desk is", "4B"),
        ("王伟的经理是李娜。", "王伟的经理是", "李娜"),
    ],
)
def test_the_value_is_the_longest_ending_that_can_be_one(text, wording, value):
    assert [(it.wording, it.value) for it in read(text)] == [(wording, value)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The author of Love Me Do is Ana.", "The author of Love You To is Ben."),
        ("The creator of C is Ritchie.", "The creator of C# is Hejlsberg."),
        ("At work, my password is otter42.", "At home, my password is heron77."),
        ("Prod server: Kestrel listens on 80.", "Test server: Kestrel listens on 81."),
        ("Always start names with 'fn_'.", "Always end names with '_v2'."),
        ('{"id": 1, "city": "Lyon", "name": "Ada"}', '{"id": 2, "city": "Lyon", "name": "Tom"}'),
    ],
)
def test_two_things_have_two_wordings(one, other):
    assert read(one)[0].wording != read(other)[0].wording


@pytest.mark.parametrize("names", ["subject relation object", "entity type value", "a b c", "主体 属性 值"])
def test_a_triple_is_read_whatever_its_fields_are_called(names):
    triples = [("Zoë", "home town", "Lyon"), ("Zoë", "home town", "Porto"), ("Ben", "home town", "Porto")]
    old, new, other = (read(json.dumps(dict(zip(names.split(), it, strict=True))))[0] for it in triples)
    assert old.wording == new.wording != other.wording


PIECES = (
    "I my My the is was now to moved , . ? : ; \n Ana 4B 12 Monday 's ’m not and forget that please 我 的 是 改到 ， 。"
)


@given(st.lists(st.sampled_from([*PIECES.split(" "), '{"a": "b", "c": 1}', "- ", "1. ", "\ud800"]), max_size=14))
def test_whatever_is_read_lies_in_its_text(pieces):
    for text in (" ".join(pieces), "".join(pieces)):
        found = [*read(text), *requests_to_forget(passage(text))]
        assert all(0 <= it.start < it.end <= len(text) for it in found)
        assert "".join(text[start:end] for start, end in sentence_spans(text)).replace(" ", "") == "".join(text.split())
