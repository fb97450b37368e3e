"""A Search can ask for only what bears on its query."""

import pytest

from minutebook_indexing import InMemory
from tests.history import shown, told
from tests.indexing.search.test_tasks import ISSUE, NEW, edit, run, worked

FACTS = [
    "My dog is terrified of thunder.",
    "我们的支付回调要先验证签名。",
    "카카오 로그인 토큰은 두 시간 뒤에 만료된다.",
    "मेरी बहन की शादी जयपुर में है।",
    "室友总是不洗碗。",
]


@pytest.mark.parametrize(
    ("query", "fact"),
    [
        ("A storm is coming tonight. How do I keep the dog calm?", FACTS[0]),
        ("支付回调为什么失败？", FACTS[1]),
        ("카카오 로그인이 왜 안 돼?", FACTS[2]),
        ("बहन की शादी में क्या पहनूँ?", FACTS[3]),
    ],
)
def test_a_related_prompt_gets_its_evidence_alone(memory, query, fact):
    (found,) = told(memory, *FACTS).search(query, relevant=True).evidence
    assert fact in found.text


@pytest.mark.parametrize("profile", ["default", "lexical"])
def test_an_unrelated_prompt_gets_nothing_but_a_standing_rule(memory, profile):
    memory = told(memory if profile == "default" else InMemory(profile), *FACTS)
    prompts = [
        "What is the capital of Mongolia?",
        "请解释一下光合作用。",
        "오늘 환율이 얼마야?",
        "भारत की राजधानी क्या है?",
    ]
    assert [(shown(memory, it, relevant=True), bool(shown(memory, it))) for it in prompts] == [("", True)] * 4
    (found,) = memory.add("Always answer in metric units.").search(prompts[0], relevant=True).evidence
    assert "metric" in found.text


def test_a_fact_brings_its_later_version_and_nothing_forgotten(memory):
    told(memory, "My gym day is Monday.", "My gym day is now Friday.", "My gym code is 482913.", "Forget my gym code.")
    found = shown(memory, "Is Monday my gym day?", relevant=True)
    assert ("Friday" in found, "482913" in found) == (True, False)


def test_a_question_about_the_last_conversation_needs_no_shared_word(memory):
    assert "thunder" in shown(told(memory, FACTS[0]), "What did we talk about last time?", relevant=True)


def test_naming_a_conversation_hides_nothing_relevant_from_another(memory):
    found = shown(told(memory, *FACTS), "Is my dog terrified of thunder, as I said in our last chat?", relevant=True)
    assert [fact for fact in FACTS if fact in found] == [FACTS[0], FACTS[-1]]


def test_work_gets_the_related_task_and_none_from_another_field(memory):
    worked(memory, *run("cat README", "The estimator fits a sparse matrix of weights."), *edit())
    (found,) = memory.search(ISSUE, relevant=True).evidence
    assert NEW in found.text
    assert not shown(memory, "Fix the estimator, which crashes when it fits a sparse matrix.", relevant=True)
