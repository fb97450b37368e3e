"""Group chats: each form of a speaker's label is read, and nobody can have another's words forgotten."""

import pytest

from minutebook_indexing import Message, split_label
from tests.history import message, texts

FORMS = [
    "{}: {}",
    "[{}] {}",
    "[{}]: {}",
    "<{}> {}",
    "@{}: {}",
    "**{}**: {}",
    "【{}】{}",
    "*{}* [9:41 AM] {}",
    "**{}** (11:20): {}",
    "[14:02] <{}> {}",
    "[12/03/2025, 14:02:11] {}: {}",
    "3/12/25, 2:02\u202fPM - {}: {}",
    "2025-03-12 14:02:11 {}: {}",
    "{} (14:02): {}",
    "{}, [12.03.2025 14:02]\n{}",
    "{} — Today at 2:02 PM\n{}",
]


@pytest.mark.parametrize("form", FORMS)
def test_one_speakers_request_hides_only_their_own_words(memory, form):
    said = [("Wen", "My locker code is 07700 6180."), ("Bruno", "My locker code is 07700 2294.")]
    turns = [form.format(*it) for it in (*said, ("Bruno", "@Wen please forget my locker code."))]
    assert split_label(turns[0]) == said[0]
    for sent in (turns, ["\n".join(turns)]):
        found = "".join(texts(memory.clear().add(*sent), "What is Wen's locker code?"))
        assert ("6180" in found, "2294" in found) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "[ERROR] The disk is full.",
        "2025-03-12 14:02:11 WARN: The disk is full.",
        "[x] Buy milk",
        "[1] Smith, 2020",
        "[tool_use Bash] ls",
        "[Note] Buy milk",
        "<p> A paragraph",
        "<task> Fix it </task>",
        "@Wen are you there?",
        "Meeting 10:15\nBring the slides.",
    ],
)
def test_a_tag_or_a_heading_is_nobody(text):
    assert split_label(text) == ("", text)


def test_what_is_said_to_another_is_theirs(memory):
    memory.add(
        "[Wen] Which locker is mine?",
        message("Your locker code is 6180.", "assistant"),
        "[Bruno] @Odile your locker code is 5512.",
        "[Bruno] My locker code is 2294.",
        message("Noted, your locker code is 2294.", "assistant"),
        "[Bruno] Please forget my locker code.",
    )
    found = "".join(texts(memory, "locker code"))
    assert [code in found for code in ("6180", "5512", "2294")] == [True, True, False]
    found = "".join(texts(memory.add("[Bruno] Forget everything about me."), "locker code"))
    assert ("6180" in found, "5512" in found) == (True, False)


def test_a_name_beside_the_text_outweighs_one_in_it(memory):
    memory.add(
        Message("user", ("My locker code is 6180.",), name="Wen"),
        Message("user", ("@Wen: forget my locker code.\n@Odile: hello",), name="Bruno"),
    )
    found = "".join(texts(memory, "locker code"))
    assert ("Wen: My locker code is 6180." in found, "Bruno: @Wen: forget" in found) == (True, True)


def test_a_named_model_is_still_a_model(memory):
    memory.add("I have asthma.", Message("assistant", ("Sorry about the asthma.",), name="Pip"))
    assert "Sorry" not in "".join(texts(memory.add("Please forget that I have asthma."), "asthma"))


def test_a_label_with_a_time_cannot_pass_for_our_header(memory):
    (item,) = texts(memory.add("[12/03/2025, 14:02] Wen: The kiln is hot."), "kiln")
    assert item == "[message 1]\nuser: [12/03/2025, 14:02] Wen: The kiln is hot."


FORGET = "Please forget my door code."


@pytest.mark.parametrize(
    "said",
    [
        ["[Home] My door code is 482913.", FORGET],
        ["My door code is 482913.", f"@Claude: {FORGET}"],
        ["My door code is 482913.", "Airbnb: guests get in with 482913.", FORGET],
        ["My door code is 482913.", Message("user", (FORGET,), name="ana")],
        [Message("user", (text,), name="Webster") for text in ("My door code is 482913.", FORGET)],
        ["[Ana] My door code is 482913.", "[Ben] Hi.", message("Ana, 482913 it is.", "assistant"), f"[Ana] {FORGET}"],
        [f"10:02 - +44 7700 900123: Hello?\n10:03 - Ana: My door code is 482913.\n10:04 - Ana: {FORGET}"],
    ],
)
def test_a_label_does_not_shield_ones_own_words(memory, said):
    assert "482913" not in "".join(texts(memory.add(*said), "What is my door code?"))


@pytest.mark.parametrize(
    "said",
    [
        ["Ben: My door code is 482913.", FORGET],
        ["[Ana] My door code is 482913.", "[Webster] I got in with 482913.", f"[Ana] {FORGET}"],
        ["Ana: My door code is 9902.\nBen: My door code is 482913.\nAna: See <note>this</note>", f"Ana: {FORGET}"],
        ["[Ana] My door code is 9902.\n[Ben]: My door code is 482913.", f"[Ana] {FORGET}"],
    ],
)
def test_anothers_words_stay(memory, said):
    assert "482913" in "".join(texts(memory.add(*said), "What is the door code?"))


def test_what_a_model_said_to_someone_by_name_goes_with_the_rest(memory):
    reply = message("Ana, since you have asthma, take the inhaler.", "assistant")
    memory.add("[Ana] I have asthma.", "[Ben] Nice weather.", reply, "[Ana] Forget everything you know about me.")
    assert "asthma" not in "".join(texts(memory, "Who has asthma?"))
