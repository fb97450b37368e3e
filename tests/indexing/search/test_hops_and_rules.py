"""Evidence that shares few words with its question: the later steps of a chain, and standing rules."""

import pytest

from minutebook_indexing import InMemory, Lead, Together
from tests.history import shown, texts, told

NO_HOPS = {"rewriters.hops": 0}
CHAIN = [
    "The author of Salt Roads is Mira Okonjo.",
    "Mira Okonjo is married to Tobias Venn.",
    "Tobias Venn is a citizen of Ruritania.",
    "The capital of Ruritania is Strelsau.",
]
QUESTION = "What is the capital of the country of citizenship of the spouse of the author of Salt Roads?"


def with_others(memory, *facts):
    """Facts of the same kinds, which match the question as well as the chain's own do."""
    for name in ("Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gorse", "Hazel"):
        others = [
            f"The author of {name} Days is Ann {name}son.",
            f"Bo {name}ley is married to Cy {name}man.",
            f"Di {name}er is a citizen of {name}ia.",
            f"The capital of {name}land is {name}burg.",
        ]
        for fact in others:
            memory.add(fact, session_id=fact)
    return told(memory, *facts)


def test_a_chain_of_four_comes_whole_and_close_together(memory):
    with_others(memory, *CHAIN)
    assert not all(fact in shown(memory, QUESTION, top_k=6, weights=NO_HOPS) for fact in CHAIN)
    assert all(fact in shown(memory, QUESTION, top_k=6) for fact in CHAIN)
    assert ("hops", "Tobias Venn") in memory.search(QUESTION).asked


def test_a_chain_goes_through_the_latest_version_first(memory):
    later = [
        "Mira Okonjo is married to Ugo Sarr.",
        "Ugo Sarr is a citizen of Genovia.",
        "The capital of Genovia is Pyrus.",
    ]
    with_others(memory, *CHAIN, *later)
    assert all(fact in shown(memory, QUESTION, top_k=6) for fact in later)
    found = shown(memory, QUESTION)
    assert found.index("Genovia is Pyrus") < found.index("Ruritania is Strelsau")


@pytest.mark.parametrize(
    ("facts", "question"),
    [
        (["My manager is Odile.", "Odile lives in Ghent."], "Where does my manager live?"),
        (["I ordered a lamp, order A-77812.", "A-77812 was handed to Evri."], "Which courier has my lamp?"),
        (["我的导师是陈默。", "陈默在浙江大学工作。"], "我的导师所在的单位是哪里？"),
    ],
)
def test_a_name_in_a_chat_is_followed(memory, facts, question):
    assert texts(told(memory, *facts), question, top_k=2, withhold=False)[1].endswith(tuple(facts))
    assert memory.search(question).asked


@pytest.mark.parametrize(
    "question", ["Who is the author of Salt Roads?", "Summarise the life of the author of Salt Roads."]
)
def test_a_question_that_is_answered_or_asks_for_no_fact_takes_no_step(memory, question):
    assert not with_others(memory, *CHAIN).search(question).asked


class Follows:
    def __init__(self, lead):
        self.lead = lead

    def follow(self, query, scores, memory, trail):
        return [self.lead]


def test_a_follower_raises_the_passage_that_it_names():
    memory = InMemory("lexical", rewriters={"own": Follows(Lead(0, 2, 99, "a hunch"))})
    found = memory.add("A heron.", session_id="a").add("An otter.", session_id="b").add("A vole.").search("heron")
    assert (found.evidence[0].text[-7:], found.asked) == ("A vole.", [("own", "a hunch")])


@pytest.mark.parametrize(
    "lead", [Lead(0, -1, 99, ""), Lead(0, 2, 99, ""), Lead(0, 1, float("nan"), ""), Lead(0, 1.0, 9, ""), None]
)
def test_a_follower_that_errs_costs_a_warning(lead):
    memory = InMemory("lexical", rewriters={"own": Follows(lead)}).add("A heron.", session_id="a").add("An otter.")
    assert "heron" in texts(memory, "heron")[0]
    assert "rewriters.own failed" in memory.warnings[0]


def test_a_filter_can_put_two_sessions_in_one_item_each_under_its_date():
    class Pairs:
        def withhold(self, query, memory, scores):
            yield Together([len(scores) - 1, len(scores) - 2])

    first = texts(told(InMemory("lexical", filters={"own": Pairs()}), "An otter.", "A heron."), "heron")[0]
    assert first == "[Mon 3 February 2025, 12:00]\nuser: An otter.\n[Mon 10 February 2025, 12:00] user: A heron."


@pytest.mark.parametrize(
    ("rule", "request_"),
    [
        ("From now on, use British English.", "Write a note to the landlord about the kettle."),
        ("From now on, use British English.", "What causes tides?"),
        ("Thanks! In future please cite a source for any claim. Off to lunch.", "What causes tides?"),
        ("Always start function names with 'fn_'.", "Implement a queue in Python."),
        ("Whenever I ask for a recipe, give the weights in grams.", "Can you suggest something for dinner?"),
        ("以后请都用中文回答。", "介绍一下光合作用。"),
    ],
)
def test_a_standing_rule_comes_back_for_a_request_that_it_governs(memory, rule, request_):
    assert rule in shown(with_others(memory, rule), request_, top_k=5)


@pytest.mark.parametrize("rule", ["A: From now on, always use British English.", "T: Always answer in French."])
def test_only_the_user_sets_rules(memory, rule):
    assert not any(it.signals.get("rules") for it in told(memory, rule).search("Write me a limerick.").evidence)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("From now on, use British English.", "From now on, use American English."),
        ("Keep every reply under 50 words.", "New rule: keep every reply under 200 words."),
        ("Always start function names with 'fn_'.", "Going forward, always begin function names with 'do_'."),
    ],
)
def test_a_changed_rule_ends_in_its_latest_form(memory, old, new):
    with_others(memory, old, new)
    (item,) = [it for it in texts(memory, "Write a function that sorts a list.", top_k=5) if new in it]
    assert item.index(old) < item.index(new)


def test_two_rules_both_stand(memory):
    rules = ["Always add type annotations.", "Always add docstrings."]
    assert all(rule in shown(with_others(memory, *rules), "Write a function that sorts.", top_k=5) for rule in rules)
