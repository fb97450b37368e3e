"""Each signal on a small history made for it. The default profile, since the signals must work together."""

from datetime import UTC, datetime
from functools import partial
from itertools import pairwise

import pytest

from minutebook_indexing import InMemory
from tests.history import message, texts

CHATTER = [
    "The printer on the second floor is jammed.",
    "Tomatoes need more sun than basil.",
    "The bus timetable has a gap around noon.",
    "Chess openings take a while to learn.",
    "The museum closes early in winter.",
    "Fresh bread keeps badly in the fridge.",
]


def at(year, month, day):
    return int(datetime(year, month, day, 12, tzinfo=UTC).timestamp() * 1000)


@pytest.fixture
def tell(memory):
    """Stores each message, or each list of them, as a session of its own."""

    def add(*sessions):
        for session in sessions:
            messages = session if isinstance(session, list) else [session]
            memory.add(*messages, session_id=str(messages))

    add(*CHATTER)
    return add


@pytest.fixture
def ask(memory):
    return partial(texts, memory)


def test_shares_add_up_to_the_score_and_a_weight_of_zero_removes_one(memory, tell):
    tell("I keep my passport in the blue drawer.")
    items = memory.search("Where is my passport?").evidence
    assert [item.score for item in items] == sorted((item.score for item in items), reverse=True)
    assert all(sum(item.signals.values()) == pytest.approx(item.score, abs=1e-4) for item in items)
    assert items[0].signals["dense"] > 0 < items[0].signals["lexical"]
    assert "dense" not in memory.search("Where is my passport?", weights={"dense": 0}).evidence[0].signals


def test_meaning_is_found_without_a_shared_word(tell, ask):
    tell("Our beagle chewed through the leash.")
    assert "beagle" in ask("dog")[0]


def test_a_short_reply_comes_with_its_question(tell, ask):
    tell([message("Ben: How many cats do you have?"), message("Ana: Two, both tabbies.")])
    assert ask("tabbies", top_k=1)[0].endswith("Ben: How many cats do you have?\nAna: Two, both tabbies.")
    assert "tabbies" in ask("How many cats does Ana have?", top_k=1)[0]


def test_the_named_speaker_comes_first(tell, ask):
    tell("Ana Lopez: Ben, I play the cello.", "Ben: Ana, I play the oboe.")
    assert "cello" in ask("What does Ana play?")[0]
    assert "oboe" in ask("What does Ben play?")[0]


def test_i_means_the_user_and_you_the_assistant(tell, ask):
    tell("I run this project on Postgres.", message("For a project database, choose SQLite.", "assistant"))
    assert "Postgres" in ask("Which database does my project run on?")[0]
    assert "SQLite" in ask("Which database did you tell me to choose?")[0]


@pytest.mark.parametrize(
    ("when", "dish"),
    [("on 3 March 2023", "ramen"), ("in August", "paella"), ("2023年3月3日", "ramen"), ("on 9 May 2023", "tacos")],
)
def test_a_named_date_picks_its_period(tell, ask, when, dish):
    tell(
        message("For dinner we ate ramen.", timestamp=at(2023, 3, 3)),
        message("For dinner we ate paella.", timestamp=at(2023, 8, 20)),
        message("For dinner we ate tacos yesterday.", timestamp=at(2023, 5, 10)),
        message("A clock that was set wrongly.", timestamp=at(9000, 1, 1)),
    )
    assert dish in ask(f"What did we eat for dinner {when}?")[0]
    assert "dinner" in ask("What did we eat for dinner on 31 February 99999?")[0]


def test_options_never_outweigh_the_question(tell, ask):
    tell("My sister lives in Lisbon.")
    assert "Lisbon" in ask("Where does my sister live?", options=[f"A. {text}" * 9 for text in CHATTER])[0]


def test_a_taste_is_found_by_a_request_that_shares_no_word(tell, ask):
    tell("I never eat shellfish.", *(f"I saw {food} at the market." for food in ("shellfish", "cheese", "plums")))
    assert "never eat" in ask("What seafood should I order?")[0]
    assert "never eat" not in ask("What seafood should I order?", weights={"standing": -1.5}, withhold=False)[0]


@pytest.mark.parametrize("change", ["Sold the Corolla last week.", "Bad news about the Corolla. It got replaced."])
def test_a_later_change_comes_back_with_the_fact(tell, ask, change):
    tell(
        message("The car that I drive is a red Corolla.", timestamp=at(2023, 1, 5)),
        message("I drive the kids to school.", timestamp=at(2023, 2, 1)),
        message(change, timestamp=at(2023, 6, 1)),
    )
    (first,) = ask("What car do I drive?", top_k=1)
    assert first.index("red Corolla") < first.index(change[:16])


def test_listed_prefixes_rank_lower():
    memory = InMemory("lexical", signals={"prefixes": {"prefixes": ["100% feedback:"]}})
    for text in (
        "user: 100% feedback: the locker code, the locker code",
        "The code of that locker is 4417, they said.",
    ):
        memory.add(text, session_id=text)
    assert "4417" in texts(memory, "locker code")[0]
    assert "feedback" in texts(memory, "locker code", weights={"prefixes": 0})[0]


def trajectory(task, error, edit, closing):
    progress = [message(f"[tool_result] collected {n} items, tests running in {n}.2s", "user") for n in range(8)]
    return [
        message(task),
        message('[tool_use Bash] {"command": "pytest"}', "assistant"),
        message(f"[tool_result] {error}"),
        *progress,
        message(f'[tool_use Edit] {{"new_string": "{edit}"}}', "assistant"),
        *progress,
        message(closing, "assistant"),
    ]


def test_a_complaint_is_shown_under_its_task(memory, tell, ask):
    tell(
        trajectory(
            "Uploads fail\nSince Monday.", "ZeroDivisionError in src/net/rate_limit.py", "max(n, 1)", "Guarded."
        ),
        trajectory("Sort the menu", "AssertionError in ui/menu.py", "sorted(entries)", "Ordered by name."),
    )

    def scores(query):
        return [item.score for item in memory.search(query, top_k=6).evidence]

    for query in ("ZeroDivisionError", "rate_limit.py", "zero division"):
        found = ask(query, top_k=5)
        assert "ZeroDivisionError" in found[0]
        assert "Uploads fail" in found[0]
        assert all(first - second > 1e-4 for first, second in pairwise(scores(query)))
    assert "collected" not in ask("the tests fail on the menu", max_tokens=60)[0]


def test_a_step_is_found_by_its_number(tell, ask):
    steps = [f"Step {n}:\nAction: open door {15 - n}\nObservation: room {n * 7}" for n in range(1, 16)]
    tell(["\n".join(steps)])
    assert "Step 14:" in ask("What happened at step 14?", max_tokens=35)[0]
    found = "\n".join(ask("Which doors were opened in steps 3 to 5?", max_tokens=75))
    assert all(f"Step {n}:" in found for n in (3, 4, 5))
