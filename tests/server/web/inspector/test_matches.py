import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import terms
from minutebook_server.web.inspector.matches import Matcher


def split(query, text):
    return Matcher().split(text, set(terms(query)) & set(terms(text)))


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("Where does the dog run?", "The dogs were running; the doggerel ran on.", ["dogs", "running", "ran"]),
        ("zurich cafe", "In Zürich's CAFÉS", ["Zürich", "CAFÉS"]),
        ("client", "src/httpClient.py and http_client, not clientele", ["Client", "client"]),
        ("httpClient.py", "See (src/net/httpClient.py).", ["httpClient.py"]),
        ("1200", "It cost $1,200, not 12000.", ["1,200"]),
        ("花生", "不过我对花生过敏。", ["花生"]),
        ("🐕 name", "🎉my 🐕!", ["🐕"]),
        ("the cat", "the mat", []),
    ],
)
def test_the_words_that_gave_a_term_are_marked(query, text, marked):
    assert split(query, text)[1::2] == marked


texts = st.text("abAB_./' 1,é\u0301花生の서ก้\n🐕", max_size=40)


@given(texts, texts)
def test_pieces_keep_the_text_and_the_marks_hold_every_match(query, text):
    pieces = split(query, text)
    assert "".join(pieces) == text
    assert all(pieces[1::2])
    single = {term for term in set(terms(query)) & set(terms(text)) if " " not in term}
    assert single <= {term for piece in pieces[1::2] for term in terms(piece)}
