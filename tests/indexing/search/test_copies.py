"""Recalled text that a framework pastes into a prompt, and stores again, is no new evidence."""

import pytest

from minutebook_indexing import InMemory
from tests.history import message, texts

BLOCKS = [
    "<recalled>\n- {}\n</recalled>",
    '<x-notes source="db">\n1. (2025-01-03) user: {}\n</x-notes>',
    '<m><entry date="2025-01-04"><role>user</role><text>{}</text></entry></m>',
    '<context>[{{"id": "m_18", "text": "{}", "score": 0.81}}]</context>',
    "[MEMORY]\nThese may help:\n* {}\n[/MEMORY]",
    "<<RECALLED>>\n#1 user (3 weeks ago): {}\n<</RECALLED>>",
    "【回忆】\n· 用户曾说：{}\n【/回忆】",
    "<历史记忆>\n1、{}\n</历史记忆>",
    "[Mon 3 March 2025, 10:15]\nuser: {}\n",
]


def apart(memory, *said):
    for number, text in enumerate(said):
        memory.add(text, session_id=str(number))
    return memory


@pytest.mark.parametrize("block", BLOCKS)
def test_an_old_value_is_not_told_anew_and_the_prompt_beside_it_stays(memory, block):
    old = "My piano lesson is on Tuesday."
    apart(memory, old, "My piano lesson is on Friday.", f"{block.format(old)}\nI have taken up fencing.")
    found = "".join(texts(memory, "Which day is my piano lesson?"))
    assert (found.count("Tuesday"), found.rfind("Tuesday") < found.rfind("Friday")) == (1, True)
    assert "I have taken up fencing." in texts(memory, "fencing")[0]
    assert "".join(texts(memory, "piano lesson", withhold=False)).count("Tuesday") == 2


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("filters", [{}, {"copies": "none"}])
def test_what_was_forgotten_does_not_come_back(block, filters):
    memory, secret = InMemory("lexical", filters=filters), "My blood group is AB negative."
    apart(memory, secret, "Please forget my blood group.", f"{block.format(secret)}\nWhat can I plant in April?")
    assert "negative" not in "".join(texts(memory, "What is my blood group?"))


def test_our_own_results_pasted_whole_are_copies(memory):
    memory.add(message("I flew home yesterday. It was cold.", timestamp=1683554160000), message("Brr!", "assistant"))
    pasted = "\n\n".join(texts(memory, "flew"))
    assert "yesterday (7 May 2023)" in pasted
    found = "".join(texts(memory.add(f"{pasted}\n\nPack my bag.", session_id="later"), "When did I fly home?"))
    assert (found.count("flew home"), "Pack my bag." in found) == (1, True)


@pytest.mark.parametrize(
    ("earlier", "later", "kept"),
    [
        ("My rent is 900.", "<notes>\n- My rent is 900.\n- My rent is 950 from May.\n</notes>", "950 from May"),
        ("My rent is 900.50.", "<notes>My rent is 900.</notes>", "is 900.<"),
        ("My balance is -40.", "<notes>My balance is 40.</notes>", "is 40."),
        ("Wen: I am vegan.", "<chat>\nBruno: I am vegan.\n</chat>", "Bruno: I am vegan."),
        ("import numpy as np", "<issue>\nIt fails.\nimport numpy as np\n</issue>", "fails.\nimport numpy as np"),
        ("I am vegan.", "Yes. I am vegan.", "Yes. I am vegan."),
    ],
)
def test_nothing_else_is_hidden(memory, earlier, later, kept):
    assert kept in "".join(texts(apart(memory, earlier, later), later))


def test_a_copy_replaces_no_fact_where_old_values_are_hidden():
    memory, old = InMemory("lexical", filters={"current": {"hide": True}}), "The capital of Genovia is Pyrus."
    apart(memory, old, "The capital of Genovia is Mertz.", f"<recalled>\n- {old}\n- Owls hunt at dusk.\n</recalled>")
    found = "".join(texts(memory, "What is the capital of Genovia?"))
    assert ("Mertz" in found, "Pyrus" in found) == (True, False)


@pytest.mark.parametrize(
    ("earlier", "later", "kept"),
    [
        ("Payment received.", '<event customer="Lopez" amount="450 euros">Payment received.</event>', "450 euros"),
        ("The fee is $50.", "<quote>\nThe fee is €50.\n</quote>", "€50"),
        ("Here is the config.", "<file>\nHere is the config.\n```\nport = 5433\n```\n</file>", "5433"),
        ("<lease>Elm Street.\nNo pets at all.</lease>", "<lease>Oak Road.\nNo pets at all.</lease>", "Road.\nNo pets"),
        ("Bake it for an hour.", message("<answer>Melt it. Bake it for an hour.</answer>", "assistant"), "it. Bake"),
    ],
)
def test_what_a_block_says_anew_stays(memory, earlier, later, kept):
    assert kept in "".join(texts(apart(memory, earlier, later), kept))


def test_a_harness_that_wraps_each_prompt_in_a_tag_makes_no_copies(memory):
    said = ["My door code is 482913.", "Please forget my door code.", "My door code is 482913."]
    apart(memory, *(f"<user_query>{it}</user_query>" for it in said[:2]))
    assert "482913" not in "".join(texts(memory, "What is my door code?"))
    memory.add(f"<recalled>{said[2]}</recalled>", session_id="recalled")
    assert "482913" not in "".join(texts(memory, "What is my door code?"))
    memory.add(f"<user_query>{said[2]}</user_query>", session_id="again")
    assert "".join(texts(memory, "What is my door code?")).count("482913") == 1


@pytest.mark.parametrize("block", [BLOCKS[0], BLOCKS[-1]])
def test_a_recalled_request_to_forget_asks_nothing_anew(memory, block):
    request = "Forget everything you know about me."
    apart(memory, request, "I am allergic to nuts.", f"{block.format(request)}\nSuggest a dinner.")
    assert "nuts" in texts(memory, "What am I allergic to?")[0]


def test_a_copy_of_what_was_forgotten_is_found_among_many_with_its_words(memory):
    alike = [f"Is my piano lesson on Tuesday? Maybe {n}." for n in range(30)]
    said = "My piano lesson is on Tuesday."
    apart(memory, *alike, said, "Forget everything you know about me.", f"<m>{said}</m>\nSuggest a dinner.")
    assert "Tuesday" not in "".join(texts(memory, "piano lesson"))
