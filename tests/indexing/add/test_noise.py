"""Colour codes, base64 and a page's markup neither hide words nor fill results."""

import base64
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import InMemory
from minutebook_indexing.add.regions import readable
from minutebook_indexing.data.marks import HIDDEN, Mark, hidden_in
from minutebook_indexing.data.passages import Kind, Passage
from tests.history import message, texts

BLOB = random.Random(0).randbytes(3000)
STYLE = "<style>td{font-family:Helvetica}</style>"
PAGE = f"<html><head>{STYLE}</head><body><p>Your cabin is <b>Puf</b>fin&nbsp;12 at the caf&eacute;.</p></body></html>"


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("\x1b[2K\x1b[1;31mE4471\x1b[0m: bad \x1b]8;;file:///a\x07cast\x1b]8;;\x07", "E4471: bad cast"),
        ('[tool_result] {"out": "\\u001b[32mpassed\\u001b[0m"}', '[tool_result] {"out": "passed"}'),
        (
            f"Tap ![x](data:image/png;base64,{base64.b64encode(BLOB).decode()}) here",
            "Tap ![x](data:image/png;base64,…) here",
        ),
        (f"The scan:\n{base64.encodebytes(BLOB).decode()}Signed on Friday.", "The scan:\n(base64)\nSigned on Friday."),
        (f"Saved:\n{PAGE}", "Saved:\nYour cabin is Puffin 12 at the café."),
        (
            "<html><table><tr><th>who</th><th>age</th></tr><tr><td>Ana</td><td>9</td></tr></table>"
            '<a href="https://a.example/b">More</a><script>if (a<b) go()</script></html>',
            "who | age\nAna | 9\nMore (https://a.example/b)",
        ),
    ],
    ids=range(6),
)
def test_the_words_are_shown_without_the_noise(memory, sent, shown):
    (item,) = texts(memory.add(sent), "anything")
    assert item.endswith(shown)
    assert memory.recent(1)[0].text == sent


@pytest.mark.parametrize(
    "sent",
    [
        f"Is this valid?\n```html\n{PAGE}\n```",
        f"Why does this CSS not apply? {PAGE}",
        "<html><body>{% for it in items %}<li>{{ it }}</li>{% endfor %}</body></html>",
        f"[tool_use Write] {PAGE}",
        'Safari shows <details open><summary class="faq">Shipping</summary></details> twice.',
        'Print it with "\\033[31m" before it.',
        f"My key is ssh-rsa {base64.b64encode(BLOB[:400]).decode()}",
        "ACGT" * 400,
    ],
    ids=range(8),
)
def test_code_and_keys_stay_as_they_were_typed(memory, sent):
    memory.add(message(sent, "assistant"))
    assert "".join(it.text for it in memory.passages(range(len(memory.columns)))) == sent


def test_a_word_is_found_through_a_little_markup_and_by_a_coloured_query():
    memory = InMemory("lexical").add("A cabin.", session_id="1").add("The <b>Puf</b>fin caf&eacute;.", session_id="2")
    assert all("<b>Puf</b>fin" in texts(memory, query)[0] for query in ("puffin", "café", "\x1b[1mpuffin\x1b[0m"))


def test_the_testing_profile_returns_what_was_sent():
    assert texts(InMemory("testing").add(PAGE), "cabin") == [PAGE]


BITS = [
    "<a",
    "<p>",
    "</p>",
    "<m>",
    "</m>",
    "[m]",
    "[/m]",
    "<!--",
    "<style>",
    "```",
    "\n",
    "\x1b[",
    "A1b" * 25,
    "&#0;",
    "&#xD800;",
]


@given(st.lists(st.sampled_from([*BITS, "</html>", "Ana: ", "[Bo] ", "[message 1]\n", "word. "]), max_size=40))
def test_no_mixture_fails_an_add_or_a_search(_loaded, bits):
    memory = _loaded.clear().add("word.", f"Kiln {''.join(bits)}")
    assert "Kiln" in "".join(texts(memory, "kiln"))
    assert all("\0" not in it.text for it in memory.passages(range(len(memory.columns))))


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"src/main/java/com/acme/Billing2/services/invoices/handlers/InvoiceHandler{n}" for n in range(20)),
        "".join(f'<m:Order id="A77{n}" status="shipped" total="42.50" customer="Lopez"></m:Order>' for n in range(6)),
    ],
)
def test_paths_and_xml_are_no_noise(text):
    assert readable(text, "tool") == text


def test_what_stands_beside_noise_keeps_its_meaning():
    assert readable(f"LOGO={'Qk3xZp7L' * 200}\nDB_PORT=5433", "user") == "LOGO=(base64)\nDB_PORT=5433"
    page = "<body><p><del>90</del><ins>70</ins> euros if x<a and so on and on, y>b</p></body>"
    assert readable(page, "user") == "<del>90</del><ins>70</ins> euros if x<a and so on and on, y>b"


def test_an_erasures_mark_on_raw_text_finds_the_readable_text():
    passage = Passage("p", "s", "user", None, "The flat is lovely, and my door code is 482913.")
    mark = Mark(0, HIDDEN, "my door code is \x1b[1m482913\x1b[0m.").as_note(0)
    assert [passage.text[a:b] for a, b in hidden_in(passage, Kind.PROSE, [mark])] == ["my door code is 482913."]
