"""MuSiQue (Trivedi et al. 2022, CC BY 4.0): questions of two to four steps, each with twenty paragraphs."""

import hashlib
from collections.abc import Sequence

from minutebook_bench.suites.history import History, Message, Question, Session
from minutebook_common.contract import Json

QUESTIONS_A_USER = 100
"""Twenty paragraphs would all fit a budget, so this many questions share their paragraphs in one memory."""


def read(instances: Sequence[Json]) -> History:
    texts: dict[str, str] = {}
    questions = []
    for instance in instances:
        evidence = []
        for paragraph in instance["paragraphs"]:
            text = f"document: {paragraph['title']}\n\n{paragraph['paragraph_text']}"
            texts[key := hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]] = text
            evidence += [[key]] * bool(paragraph.get("is_supporting"))
        if instance.get("answerable", True):
            category = f"{len(instance.get('question_decomposition') or evidence)}hop"
            questions.append(
                Question(
                    query=instance["question"], answer=instance.get("answer"), evidence=evidence, category=category
                )
            )
    # In the order of their hashes, so that no question's paragraphs stand together.
    sessions = [Session(messages=[Message(key=key, content=texts[key])]) for key in sorted(texts)]
    return History(sessions=sessions, questions=questions)
