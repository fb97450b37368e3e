"""Documents, tables, records and code: each passage is found by, and shown with, the context that it needs."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minutebook_indexing import InMemory, Message, Withheld, count_tokens
from minutebook_indexing.add import cut, pieces
from minutebook_indexing.add.cutters import structure
from tests.history import texts

NAMES = [
    f"{first}{last}"
    for first in ("Ash", "Bel", "Cal", "Dun", "Elm", "Fen")
    for last in ("by", "ford", "ham", "ton", "wick", "mere", "ley", "cote")
]
FILLER = "The committee met again and agreed to put the decision off. "
COLUMNS = ("depot", "vans", "drivers", "opened in")
SMALL = {size: InMemory("lexical", cutter={"max_tokens": size}) for size in (16, 40)}


def table(delimiter, names=NAMES, edge=""):
    rows = [COLUMNS, *((name, n, 100 + n, 1950 + n % 70) for n, name in enumerate(names))]
    lines = [f"{edge}{delimiter.join(map(str, row))}{edge[::-1]}\n" for row in rows]
    return "".join([lines[0], *(["|---|:-:|---|---|\n"] if "|" in delimiter else []), *lines[1:]])


def supplier(name, filler=6):
    return {"terms": {"notes": [FILLER] * filler, "penalty": f"{name[::-1].lower()} fee"}, "name": name}


def function(name, opening="def {}(session):\n", line="    rows = session.load({})\n", closing=""):
    return (
        opening.format(name) + "".join(map(line.format, range(40))) + line.format(f"'{name[::-1].lower()}'") + closing
    )


@pytest.fixture
def lexical():
    return InMemory("lexical")


def passage_with(memory, text):
    (found,) = [it for it in memory.passages(range(len(memory.columns))) if text in it.lead + it.text]
    return found


def in_pieces(text, label="document: "):
    size = pieces.CUT_CHARS - len(label)
    return [label + text[start : start + size] for start in range(0, len(text), size)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        table(" | ", edge="| "),
        table(" | "),
        table(","),
        table(";"),
        table("\t"),
        table(", "),
        f"```csv\n{table(',')}```",
    ],
)
def test_a_row_comes_with_its_header_and_title_once(lexical, text, line_end):
    header, row = (next(line for line in text.splitlines() if word in line) for word in ("drivers", "Fenford"))
    lexical.add(f"document: Northern depots\n{text}\nThat is all.".replace("\n", line_end))
    (item,) = texts(lexical, "Fenford", top_k=1, max_tokens=130)
    assert item.splitlines()[1:5] == ["document: Northern depots", "…", header, "…"]
    assert row in item.splitlines()
    assert all(item.count(header) == 1 for item in texts(lexical, "northern drivers") if "ford" in item)
    assert not passage_with(lexical, "That is all").context[1:]


@pytest.mark.parametrize(
    ("old", "new"), [("Dunby", "\nDunby"), ("Dunby", " \nDunby"), ("Ashham", ",,,\nAshham"), ("5\n", "5,\n")]
)
def test_blank_rows_and_trailing_separators_do_not_end_a_table(lexical, old, new):
    lexical.add(
        table(",").replace(old, new) + "\n" + table(",", [name[::-1] for name in NAMES]).replace("vans", "bikes")
    )
    assert passage_with(lexical, "Fenford").context == (",".join(COLUMNS),)
    assert passage_with(lexical, "drofneF").context == ("depot,bikes,drivers,opened in",)


def test_a_header_may_end_with_a_separator(lexical):
    assert passage_with(lexical.add(table(";").replace("\n", ";\n")), "Fenford").context == (";".join(COLUMNS) + ";",)


@pytest.mark.parametrize(("delimiter", "between"), [(",", ""), (",", "Vendors, 2024\n"), (" | ", "")])
def test_a_second_table_is_not_shown_under_the_first_ones_header(lexical, delimiter, between):
    second = table(delimiter, [name[::-1] for name in NAMES]).replace("vans", "bikes")
    assert "bikes" in passage_with(lexical.add(table(delimiter) + between + second), "drofneF").context[-1]
    assert "vans" not in passage_with(lexical, "drofneF").indexed_text


@pytest.mark.parametrize(
    ("header", "row", "odd"),
    [
        ("name,city,team", "{0},{0} town,Sales {0}", "Odd,one,with,more"),
        ("name,built,town", "{},1890,Leeds", "Odd,about 776 B.C.,Athens"),
        ("region,2023,growth", "{},120,5", "Odd,n/a,n/a"),
        ("", "{0},{0}@example.test,Sales {0}", ""),
        ("", "{0},{0} town,Sales", ""),
    ],
)
def test_a_row_of_data_never_becomes_the_header(lexical, header, row, odd):
    rows = [row.format(name) for name in NAMES * 2]
    lexical.add("\n".join(filter(None, [header, rows[0], odd, *rows[1:]])))
    assert {quote for it in lexical.passages(range(len(lexical.columns))) for quote in it.context} == {header} - {""}


@pytest.mark.parametrize(
    "form",
    [
        lambda name: f"Supplier {name}\n{FILLER * 20}The penalty is {name[::-1]}.\n\n",
        lambda name: f"{name}\n{FILLER * 20}The penalty is {name[::-1]}.\n\n",
        lambda name: f"- {name}\n" + f"  - {FILLER}\n" * 20 + f"  - The penalty is {name[::-1]}.\n",
        lambda name: f"# not {name[:2]}\n[{name}]\n" + "some_key = 12345\n" * 70 + f"penalty = {name[::-1]}\n",
    ],
)
def test_one_suppliers_figure_is_never_under_anothers_name(lexical, form):
    (name,) = passage_with(lexical.add("".join(map(form, NAMES[:3]))), "drofhsA").context[:1]
    assert "Ashford" in name
    assert "Ashby" not in passage_with(lexical, "drofhsA").indexed_text


def test_a_first_row_of_values_and_prose_with_commas_are_no_headers(lexical):
    lexical.add(table(",").partition("\n")[2], "Well, I went, as ever, to the market.\n" * 40)
    assert not any(it.context for it in lexical.passages(range(len(lexical.columns))))


def test_a_quoted_cell_may_hold_delimiters_and_line_breaks(lexical):
    lexical.add("name,note,size\n" + "".join(f'{name},"one, and\ntwo about {name}",1\n' for name in NAMES))
    found = passage_with(lexical, "two about Fenford")
    assert (found.context, 'Fenford,"one' in found.text) == (("name,note,size",), True)


def test_a_passage_has_its_headings_and_none_of_another_section(lexical):
    sections = (
        f"## {name}\n\n### Terms\n{FILLER * 20}\n\n```\n# no heading\n```\nIt owes {n}7 euros.\n\n"
        for n, name in enumerate(NAMES[:3])
    )
    lexical.add("# Suppliers\n\n" + "".join(sections))
    assert passage_with(lexical, "It owes 17").context[:3] == ("# Suppliers", "## Ashford", "### Terms")
    assert "## Ashby" not in passage_with(lexical, "It owes 17").indexed_text
    assert not any(it.text.rstrip().endswith(("Terms", *NAMES)) for it in lexical.passages(range(len(lexical.columns))))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrapping", ["{}", "Here it is: {} Thanks.", "```json\n{}\n```", "[tool_result] {}"])
def test_a_record_that_fits_stays_whole_and_a_larger_one_is_named(lexical, indent, wrapping):
    records = [supplier(name, 20 if name == "Ashham" else 2) for name in NAMES[:8]]
    lexical.add(wrapping.format(json.dumps({"page": "Suppliers", "items": records}, indent=indent)))
    small, large = passage_with(lexical, "etochsa fee"), passage_with(lexical, "mahhsa fee")
    assert '"name": "Ashcote"' in small.text
    assert small.context == ('"page": "Suppliers"', '"items": [')
    assert '"name": "Ashham"' in large.indexed_text
    assert '"terms": {' in large.context
    assert "Ashford" not in large.indexed_text
    assert "Ashton" not in large.indexed_text


@pytest.mark.parametrize("shape", [lambda rows: {"columns": COLUMNS, "rows": rows}, lambda rows: [COLUMNS, *rows]])
def test_rows_in_json_get_their_header(lexical, shape):
    lexical.add(json.dumps(shape([[name, n, n, n] for n, name in enumerate(NAMES)])))
    assert json.dumps(COLUMNS) in "".join(passage_with(lexical, "Fenford").context)


def test_json_lines_are_cut_between_records(lexical):
    lexical.add("\n".join(json.dumps(supplier(name, 2)) for name in NAMES))
    assert all(
        json.loads(line) for it in lexical.passages(range(len(lexical.columns))) for line in it.text.splitlines()
    )


@pytest.mark.parametrize(
    ("code", "head"),
    [
        (f"```python\n{function('push')}\n{function('sync')}```", "def sync(session):"),
        (f"# A module\n{function('push')}\n{function('sync')}", "def sync(session):"),
        (function("sync", "class Job:\n  def {}(\n      session,\n  ):\n"), "def sync(\n      session,\n  ):"),
        (
            "".join(
                function(it, "int {}(Db *s) {{\n", "  n = load({});\n  if (n) {{\n    go();\n  }}\n", "}\n")
                for it in ("push", "sync")
            ),
            "int sync(Db *s) {",
        ),
        (
            "jobs:\n" + "".join(function(it, "  {}:\n", "    step: load the rows {}\n") for it in ("push", "sync")),
            "sync:",
        ),
    ],
)
def test_code_comes_with_its_signature(lexical, code, head):
    context = passage_with(lexical.add(code), "cnys").context
    assert context[-1] == head
    assert not any("push" in quote or quote.startswith("#") for quote in context)


def test_a_long_list_of_facts_falls_into_its_lines(lexical):
    lexical.add(
        "Who runs what:\n"
        + "".join(f"{n}. The depot at {name} is run by {name[::-1]}.\n" for n, name in enumerate(NAMES))
    )
    found = passage_with(lexical, "Fenford")
    assert (found.text.count("\n"), found.context) == (1, ("Who runs what:",))


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("label", ["document: ", "Ana: ", ""])
def test_a_word_and_a_number_that_were_cut_read_as_one(lexical, label, apart):
    fact = "The locksmith is Bartholomew Quennell, on 555-0142. "
    for inside in (fact.index("nell"), fact.index("42")):
        size = pieces.CUT_CHARS - len(label) - inside
        first, second = in_pieces((FILLER * 200)[-size:] + fact + FILLER * 30, label)
        lexical.clear()
        if apart:
            lexical.add(first).add("In another session.", session_id="other").add(second)
        else:
            lexical.add(first, second)
        for query in ("Quennell", "555-0142", "Who is the locksmith?"):
            best = texts(lexical, query, top_k=1, max_tokens=600)[0]
            assert best.count(fact.strip()) == best.count("locksmith") == 1


@pytest.mark.parametrize("each_add", [1, 100])
@pytest.mark.parametrize("delimiter", [" | ", ",", None])
def test_a_table_that_was_cut_keeps_its_header(lexical, delimiter, each_add):
    names = [f"{name}{n}" for n in range(30) for name in NAMES]
    text = delimiter and table(delimiter, names)
    sent = in_pieces(text or json.dumps({"header": COLUMNS, "data": [[name, 1, 2, 3] for name in names]}))
    for start in range(0, len(sent), each_add):
        lexical.add(*sent[start : start + each_add])
    assert len(sent) > 3
    for name in names[::7]:
        (best,) = texts(lexical, name, top_k=1, max_tokens=300)
        assert name in best
        assert best.count("drivers") == best.count("document:") == 1


def test_beyond_the_pieces_that_are_read_again_no_row_is_taken_for_a_header(lexical, monkeypatch):
    for module in (cut, pieces):
        monkeypatch.setattr(module, "MOST_PIECES", 1)
    for piece in in_pieces("name,town,trade\n" + "".join(f"{name},Leeds,baker\n" for name in NAMES * 40)):
        lexical.add(piece)
    assert {it.context for it in lexical.passages(range(len(lexical.columns)))} == {(), ("name,town,trade",)}


@pytest.mark.parametrize("other", [Message("assistant", ("Ana: nell.",)), Message("user", ("Ben: nell.",))])
def test_another_speaker_does_not_go_on_from_a_cut_message(lexical, other):
    lexical.add(f"Ana: {(FILLER * 200)[:7990]} Quen").add(other)
    assert not lexical.columns.resumes.any()


def test_the_end_of_a_withheld_piece_is_not_shown_as_the_next_ones_lead():
    class FirstMessage:
        def withhold(self, query, memory, scores):
            yield Withheld(memory.columns.passages_of(0), "secret")

    memory = InMemory("lexical", filters={"mine": FirstMessage()})
    memory.add(*in_pieces("Vault papers\n" + (FILLER * 200)[-7960:] + "The code is 4417 and the door is red."))
    assert texts(memory, "door code") == ["[message 2]\ndocument: …and the door is red."]


@pytest.mark.parametrize("limit", ["MOST_CHARS", "MOST_LINES", "MOST_MARKDOWN_LINES"])
def test_a_text_past_a_limit_is_stored_whole_without_its_headings(lexical, monkeypatch, limit):
    monkeypatch.setattr(structure, limit, 20)
    passages = lexical.add(text := "# Minutes\n" + f"{FILLER}\n\n" * 30).passages(range(len(lexical.columns)))
    assert ("".join(it.text for it in passages), {it.context for it in passages}) == (text, {()})


SCRAPS = [
    *(
        "{",
        "}",
        "[",
        "]",
        '"',
        '"name": ',
        '"x"',
        ", ",
        ": ",
        "12",
        "null",
        "\\",
        "NaN",
        "1e999",
        '{"a": [',
        '["a", "b"], ',
    ),
    *(
        "\n",
        "\r\n",
        "\r",
        "\n\n",
        "    ",
        "\t",
        "# ",
        "## Head\n",
        "---\n",
        "===\n",
        "```",
        "~~~\n",
        "**Bold**\n",
        "> ",
    ),
    *(
        "| a | b |\n",
        "|---|---|\n",
        "a,b,c\n",
        "x,y,z\n" * 4,
        "- ",
        "1. ",
        "It is so.\n" * 7,
        "def f(x):\n  ",
        "if x {\n ",
        "}\n",
    ),
    *("word ", "汉字", "\u2028", "\x0c", "Ana: ", "[tool_result] ", "yesterday ", "Forwarded message\n", "“", "x" * 70),
]


@given(st.lists(st.tuples(st.sampled_from(SCRAPS), st.integers(1, 5)), max_size=60), st.sampled_from([16, 40]))
@settings(max_examples=400)
def test_any_text_is_cut_without_an_error_and_loses_nothing(scraps, size):
    text = "".join(scrap * count for scrap, count in scraps)
    memory = SMALL[size].clear().add(Message("user", (text,), 10**12 + 1))
    passages = memory.passages(range(len(memory.columns)))
    assert not memory.warnings
    assert "".join("".join(it.text for it in passages).split()) == "".join(text.split())
    assert all(count_tokens(it.text.rstrip()) <= size and all(quote in text for quote in it.context) for it in passages)
    assert bool(memory.search("word yesterday").evidence) == bool(text.strip())


@given(
    st.recursive(
        st.sampled_from([1, "word", FILLER * 2, None]),
        lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.sampled_from(["name", "a", 'é"']), inner),
    ),
    st.floats(0, 1),
)
def test_json_that_breaks_off_anywhere_loses_nothing(value, share):
    text = json.dumps({"root": value})
    text = text[: max(1, round(share * len(text)))]
    memory = SMALL[16].clear().add(text)
    assert "".join("".join(it.text for it in memory.passages(range(len(memory.columns)))).split()) == "".join(
        text.split()
    )
    assert not memory.warnings


@pytest.mark.parametrize(
    "text",
    [
        '{"a":' * 5000,
        "[[" * 5000,
        '["a",\n' * 12000,
        "".join(" " * n + "def f():\n" for n in range(400)),
        "```\n" + "x\n" * 900,
        'a,b,c\n1,2,3\n"' + "x\n" * 900,
    ],
)
def test_deep_and_unclosed_structure_is_no_error(lexical, text):
    assert 1 < len(lexical.add(text).columns) < 5000
    assert not lexical.warnings
