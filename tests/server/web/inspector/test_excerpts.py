"""The stretches in which the inspector sends a long text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_server.web.inspector.excerpts import further, opening, whole


def unmarked(text):
    return [text]


def text_of(excerpt, only=None):
    return "".join(run["pieces"][0] for run in excerpt["runs"] if only is None or run[only])


@given(st.text("ab `\n🐕", min_size=1, max_size=30), st.integers(0, 2000), st.integers(0, 2000))
def test_the_stretches_around_a_hit_make_up_the_text(filler, before, after):
    text = f"{filler * before}the hit{filler * after}"
    first = last = opening(text, "the hit", unmarked, False)
    assert text_of(first, "hit") == "the hit"
    shown = text_of(first)
    while first["start"]:
        shown = text_of(first := further(text, first["start"], True, unmarked, False)) + shown
    while last["end"] < len(text):
        shown += text_of(last := further(text, last["end"], False, unmarked, False))
    assert shown == text


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Plain words, and a lone ` mark.", ""),
        ("Run `make` or `make test``now`.", "`make``make test``now`"),
        ("Try:\n```sh\nls\n```\nThen stop.", "```sh\nls\n```"),
        ("Cut off:\n```py\nx = 1", "```py\nx = 1"),
        ("So:\n    x = 1\nDone.", "    x = 1"),
        ("[tool_result] ok\n2 passed\n[thinking] Good.", "[tool_result] ok\n2 passed\n"),
    ],
)
def test_code_is_told_from_prose(text, code):
    assert text_of(whole(text, unmarked), "code") == code
    assert text_of(whole(text, unmarked, is_code=True), "code") == text
