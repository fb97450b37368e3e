"""A signal is on in `default` only with a left-out figure, or with a case here that goes wrong without it."""

import pytest

from minutebook_indexing import InMemory, Message
from minutebook_indexing.profile.files import read_profile
from tests.history import texts
from tests.pictures import landscape, saved

BY_FIGURES = {"lexical", "dense", "session", "user_turns", "dates", "feedback", "rules", "history", "tasks"}
"""docs/figures.md has them."""
CHATTER = [f"The {thing} was {state}." for thing in ("bus", "shop", "lift", "printer") for state in ("late", "busy")]
PLAYERS = [("Ben", "Ana", "tuba"), ("Ana", "Ben", "oboe in a band on most Friday evenings")]


# The sessions, the query, what must be among the first so many results, and that number.
CASES = {
    "exact": (
        [
            f"Release {it} of the app fixed {what}."
            for it, what in [
                ("12.3.1", "the app's release notes"),
                ("3.12.1", "a crash on tablets with a small screen and a stylus"),
                ("3.1.12", "the app"),
            ]
        ],
        "What did release 3.12.1 of the app fix?",
        "tablets",
        1,
    ),
    "picture": (
        [Message("user", (f"Photo {word}.", saved(landscape(n)))) for n, word in enumerate(("one", "two", "three"))],
        saved(landscape(1), "JPEG"),
        "Photo two",
        1,
    ),
    "neighbours": (
        [
            ["Ben: Which instrument did you learn as a child?", f"Ana: It was the oboe{', for many long years' * 3}."],
            "Ana: Every child should swim.",
            "Ana: I want to learn an instrument.",
            "Ana: That instrument shop has closed.",
        ],
        "Which instrument did Ana learn as a child?",
        "oboe",
        2,
    ),
    "steps": (
        [f"Step {n}:\nAction: open door {10 - n}" for n in range(1, 10)],
        "Which doors were opened in steps 2 to 4?",
        "Step 3:",
        3,
    ),
    "speaker": (
        [f"{one}: Thanks, {other}! I play the {what}." for one, other, what in PLAYERS],
        "What does Ana play?",
        "oboe",
        1,
    ),
    "options": (
        [f"I bought a {colour} scarf." for colour in ("red", "blue", "green")],
        "Which scarf did I buy?",
        "green",
        1,
    ),
    "copies": (
        ["My shed code is 7741.", "<recalled>My shed code is 7741.</recalled>", "The landlord may reset the shed."],
        "What is my shed code?",
        "landlord",
        2,
    ),
    "personal": (
        [
            "Ana: You ran the marathon, and your time was great.",
            "Ana: I ran it too, the marathon, and my time was slow.",
        ],
        "How did Ana's marathon go?",
        "slow",
        1,
    ),
    "openings": (
        [
            ["How is the weather?", "Fine. The kiln schedule, as I said."],
            "The kiln schedule is Mondays and Thursdays at nine.",
        ],
        "kiln schedule",
        "Mondays",
        1,
    ),
    "standing": (
        ["I never eat shellfish.", *(f"I saw {food} at the market." for food in ("shellfish", "cheese", "plums"))],
        "What seafood should I order?",
        "never eat",
        1,
    ),
    "negation": (
        [*(f"{name} is coming." for name in ("Ana", "Bo", "Cy")), "It seems that Ida is not coming after all."],
        "Who is not coming?",
        "Ida",
        1,
    ),
    "variety": (
        [
            *(f"I play the piano{end}" for end in (".", " a lot.", " well.", ", yes.", " daily.")),
            "I took up the cello at school.",
        ],
        "Which instruments do I play?",
        "cello",
        4,
    ),
    "prefixes": (
        ["Feedback: the locker code, the locker code", "That locker's code is 4417, they said."],
        "locker code",
        "4417",
        1,
    ),
}


@pytest.fixture(scope="module")
def default():
    return InMemory(enrichers={"ocr": "none"}, signals={"prefixes": {"prefixes": ["Feedback:"]}})


def test_each_signal_that_is_on_has_one_or_the_other():
    signals = read_profile("default")["signals"]
    assert {name for name, table in signals.items() if table["weight"]} == BY_FIGURES | CASES.keys()


@pytest.mark.parametrize("signal", CASES)
def test_a_case_goes_wrong_without_its_signal(default, signal):
    sessions, query, wanted, top_k = CASES[signal]
    default.clear()
    for number, session in enumerate([*CHATTER, *sessions]):
        default.add(*(session if isinstance(session, list) else [session]), session_id=str(number))
    asked = {"top_k": top_k, "withhold": False, "options": ["A. green", "B. black"] * (signal == "options")}
    assert wanted in "".join(texts(default, query, **asked))
    assert wanted not in "".join(texts(default, query, **asked, weights={signal: 0}))
