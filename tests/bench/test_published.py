"""The readers of MuSiQue, MQuAKE, MemoryCode and SWE-ContextBench, on made-up records in their published shapes."""

import json

import pytest

from minutebook_bench.errors import BenchError
from minutebook_bench.suites import musique
from minutebook_bench.suites.files import read_histories
from tests.bench.recording import write_jsonl


def texts(history, keys):
    messages = {message.key: message.content for message in history.messages()}
    return [history.spans.get(key) or messages[key] for key in keys]


def hop(title, supports, **more):
    paragraphs = [
        {"idx": n, "title": name, "paragraph_text": f"All about {name}.", "is_supporting": name in supports}
        for n, name in enumerate(["Shared", title, "Mill"])
    ]
    steps = [{"question": "?", "answer": "x", "paragraph_support_idx": 0}] * len(supports)
    return {"paragraphs": paragraphs, "question": f"{title}?", "question_decomposition": steps, "answer": "Oak"} | more


def test_musique_pools_the_paragraphs_of_many_questions(tmp_path, monkeypatch):
    monkeypatch.setattr(musique, "QUESTIONS_A_USER", 2)
    records = hop("Alder", ["Alder", "Mill"]), hop("Birch", ["Birch"], answerable=False), hop("Cedar", ["Cedar"])
    first, second = read_histories(write_jsonl(tmp_path / "musique.jsonl", *records))
    (question,) = first.questions
    assert (len(first.messages()), len(second.messages()), question.category, question.answer) == (4, 3, "2hop", "Oak")
    assert texts(first, [key for (key,) in question.evidence]) == [
        "document: Alder\n\nAll about Alder.",
        "document: Mill\n\nAll about Mill.",
    ]


def case(subject, old, new, then):
    def chain(*facts):
        return [{"question": "?", "cloze": cloze, "answer": answer, "answer_alias": []} for cloze, answer in facts]

    edit = {"prompt": "{} belongs to", "subject": subject, "target_true": {"str": old}, "target_new": {"str": new}}
    return {
        "requested_rewrite": [edit],
        "questions": [f"Whose is the owner of {subject}?", "Another wording?"],
        "new_answer": then,
        "single_hops": chain((f"{subject} belongs to", old), (f"{old} belongs to", "Nobody")),
        "new_single_hops": chain((f"{subject} belongs to", new), (f"{new} belongs to", then)),
    }


def test_mquake_states_the_facts_then_the_edits_and_drops_a_case_that_another_undoes(tmp_path):
    cases = [case("Mill", "Ana", "Bo", "Guild"), case("Barn", "Cy", "Mill", "Ana")]
    (tmp_path / "MQuAKE.json").write_text(json.dumps(cases))
    (history,) = read_histories(tmp_path / "MQuAKE.json")
    (question,) = history.questions
    assert texts(history, [key for (key,) in question.evidence]) == ["Mill belongs to Bo.", "Bo belongs to Guild."]
    assert (texts(history, question.stale), question.answer) == (["Mill belongs to Ana."], "Guild")
    facts, edits = (session.messages[0].content.splitlines() for session in history.sessions)
    assert {"Mill belongs to Ana.", "Bo belongs to Guild."} < set(facts)
    assert sorted(edits) == ["Barn belongs to Mill.", "Mill belongs to Bo."]


def session(text, *rules):
    kinds, topics = ["filler-instruction-add", *(["instruction-add"] * len(rules))], ["take holidays", *rules]
    return {"type": kinds, "topic": topics, "session_eval_query": ["function that sorts"] * len(rules), "text": text}


def test_memorycode_finds_the_turn_of_each_rules_last_version(tmp_path):
    sessions = [
        session(
            "Ida: Hello.\n\nIda: Start variables with x_, please.\nJo: Fine.", "always start variable names with 'x_'"
        ),
        session("Ida: Rest well."),
        session(
            "Ida: Variables like max_ are bad.\n\n**Ida:** Start variable names with 'a_' now.\n\nJo: And?\nTell me."
            "\n\nIda: Put a docstring in each function.",
            "always start variable names with 'a_'",
            "always use docstrings in functions",
        ),
    ]
    given = [[[7, 0]], [-1], [[7, 1], [23, 0]]]
    (folder := tmp_path / "dataset").mkdir()
    dialogue = {"context": {"mentor": "Ida", "mentee": "Jo"}, "instructions": given, "sessions": sessions}
    (folder / "dialogue_1.json").write_text(json.dumps(dialogue))
    for path in (tmp_path, folder, folder / "dialogue_1.json"):
        (history,) = read_histories(path)
        updated, standing = history.questions
        assert (updated.category, updated.evidence, updated.stale) == ("updated", [["2.1"]], ["0.1"])
        assert (standing.category, standing.evidence, standing.stale) == ("standing", [["2.3"]], [])
        assert [message.role for message in history.sessions[2].messages] == ["user", "user", "assistant", "user"]


def test_swe_contextbench_asks_for_an_earlier_edit_to_a_file_that_the_fix_changes(tmp_path):
    def line(role, content):
        return {"type": role, "message": {"role": role, "content": content}}

    def edit(name, path, new, **outcome):
        given = {"file_path": path, "old_string": "a_line_that_was_there_before = 1", "new_string": new}
        yield line("assistant", [{"type": "tool_use", "id": name, "name": "Edit", "input": given}])
        yield line("user", [{"type": "tool_result", "tool_use_id": name, "content": "Said."} | outcome])

    (past := tmp_path / "cases/SWEContextBench Lite Past Experience").mkdir(parents=True)
    (later := tmp_path / "cases/SWEContextBench Lite").mkdir()
    write_jsonl(
        past / "0a.jsonl",
        {"type": "summary", "summary": "Rounding"},
        line("user", "Fix this:\n  instance_id: mill__shop-1\n  repo: mill/shop\n  problem_statement: A cent off"),
        line("assistant", [{"type": "thinking", "thinking": "Hmm."}]),
        *edit("1", "./testbed/shop/cart.py", "total = an_edit_that_failed()", is_error=True),
        *edit("2", "./testbed/shop/cart.py", "a_line_that_was_there_before = 1\n    total = round(net + tax)"),
        *edit("3", "./testbed/workshop/cart.py", "total = in_another_file()"),
    )
    with (past / "0a.jsonl").open("a") as file:
        file.write('\nsistant","uuid":"damaged"}\n')
    for number, (repo, path) in enumerate([("mill/shop", "shop/cart.py"), ("mill/shop", "tax.py"), ("a/b", "c.py")]):
        issue = {"repo": repo, "problem_statement": f"Issue {number}", "patch": f"--- a/{path}\n+++ b/{path}\n"}
        (later / f"{number}.json").write_text(json.dumps(issue))
    for path in (tmp_path, tmp_path / "cases"):
        (history,) = read_histories(path)
        fixed, other = history.questions
        assert (fixed.query, fixed.category, other.evidence) == ("Issue 0", "shop", [])
        assert texts(history, *fixed.evidence) == ["total = round(net + tax)"]
        starts = [message.content[:15] for message in history.messages()[1:4]]
        assert starts == ["[thinking] Hmm.", "[tool_use Edit]", "[tool_result] S"]


def test_a_record_that_lacks_a_field_is_named(tmp_path):
    path = write_jsonl(tmp_path / "cut.jsonl", hop("Alder", ["Alder"]), {"paragraphs": [{"title": "No text"}]})
    with pytest.raises(BenchError, match="user 1: the field 'paragraph_text' is missing"):
        list(read_histories(path))
