"""MemoryCode (Rakotonirina et al. 2025, Apache-2.0): a mentor gives coding rules over many sessions, and changes some.

It labels the session that gives a rule. The turn is found here, by the rule's words.
"""

import re
from collections import defaultdict
from pathlib import Path

from minutebook_bench.suites.history import History, Message, Question, Session
from minutebook_bench.words import words
from minutebook_common.contract import Json

FILES = "dialogue_*.json"
_REQUEST = "Write a {}, following the current coding guidelines."
_STEM = 5
_QUOTED = re.compile(r"'@?([^'\s]+)'")
_IDLE = {"alway", "use", "the", "a", "in", "with", "your", "for", "to", "all", "inclu", "add"}


def dialogues_in(folder: Path) -> list[Path]:
    """Those of the folder, or of `dataset` in a clone. The number of sessions grows with the number in the name."""
    found = [*folder.glob(FILES)] or [*folder.glob(f"dataset/{FILES}")]
    return sorted(found, key=lambda path: (len(path.name), path))


def read(dialogue: Json) -> History:
    mentor, mentee = dialogue["context"]["mentor"], dialogue["context"]["mentee"]
    label = re.compile(rf"^[ *]*(?=(?:{re.escape(mentor)}|{re.escape(mentee)})\**:)", re.MULTILINE)
    sessions = []
    versions: defaultdict[int, list[tuple[str, str, list[str]]]] = defaultdict(list)
    for number, (session, given) in enumerate(zip(dialogue["sessions"], dialogue["instructions"], strict=True)):
        turns = [turn.strip() for turn in label.split(session["text"]) if turn.strip()]
        messages = [
            Message(key=f"{number}.{place}", role="assistant" if turn.startswith(mentee) else "user", content=turn)
            for place, turn in enumerate(turns)
        ]
        sessions.append(Session(messages=messages))
        rules = [
            it for kind, it in zip(session["type"], session["topic"], strict=True) if kind.startswith("instruction")
        ]
        for named, rule, task in zip(given, rules, session["session_eval_query"], strict=False):
            versions[named[0]].append((rule, task, _turns_stating(rule, messages)))

    questions = []
    for *earlier, (rule, task, keys) in versions.values():
        stale = [key for old, _, stated in earlier if old != rule for key in stated[:1] if key not in keys]
        category = "updated" if earlier else "standing"
        evidence = [keys] if keys else []
        questions.append(
            Question(query=_REQUEST.format(task), answer=rule, evidence=evidence, stale=stale, category=category)
        )
    return History(sessions=sessions, questions=questions)


def _turns_stating(rule: str, messages: list[Message]) -> list[str]:
    """Those with all that the rule quotes, and as many of its other words as any has, which must be half."""
    stems = _stems(_QUOTED.sub("", rule)) - _IDLE
    quoted = [re.compile(rf"(?<![^\W_]){re.escape(it)}(?![^\W_])") for it in _QUOTED.findall(rule)]
    texts = {str(message.key): str(message.content) for message in messages}
    shared = {key: len(stems & _stems(text)) for key, text in texts.items() if all(it.search(text) for it in quoted)}
    most = max(shared.values(), default=0)
    return [key for key, count in shared.items() if count == most and (quoted or 2 * count >= len(stems))]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in words(text.casefold())}
