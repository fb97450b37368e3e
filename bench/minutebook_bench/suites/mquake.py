"""MQuAKE (Zhong et al. 2023): facts, edits to them, and questions of several steps whose answers the edits change."""

import hashlib
from collections.abc import Iterable, Sequence

from minutebook_bench.suites.history import History, Message, Question, Session
from minutebook_common.contract import Json

CASES_A_USER = 100
FACTS_A_MESSAGE = 20

Fact = tuple[str, str]
"""A sentence up to its last words, and those."""


def read(cases: Sequence[Json]) -> History:
    """All the original facts come first, and then all the edits."""
    edits = {_edited(edit): edit["target_new"]["str"] for case in cases for edit in case["requested_rewrite"]}
    known = {(_edited(edit), edit["target_true"]["str"]) for case in cases for edit in case["requested_rewrite"]}
    known |= {fact for case in cases for fact in _chain(case["single_hops"])}
    known |= {fact for case in cases for fact in _chain(case["new_single_hops"]) if fact[0] not in edits}
    known -= set(edits.items())

    questions = []
    for case in cases:
        chain = _chain(case["new_single_hops"])
        own = {_edited(edit): edit["target_new"]["str"] for edit in case["requested_rewrite"]}
        # Another case may edit a fact that this one rests on, which makes its published answer wrong.
        if all(edits.get(opening, ending) == ending for opening, ending in (*chain, *own.items())):
            stale = [_sentence(fact) for fact in sorted(known) if fact[0] in own]
            evidence = [[_sentence(fact)] for fact in chain]
            query, answer, category = case["questions"][0], case["new_answer"], f"{len(chain)}hop"
            questions.append(Question(query=query, answer=answer, evidence=evidence, stale=stale, category=category))
    spans = {sentence: sentence for sentence in map(_sentence, (*known, *edits.items()))}
    return History(sessions=[_session(known), _session(edits.items())], questions=questions, spans=spans)


def _edited(edit: Json) -> str:
    return str(edit["prompt"]).replace("{}", edit["subject"])


def _chain(hops: Sequence[Json]) -> list[Fact]:
    return [(hop["cloze"], hop["answer"]) for hop in hops]


def _sentence(fact: Fact) -> str:
    return " ".join(fact).removesuffix(".") + "."


def _session(facts: Iterable[Fact]) -> Session:
    """In the order of their hashes, so that no chain's facts stand together."""
    lines = sorted(map(_sentence, facts), key=lambda line: hashlib.sha256(line.encode(errors="replace")).digest())
    starts = range(0, len(lines), FACTS_A_MESSAGE)
    return Session(messages=[Message(content="\n".join(lines[start : start + FACTS_A_MESSAGE])) for start in starts])
