"""What a filter withholds reaches no later step, by any way round."""

import numpy as np
import pytest

from minutebook_indexing import Evidence, InMemory, Message, ModelCard, ModelUnavailable, Note, Span, Withheld
from tests.history import message, texts
from tests.pictures import landscape, saved

MONDAY, DAY = 1683554160000, 86_400_000


class Hides:
    """The passages that hold a word, or with `text`, that much of them."""

    def __init__(self, word, **fields):
        self.word, self.fields = word, fields

    def withhold(self, query, memory, scores):
        every = memory.passages(range(len(scores)))
        yield Withheld([n for n, passage in enumerate(every) if self.word in passage.text], "secret", **self.fields)


class Says:
    def __init__(self, verdict):
        self.verdict = verdict

    def withhold(self, query, memory, scores):
        yield self.verdict(scores) if callable(self.verdict) else self.verdict


class Nosy:
    """A rewriter, reranker, writer and summariser that keeps all it can get at."""

    card = ModelCard("nosy", "1")

    def __init__(self):
        self.seen = {}

    def rewrite(self, query, found, memory, warn):
        self.seen["rewriter"] = repr([found, memory.passages(range(len(memory.columns)))])
        return ["door code 4417"]

    def rerank(self, query, texts):
        self.seen["reranker"] = repr(texts)
        return range(len(texts))

    def write(self, ranking, query, memory, top_k, budget):
        every = memory.passages(range(len(memory.columns)))
        self.seen["writer"] = repr(every)
        return [Evidence(it.id, (it.text,), 1.0, it.session_id) for it in every]

    def summarise(self, evidence):
        self.seen["summariser"] = repr(evidence)
        return []


class Echo:
    """Notes each Add's last message, as resting on all of that Add and on the message before it."""

    def enrich(self, messages, history, warn):
        if "note this" in messages[-1].text:
            cited = [earlier.id for earlier in history.recent(1)]
            yield Note("A paraphrase.", tuple(range(len(messages))), "echo", "1", cites=cited)


def memory_with(unit, **tables):
    return InMemory("lexical", filters={"mine": unit}, **tables)


@pytest.mark.parametrize("fields", [{}, {"text": "4417"}])
def test_no_later_unit_can_read_what_is_withheld(fields):
    nosy = Nosy()
    memory = memory_with(Hides("4417", **fields), rewriters={"n": nosy}, reranker=nosy, evidence=nosy, summariser=nosy)
    found = texts(memory.add("The door code is 4417.", "The door is red.", "The door sticks."), "door code")
    assert found == [*(["The door code is […]."] if fields else []), "The door is red.", "The door sticks."]
    assert set(nosy.seen) == {"rewriter", "reranker", "writer", "summariser"}
    assert all("red" in seen and "is 4417" not in seen for seen in nosy.seen.values())


@pytest.mark.parametrize("style", ["reader", "raw"])
def test_no_weight_brings_it_back_and_all_may_be_withheld(style):
    memory = memory_with(Hides("4417"), evidence={"use": style}).add("The door code is 4417.")
    for weight in (-1000, 0, 1000):
        assert texts(memory, "door code", weights={"lexical": weight}) == []


def test_a_withheld_copy_is_neither_dated_nor_counted():
    memory = memory_with(Says(Withheld([1], "secret")))
    for day in range(3):
        memory.add(message("I took my tablet.", timestamp=MONDAY + day * DAY), session_id=str(day))
    assert texts(memory, "tablet") == [
        "[Mon 8 May 2023, 13:56]\nuser: I took my tablet. [also: Wed 10 May 2023, 13:56]"
    ]


def test_a_withheld_task_gives_no_title():
    steps = ["Rotate the key 4417", *(message(f"[tool_result] step {n} passed", "tool") for n in range(3))]
    assert "task: Rotate the key 4417" in texts(InMemory("lexical").add(*steps), "step 2 passed", max_tokens=55)[0]
    assert "Rotate" not in "".join(texts(memory_with(Hides("4417")).add(*steps), "step 2 passed"))


