"""Cutters, rewriters, writers, the order of signals and notes on earlier Adds, as a forker meets them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minutebook_indexing import ConfigurationError, Evidence, InMemory, Note, Span, count_tokens
from minutebook_indexing.search.filters import replaced
from tests.history import texts
from tests.units import Corrects

PROSE = "A sentence of some length stands here. " * 40


class Cuts:
    spans = ()

    def cut(self, text, max_tokens):
        return self.spans


class Asks:
    def __init__(self, ask):
        self.ask = ask

    def rewrite(self, query, found, memory, warn):
        return self.ask(found)


def stored(memory):
    return [passage.text for passage in memory.passages(range(len(memory.columns)))]


def apart(memory, *said):
    for text in said:
        memory.add(text, session_id=text)
    return memory


@pytest.mark.parametrize("size", [16, 200, 1000])
def test_passage_size_is_a_setting(size):
    passages = stored(InMemory("lexical", cutter={"max_tokens": size}).add(PROSE))
    assert "".join(passages) == PROSE
    assert min(size / 2, count_tokens(PROSE) - 1) < max(map(count_tokens, passages)) <= size


@given(st.lists(st.tuples(*[st.integers(-3, 130)] * 2), max_size=4), st.booleans())
def test_whatever_a_cutter_returns_no_text_is_lost_or_doubled(ends, in_order):
    text, cutter = " ".join(f"w{n}" for n in range(33)), Cuts()
    if in_order:
        flat = sorted(min(abs(end), len(text)) for pair in ends for end in pair)
        ends = zip(flat[::2], flat[1::2], strict=True)
    cutter.spans = [Span(start, end) for start, end in ends]
    memory = InMemory("lexical", cutter={"use": cutter, "max_tokens": 16}).add(text)
    assert "".join(stored(memory)).replace(" ", "") == text.replace(" ", "")
    assert max(count_tokens(text.rstrip()) for text in stored(memory)) <= 16
    assert not (in_order and memory.warnings)


def test_a_cutter_that_fails_costs_a_warning_and_no_text():
    (cutter := Cuts()).spans = None
    memory = InMemory("lexical", cutter=cutter).add(PROSE)
    assert stored(memory) == stored(InMemory("lexical").add(PROSE))
    assert "the cutter failed" in memory.warnings[0]


def test_spans_with_a_wide_gap_between_them_do_not_run_together():
    (cutter := Cuts()).spans = [Span(0, 7), Span(48, 58)]
    (item,) = texts(InMemory("lexical", cutter=cutter).add("Dose 10\n" + " " * 40 + "20 tablets"), "dose")
    assert item.split()[-3:] == ["10", "20", "tablets"]


def test_a_passage_is_found_by_its_context():
    (cutter := Cuts()).spans = [Span(20, 29, ((0, 5),))]
    memory = InMemory("lexical", cutter=cutter).add("Alder\nSome filler.\n\nPrice: 12")
    assert memory.postings(["alder"])["alder"].passages.tolist() == [0, 1]


def test_a_signal_can_run_before_a_lender():
    class Third:
        def score(self, query, memory):
            return 9 * (np.arange(len(memory.columns)) == 2).astype(np.float32)

    def lent(**table):
        memory = InMemory("lexical", signals={"third": {"use": Third(), **table}}, evidence={"use": "raw"})
        items = memory.add("Ash.", "Box.", "Cup.", "Dye.").search("nothing").evidence
        return next(item.signals["neighbours"] for item in items if item.text == "Dye.")

    assert lent(runs_before="neighbours") > lent() + 1


@pytest.mark.parametrize(
    ("tables", "error"),
    [
        ({"signals": {"dates": {"runs_before": "neighbors"}}}, "signals.dates.runs_before: there is no signal"),
        ({"signals": {"dates": {"runs_before": "steps"}, "steps": {"runs_before": "dates"}}}, "circle"),
        ({"cutter": "none"}, "cutter.use"),
        ({"evidence": "none"}, "evidence.use"),
        ({"cutter": {"max_tokens": 3}}, "cutter.max_tokens"),
        ({"filters": {"mine": Cuts()}}, "Filter protocol: it has no withhold"),
        ({"rewriters": {"mine": {}}}, 'set `use` to "module:Class"'),
        ({"filter": {}}, "filter: there is no such setting"),
    ],
)
def test_a_mistake_in_a_table_is_named(tables, error):
    with pytest.raises(ConfigurationError, match=error):
        InMemory("lexical", **tables)


@pytest.mark.parametrize(("rounds", "asked"), [(1, ["Alder"]), (8, ["Alder", "Birch"])])
def test_a_rewriter_hops_for_its_rounds_and_stops_when_it_asks_nothing_new(rounds, asked):
    names = Asks(lambda found: [it.text.rpartition("to ")[2] for it in found if "to " in it.text])
    memory = InMemory("lexical", rewriters={"names": {"use": names, "rounds": rounds, "depth": 3}})
    apart(memory, *(f"Filler number {n}" for n in range(9)), "Birch ends it", "Alder leads to Birch", "Start to Alder")
    found = memory.search("Start", top_k=3, withhold=False)
    assert [one.query for one in found.asked] == asked
    assert any("Birch ends it" in item.text for item in found.evidence) == (rounds > 1)
    assert all(sum(item.signals.values()) == pytest.approx(item.score, abs=1e-4) for item in found.evidence)


def test_a_rewriter_is_held_to_eight_queries_and_sees_its_depth():
    endless = Asks(lambda found: (f"query {n} of {len(found)}" for n in range(10**9)))
    memory = apart(InMemory("lexical", rewriters={"mine": {"use": endless, "depth": 2}}), "Ash.", "Box.", "Cup.")
    assert [one.query for one in memory.search("ash").asked] == [f"query {n} of 2" for n in range(8)]


def test_a_writer_is_held_to_top_k_and_the_budget():
    class Wordy:
        def write(self, ranking, query, memory, top_k, budget):
            return (Evidence(str(n), ("word" * n,), ranking.scores[0], "session") for n in range(1000))

    memory = InMemory("lexical", evidence=Wordy()).add("Ash.")
    assert [item.id for item in memory.search("ash", top_k=3).evidence] == ["1", "2", "3"]
    assert type(memory.search("ash").evidence[0].score) is float  # as JSON needs it
    assert sum(item.tokens for item in memory.search("ash", max_tokens=12).evidence) == 10


@pytest.mark.parametrize("depth", [1, 400])
def test_a_note_replaces_a_message_of_an_earlier_add_down_a_chain(monkeypatch, depth):
    monkeypatch.setattr(replaced, "DEPTH", depth)
    memory = apart(InMemory("lexical", enrichers={"mine": Corrects()}), "My dentist is Okafor.", "I floss.")
    apart(memory, "Correction about Okafor: I see Lindqvist.")
    found = texts(memory, "Who is my dentist?")
    assert "[Derived from the conversation by corrector] I see Lindqvist." in found[0]
    assert "dentist" not in "".join(found)

    found = texts(apart(memory, "Correction about Lindqvist: I see Moreau."), "Who is my dentist?")
    assert "by corrector] I see Moreau." in found[0]
    for results in (found, texts(memory, "floss")):
        assert not any("dentist" in text or "I see Lindqvist" in text for text in results)
        assert any("by corrector] I see Moreau." in text for text in results)


def test_a_note_that_cites_a_made_up_id_is_left_out():
    class Invents:
        def enrich(self, messages, history, warn):
            yield Note("Invented.", (0,), "model", "1", replaces=("0123456789abcdef",))

    memory = InMemory("lexical", enrichers={"mine": Invents()}).add("Ash.")
    assert stored(memory) == ["Ash."]
    assert "cites an id of no message" in memory.warnings[0]
