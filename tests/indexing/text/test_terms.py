import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import terms
from minutebook_indexing.text.terms import MAX_TERM_CHARS


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("running", "She runs daily"),
        ("buy", "I bought it"),
        ("Ana", "Ana’s bike"),
        ("cafe zurich", "Café ZÜRICH"),
        ("café", "cafe\u0301"),
        ("Strasse", "Straße"),
        ("abc123", "ＡＢＣ１２３"),
        ("1200", "it cost $1,200"),
        ("咖啡", "我喜欢喝咖啡。"),
        ("猫", "我家的猫很胖"),
        ("iPhone", "我买了iPhone手机"),
        ("タワー", "東京タワーに行った"),
        ("ﾀﾜｰ", "東京タワーに行った"),
        ("서울", "서울에서 만났다"),
        ("กาแฟ", "ฉันชอบดื่มกาแฟมาก"),
        ("किताब", "मेरी किताब कहाँ है"),
        ("Москва", "МОСКВА большая"),
        ("كتاب", "هذا كِتَاب"),
        ("🐕", "new 🐕!"),
        ("http client", "HTTPClient"),
        ("user id", "get_user_id()"),
        ("compiler.py", "django/db/sql/compiler.py"),
        ("sql", "django/db/sql/compiler.py"),
        ("src/app/main.py", r"src\app\main.py"),
        ("KeyError", "raise KeyError('x')"),
    ],
)
def test_a_word_is_found_however_it_is_written(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


@pytest.mark.parametrize(
    ("one", "other"), [("काम", "कम"), ("ป่า", "ปา"), ("get_user", "user_get"), ("Step 14", "Step 1 4")]
)
def test_what_differs_stays_different(one, other):
    assert not set(terms(one)) <= set(terms(other))


def test_stop_words_count_only_when_there_is_nothing_else():
    assert terms("the dog and I") == ["dog"]
    assert terms("The Who") == ["the", "who"]


@given(st.text())
def test_any_text_gives_terms_that_can_be_stored(text):
    for term in terms(text * 3):
        assert 0 < len(term) <= MAX_TERM_CHARS + len(" 123456")
        assert "\0" not in term


@given(st.text("abAZ019_ -./\\@':,#\n", max_size=30))
def test_a_letter_beyond_ascii_changes_no_other_term(text):
    assert terms(f"kettle {text} ; ж") == [*terms(f"kettle {text}"), "ж"]