def test_an_image_comes_without_its_withheld_caption():
    memory = memory_with(Hides("4417")).add(Message("user", ("Code 4417.", saved(landscape(1)), "The door.")))
    (item,) = memory.search("door").evidence
    assert len(item.parts) == 3
    assert "4417" not in item.text


@pytest.mark.parametrize(
    "adds", [[["Code 4417, note this."]], [["Code 4417.", "So note this."]], [["Code 4417."], ["So note this."]]]
)
def test_a_note_goes_with_any_message_that_it_rests_on(adds):
    for word, is_shown in (("absent", True), ("4417", False)):
        memory = memory_with(hides := Hides("absent"), enrichers={"echo": Echo()})
        for said in adds:
            memory.add(*said)
        hides.word = word  # Before now, it would have kept the message from the enricher.
        assert ("A paraphrase." in "".join(texts(memory, "paraphrase"))) == is_shown
    assert memory.search("paraphrase").withheld[0].reason == "its source is withheld: secret"


@pytest.mark.parametrize("fields", [{}, {"text": "vault 4417"}])
@pytest.mark.parametrize("quoted", [(6, 20), (13, 25), (0, 19)])
def test_withheld_text_is_not_quoted_as_context_even_in_part(fields, quoted):
    class Lines:
        def cut(self, text, max_tokens):
            return [Span(0, 5), Span(6, 20), Span(21, 30), Span(31, len(text), ((0, 5), quoted))]

    memory = memory_with(Hides("4417", **fields), cutter=Lines())
    found = memory.add("Title\nThe vault 4417\nAnd so on\nIt holds the deeds.").search("deeds").evidence
    assert "Title\nIt holds the deeds." in found[0].passages.values()
    assert "4417" not in repr([(item.parts, list(item.passages.values())) for item in found])


def test_a_withheld_name_does_not_come_back_as_the_speaker():
    memory = memory_with(Hides("Jane", text="Jane Roe")).add("Jane Roe: I saw the zebra.")
    assert texts(memory, "zebra") == ["[message 1]\n[…]: I saw the zebra."]


def test_one_line_can_be_taken_out_and_a_wrong_quote_takes_it_all():
    said = "Desk: by the window\nDoor: 4417\nDog: Miso"
    (item,) = texts(memory_with(Hides("Door", text="Door: 4417")).add(said), "Miso")
    assert item.endswith("Desk: by the window\n> […]\n> Dog: Miso")
    assert texts(memory_with(Hides("Door", text="door: 4417")).add(said), "Miso") == []


def test_what_stands_instead_takes_the_rank_and_the_shares_still_add_up():
    memory = memory_with(Hides("4417", instead=[2]))
    for text in ("The door code is 4417.", "The door is red.", "Please forget that."):
        memory.add(text, session_id=text)
    first, _ = memory.search("door code", withhold=False).evidence
    assert first.text.endswith("Please forget that.")
    assert first.signals["filters.mine"] > 0
    assert sum(first.signals.values()) == pytest.approx(first.score)


def test_a_mask_is_not_read_as_the_numbers_0_and_1():
    memory = memory_with(Says(Withheld(np.array([False, False, True]), "secret"))).add("Ash.", "Box.", "Code.")
    assert texts(memory, "code") == ["[message 1]\nuser: Ash.\nuser: Box."]


@pytest.mark.parametrize(
    "verdict",
    [
        lambda scores: {}["the door code is 4417"],
        lambda scores: scores.fill(0),
        None,
        Withheld([5], "beyond the end"),
        Withheld([-1], "before the start"),
        Withheld([0.5], "no number"),
        Withheld([0], "no text", text=["4417"]),
    ],
)
def test_a_filter_that_fails_lets_nothing_through(verdict):
    with pytest.raises(ModelUnavailable, match=r"filters\.mine failed") as raised:
        memory_with(Says(verdict)).add("The door code is 4417.").search("door")
    assert "4417" not in str(raised.value)
