import json
from datetime import UTC, datetime

from minutebook_client import Message
from minutebook_client.harnesses.feeds import from_chunk, from_document, from_trajectory, from_transcript

NOON = datetime(2024, 1, 12, 12, tzinfo=UTC)


def test_named_turns_keep_speaker_time_and_caption():
    turns = [
        {"speaker": "Ana", "dia_id": "D1:1", "text": "Meet Pip.", "blip_caption": "a grey cat"},
        {"speaker": "Bo", "dia_id": "D1:2", "text": " "},
        {"role": "assistant", "content": "Noted."},
    ]
    assert from_document(json.dumps(turns), None, NOON) == [
        Message("Meet Pip. [image: a grey cat]", "user", NOON, "Ana"),
        Message("Noted.", "assistant", NOON),
    ]


def test_given_turns_are_preferred_and_get_the_contracts_roles():
    turns = [{"role": "system", "content": "A baker."}, {"role": "User", "content": "Hi"}]
    assert from_document("ignored", turns, None) == [Message("A baker.", speaker="system"), Message("Hi")]


def test_other_documents_stay_as_they_are():
    for text in ("Plain words.", "[1, 2]", '{"text": "a"}', "12", '[{"price": 3}]'):
        assert from_document(text, None, NOON) == [Message(text, timestamp=NOON)]


def test_a_trajectory_is_cut_at_steps_only():
    first = "Step 0:\nAction: read\nObservation: Recipe\n\nStep 1:\nBoil water"
    second = "Step 1:\n  Action: boil\n  Observation: hot"
    assert from_trajectory(f"Make tea\n\n{first}\n\n{second}\n") == [
        Message("Make tea"),
        Message(first, "assistant"),
        Message(second, "assistant"),
    ]


def test_every_piece_of_a_long_step_shows_its_number():
    body = ["Action: ls", "Observation:", *(f"file_{number}.py" for number in range(300))]
    pieces = [message.content.split("\n") for message in from_trajectory("\n".join(["Step 41:", *body]))]
    assert len(pieces) > 3
    assert all(piece[0].startswith("Step 41:") for piece in pieces)
    assert [line for piece in pieces for line in piece[1:]] == body


def test_a_chunk_gives_dated_turns():
    chunk = (
        "Below is a conversation between Ana and Bo.\n\nDATE: 12:00 pm on 12 January, 2024\nCONVERSATION:\n"
        'Ana said, "My story ends:\nTom said, "Never."" and shared a photo of a book\nBo said, "Bleak."\n\n\n'
    )
    assert from_chunk(chunk) == [
        Message('My story ends:\nTom said, "Never." [image: a photo of a book]', "user", NOON, "Ana"),
        Message("Bleak.", "user", NOON, "Bo"),
    ]


def test_the_other_forms_of_chunk():
    header = "Below is a conversation between user and assistant.\n\nDATE: {}\nCONVERSATION:\n"
    assert from_chunk(header.format("2024/01/12 (Fri) 12:00") + 'Assistant said, "Hi"') == [
        Message("Hi", "assistant", NOON)
    ]
    assert from_chunk(header.format("last spring") + 'User said, "Hi"') == [Message("[last spring] Hi")]
    assert from_chunk('[2024-01-12] User said, "Hi"') == [Message("Hi", timestamp=NOON.replace(hour=0))]
    assert from_chunk('Speaker 1 said, "Hi"') == [Message("Hi", speaker="Speaker 1")]
    assert from_chunk("Document 1:\nOwls hunt at night.\n") == [Message("Document 1:\nOwls hunt at night.")]


def test_a_transcript_keeps_tool_calls_that_have_no_content():
    rows = [
        {"role": "user", "content": "Deploy it.", "ts": "2024-01-12T12:00:00Z"},
        {"role": "assistant", "content": "", "tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_result": "a"},
    ]
    assert from_transcript(rows) == [
        Message("Deploy it.", "user", NOON),
        Message('[tool_use Bash] {"command": "ls"}', "assistant"),
        Message("[tool_result] a", "assistant"),
    ]
