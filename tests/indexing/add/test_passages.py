import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import Image, Kind, Message, Note
from minutebook_indexing.add.cut import cut
from minutebook_indexing.add.spans import Slicer
from minutebook_indexing.data.requests import Add
from minutebook_indexing.text.slices import PASSAGE_TOKENS, slices
from minutebook_indexing.text.speakers import split_label
from minutebook_indexing.text.tokens import count_tokens

PLAINLY = Slicer(None, PASSAGE_TOKENS, pytest.fail)


def cuts(*texts, role="user"):
    return list(cut(Add(b"write", "session", [Message(role, (text,)) for text in texts]), PLAINLY))


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "汉字", "。", "x" * 300, " " * 40]), max_size=200))
def test_slices_fit_and_lose_nothing_but_blank_space(pieces):
    text = "".join(pieces)
    found = list(slices(text))
    assert all(text.startswith(piece, offset) and count_tokens(piece) <= PASSAGE_TOKENS for offset, piece in found)
    assert "".join("".join(piece for _, piece in found).split()) == "".join(text.split())


def test_prose_is_cut_at_sentences_and_code_at_lines():
    assert all(piece.endswith("here. ") for _, piece in slices("A sentence of some length stands here. " * 100))
    assert all(piece.endswith("\n") for _, piece in slices("total = a.sum(). real + 1\n" * 100))


def test_a_trajectory_is_cut_at_its_events():
    found = cuts('I will look.\n[tool_use Read] {"path": "a.py"}\n[tool_result] ok\n[thinking] hm', role="assistant")
    assert [piece.kind for piece in found] == [Kind.PROSE, Kind.TOOL_USE, Kind.TOOL_RESULT, Kind.THINKING]
    assert [piece.opens for piece in found] == [True, False, False, False]


def test_ids_are_distinct_and_depend_only_on_the_write_and_the_place():
    ids = [piece.passage.id for piece in cuts("same", "same", "long " * 1000)]
    assert len(set(ids)) == len(ids) > 3
    assert ids == [piece.passage.id for piece in cuts("same", "same", "long " * 1000)]


def test_a_note_follows_its_image_or_its_last_source():
    image = Image(b"bytes", "image/png")
    messages = [Message("user", ("before", image, "after")), Message("user", ("next",))]
    notes = [Note("fact", (0, 1), "facts", "1"), Note("sign", (0,), "OCR", "1", image.digest)]
    texts = [piece.passage.text for piece in cut(Add(b"write", "session", messages, notes), PLAINLY)]
    assert texts == ["before", "", "sign", "after", "next", "fact"]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Ana: hello", "Ana"),
        ("Ana Lopez: hello", "Ana Lopez"),
        ("document: a table", "document"),
        ("李明：你好", "李明"),
        ("https://example.org", ""),
        ("Note: bring a coat", ""),
        ("ValueError: bad", ""),
        ("Step 14: go north", ""),
        ("Here is the thing: no", ""),
    ],
)
def test_a_label_is_a_name_and_not_any_colon(text, label):
    assert split_label(text)[0] == label
