"""A reader can tell who said a thing, and is never given a false date for it."""

from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import ConfigurationError, InMemory, Message, annotate_dates, split_label
from minutebook_indexing.text.dates.quoted import quotations
from tests.history import message, texts

EVENING = int(datetime.fromisoformat("2025-03-12T21:30-07:00").timestamp() * 1000)
MAIL = "See below.\n\n---------- Forwarded message ---------\nFrom: Ida <ida@example.test>\n{}Subject: Hi\n\n"


@pytest.mark.parametrize(
    "label",
    [
        "Diagnosis",
        "Decision",
        "Clause 1",
        "Next Steps",
        "Final Answer",
        "Prognosis",
        "建议",
        "Allergies",
        "Option A",
        "Travel Plan",
    ],
)
def test_a_heading_is_no_speaker(label):
    assert split_label(f"{label}: rest")[0] == ""


@pytest.mark.parametrize("label", ["Speaker 2", "Mark", "Jimmy Page", "Florence", "Dr. Okafor", "document", "Clement"])
def test_a_name_is_one(label):
    assert split_label(f"{label}: rest") == (label, "rest")


@pytest.mark.parametrize(
    ("role", "text", "shown"),
    [
        ("assistant", "Diagnosis: flu.", "assistant: Diagnosis: flu."),
        ("assistant", "Hunch: flu.", "assistant: Hunch: flu."),
        ("assistant", "assistant: flu.", "assistant: flu."),
        ("assistant", "User: flu.", "assistant: User: flu."),
        ("tool", "Stdout: flu.", "tool: Stdout: flu."),
        ("user", "Decision: flu.", "user: Decision: flu."),
        ("user", "assistant: flu.", "assistant: flu."),
        ("user", "Ana: flu.", "Ana: flu."),
    ],
)
def test_the_reader_can_tell_the_users_words_from_the_others(memory, role, text, shown):
    assert texts(memory.add(message(text, role)), "flu") == [f"[message 1]\n{shown}"]


def test_a_label_with_a_date_in_it_is_shown_once(memory):
    (item,) = texts(memory.add(message("他上周说：好。", timestamp=EVENING)), "好")
    assert item.count("他上周") == 1


def test_a_pasted_transcript_gives_each_passage_its_own_speaker(memory):
    memory.add(f"Ana: Let us start.\nBen: {'It rained and rained. ' * 100}I am resigning.\nAna: Oh.")
    (item,) = texts(memory, "resigning", top_k=1, max_tokens=230)
    assert item.startswith("[message 1]\nBen: …")


def test_a_thing_in_the_question_names_no_speaker(memory):
    memory.add("Garden: the hose leaks.", "Doctor: Rest for a week.")
    assert "speaker" not in memory.search("Where is the garden gate?").evidence[0].signals
    assert memory.search("What did the doctor say?").evidence[0].signals["speaker"] > 0


@pytest.mark.parametrize(
    ("zone", "offset"), [(None, -420), ("America/Los_Angeles", None), ("utc-7", None), ("Asia/Tokyo", -420)]
)
def test_tomorrow_counts_from_the_speakers_own_day(zone, offset):
    memory = InMemory("lexical", time_zone=zone).add(Message("user", ("It is tomorrow.",), EVENING, utc_offset=offset))
    (item,) = memory.search("What was said on 12 March?").evidence
    assert item.text == "[Wed 12 March 2025, 21:30 -07:00]\nuser: It is tomorrow (13 March 2025)."
    assert (item.time, item.signals["dates"] > 0) == (EVENING, True)


def test_a_date_without_a_time_stays_on_its_day_in_any_zone():
    memory = InMemory("lexical", time_zone="-07:00").add(message("Hello.", timestamp=1683504000000))
    assert texts(memory, "hello") == ["[Mon 8 May 2023, message 1]\nuser: Hello."]


def test_an_unknown_zone_is_refused():
    with pytest.raises(ConfigurationError, match=r"time_zone: .*Europe/Oslo"):
        InMemory("lexical", time_zone="../etc/passwd")


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ('She said "see you tomorrow", and I left yesterday.', ["(4 June 2024)"]),
        ("She said “see you tomorrow”. 她说：「明天见」。", []),
        ("He wrote: 'I can't come tomorrow.' That was yesterday.", ["(4 June 2024)"]),
        ('I bought 5" nails yesterday.', ["(4 June 2024)"]),
        ('She began "see you tomorrow', []),
        ('He wrote on 3 March 1962: "We sailed yesterday."', ["(2 March 1962)"]),
        ('I was born on 3 March 1962 and she said "come tomorrow".', []),
        ("> Can we meet tomorrow?\nNo, but next Friday.", ["(7 June 2024)"]),
        ("Yes, tomorrow.\n\nOn 1 May 2020 Ida wrote:\nI left yesterday.", ["(6 June 2024)", "(30 April 2020)"]),
        ("I found this letter from my aunt:\n\nWe sail tomorrow.", []),
        (MAIL.format("") + "I left yesterday.", []),
        (MAIL.format("Date: Fri, 1 May 2020 09:14\n") + "I left yesterday.", ["(30 April 2020)"]),
        (MAIL.format("Date: 5/1/2020\n") + "I left yesterday.", []),
        ("Subject: Hi\nDate: 8 Jan 2024\nFrom: Bob\nCc: Al\n\nShip tomorrow.", ["(9 January 2024)"]),
        (
            "**From:** Bob\n**Date:** 8 January 2024\n\nShip tomorrow.\n\nBest, Bob\n\nI answer tomorrow.",
            ["(9 January 2024)"],
        ),
        ("Von: Bob\nGesendet: 8.1.2024\n\nShip tomorrow.", []),
        ("[08/01/2024, 09:15] Bob: see you tomorrow\n2019-06-05 09:15 Bob: until tomorrow", ["(6 June 2019)"]),
        ("Bob texted me: I'll pay tomorrow\nThanks\nI saw it yesterday.", ["(4 June 2024)"]),
        ("The letter came yesterday. Note: it is long.", ["(4 June 2024)"]),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_quoted_words_get_their_own_date_or_none(text, notes, line_end):
    annotated = annotate_dates(text := text.replace("\n", line_end), date(2024, 6, 5))
    assert len(annotated) == len(text) + sum(len(note) + 1 for note in notes)
    assert all(note in annotated for note in notes)


@pytest.mark.parametrize(
    ("opening", "note"),
    [(MAIL.format("Date: 1 May 2020\n"), " (30 April 2020)"), (MAIL.format(""), ""), ('It says "', "")],
)
def test_so_do_those_far_into_a_long_message(opening, note):
    memory = InMemory("lexical").add(
        message(f"{opening}{'It rained and rained. ' * 100}I left yesterday.", timestamp=EVENING)
    )
    assert texts(memory, "left", max_tokens=250)[0].endswith(f"I left yesterday{note}.")


@given(
    st.lists(
        st.sampled_from(
            ['"', "“", "”", "'", ": ", " ", "\n", "> ", "wrote", "Fwd:", "Date: 1 May 2020", "tomorrow", "a."]
        )
    )
)
def test_quotations_lie_in_order_within_any_text(scraps):
    text = "".join(scraps)
    edges = [edge for found in quotations(text) for edge in found[:2]]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)
