import pytest

from minutebook_indexing.search.read import WINDOWS, pieces_of
from minutebook_indexing.text.scripts import legible

FILLER = "The committee reviewed the quarterly figures at length. " * 4000


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("  Where is my key? ", "Where is my key?"),
        (FILLER + "Where is my key?", "Where is my key?"),
        (FILLER + "Where is my key?\nAnswer briefly.", "Where is my key?"),
        (FILLER + "\nName my first pet.", "Name my first pet."),
        ("Where is my key?\n" + FILLER, "Where is my key?"),
        (FILLER + "我的钥匙在哪里？", "我的钥匙在哪里？"),
        ("Crash in order_by\n" + FILLER[:2000], "Crash in order_by"),
    ],
    ids=lambda value: value[-20:],
)
def test_the_question_is_picked_out_and_little_else_is_read(text, question):
    found, pieces = pieces_of(text)
    assert found == question
    assert sum(len(piece.windows) for piece in pieces) <= 1 + WINDOWS


def test_legibility_is_the_share_in_the_embedders_scripts():
    assert legible("my café", ("Latin",)) == 1
    assert legible("我的猫", ("Latin",)) == 0
    assert legible("猫 cat", ("Latin",)) == 0.5
    assert legible("我的猫", ()) == 1
