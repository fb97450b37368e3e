"""LongMemEval (Wu et al. 2024): each question comes with a chat history of its own."""

import re
from datetime import UTC, datetime

from minutebook_bench.suites.history import History, Message, Question, Session
from minutebook_common.contract import Json, milliseconds


def read(instance: Json) -> History:
    dated = zip(map(_time, instance["haystack_dates"]), instance["haystack_sessions"], strict=True)
    sessions, evidence = [], []
    # The oracle file's sessions are not in order of time.
    for number, (held, turns) in enumerate(sorted(dated, key=lambda pair: pair[0])):
        messages = []
        for position, turn in enumerate(turns):
            key = f"{number}.{position}"
            messages.append(Message(key=key, role=turn["role"], content=turn["content"], timestamp=held))
            if turn.get("has_answer"):
                evidence.append([key])
        sessions.append(Session(messages=messages))
    question = Question(
        query=instance["question"],
        answer=instance["answer"],
        asked_on=instance.get("question_date"),
        evidence=evidence,
        category=instance["question_type"],
    )
    unanswerable = str(instance["question_id"]).endswith("_abs")
    return History(sessions=sessions, questions=[] if unanswerable else [question])


def _time(text: str) -> int:
    """Read `2023/05/30 (Tue) 20:42`."""
    return milliseconds(datetime.strptime(re.sub(r" \(\w+\)", "", text), "%Y/%m/%d %H:%M").replace(tzinfo=UTC))
