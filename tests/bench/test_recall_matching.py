import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minutebook_bench.intervals import change, share
from minutebook_bench.matching import Matcher, Reading
from minutebook_bench.suites.history import History, User
from minutebook_bench.words import flatten, tokens

FACT = "Yesterday I finally adopted a retired greyhound from the shelter near the old railway bridge."
OTHER = "We should repaint the hallway before the winter comes and the paint will not dry."


def matcher_for(texts, evidence=(("0",),)):
    messages = [{"key": key, "content": text} for key, text in enumerate(texts)]
    history = History(sessions=[{"messages": messages}], questions=[{"query": "?", "evidence": [*map(list, evidence)]}])
    return Matcher(User(history, {"1.1": history.questions[0]})), history.questions[0]


def depths(texts, results, evidence=(("0",),)):
    matcher, question = matcher_for(texts, evidence)
    return matcher.found_at(question, Reading([flatten(result) for result in results]))


def test_tokens_are_four_characters_or_one_wide_one():
    assert [tokens(text) for text in ("", "abcdef", "你好 ab", "déjà")] == [0, 1.5, 2.75, 1]


def test_depth_is_where_most_of_the_message_has_been_read():
    # 26 letters have 11 landmarks. The seventh ends at letter 22, and the result costs 26 / 4 + 1.
    alphabet = "abcdefghijklmnopqrstuvwxyz"
    assert depths([alphabet], ["x" * 396, alphabet]) == [math.ceil(100 + 7.5 * 22 / 26)]


def test_an_image_costs_85_tokens():
    image = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}]
    assert depths([FACT], [image, FACT])[0] - depths([FACT], [FACT])[0] == 85 + 1


@pytest.mark.parametrize(
    "results",
    [
        [f"[8 May 2023]\nAna said: {FACT.upper()}"],
        [FACT.replace("Yesterday", "Yesterday (7 May 2023)").replace("shelter", "shelter (in 2022)")],
        [f"{OTHER}\n{FACT}\n{OTHER}"],
        [FACT[:50], OTHER, FACT[50:]],
    ],
    ids=["header", "date notes", "window", "pieces"],
)
def test_a_message_is_found_in_any_unit(results):
    assert depths([f"Ana: {FACT}", OTHER], results) != [None]


@pytest.mark.parametrize("results", [[], [""], [OTHER], [FACT[:45]], [" ".join(reversed(FACT.split()))]])
def test_less_than_most_of_it_is_not_found(results):
    assert depths([FACT, OTHER], results) == [None]


def test_a_lookalike_does_not_count():
    first, second = f"{FACT} Her name is Biscuit.", f"{FACT} His name is Gerald."
    assert depths([first, second], [second]) == [None]
    assert depths([first, second], [first]) != [None]


@pytest.mark.parametrize("text", ["Porto!", "他昨天去了岳麓山看枫叶", FACT])
def test_short_chinese_and_repeated_messages_are_found(text):
    assert depths([text, text, OTHER], [OTHER, text]) != [None]
    assert depths([text, text, OTHER], [OTHER]) == [None]


def test_a_message_without_letters_is_never_found():
    assert depths(["?!"], ["?!", FACT]) == [None]


def test_one_passage_stands_for_a_long_message():
    long = " ".join(f"line{number}" for number in range(2000))
    assert depths([long], [long[5000:5600]]) != [None]
    assert depths([long], [long[5000:5300]]) == [None]


def test_a_group_takes_its_earliest_message():
    either, fact, other = depths([FACT, OTHER], [OTHER, FACT], [["0", "1"], ["0"], ["1"]])
    assert either == other < fact


def test_guards_notice_dropped_words_and_missing_years():
    matcher, question = matcher_for([FACT])
    reading = Reading([f"[May 2023] {FACT}", FACT.removeprefix("Yesterday"), "Order 120234"])
    assert matcher.whole(question, reading) == [True, False]
    assert reading.dated() == 1


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(before=st.text("aß中İ .\n", max_size=60), header=st.text("aß中İ .\n", max_size=60))
def test_depth_is_the_smallest_budget_whose_text_shows_the_message(before, header):
    def shown_within(budget):
        text = header + FACT
        return [before, text[: int(len(text) * (budget - tokens(before) - 1) / (tokens(text) + 1))]]

    [depth] = depths([FACT], [before, header + FACT])
    assert depths([FACT], shown_within(depth + 1e-9)) != [None]
    assert depths([FACT], shown_within(depth - 1)) == [None]


def test_intervals_match_the_textbook():
    wilson = share([1] * 81 + [0] * 182)  # Newcombe 1998's first example
    assert (round(wilson.low, 4), round(wilson.high, 4)) == (0.2553, 0.3662)
    assert share([1.0] * 5).low < 0.6
    paired = change([1, 0, 0, 0] * 25)
    assert (paired.mean, round(paired.high - paired.mean, 3)) == (0.25, 0.085)
    assert (change([0.5]).low, change([0.5]).high) == (-1, 1)
