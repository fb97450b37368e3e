"""Whether a question asks how things are, or how they were."""

import re
from enum import Enum


class Tense(Enum):
    PRESENT = "present"
    PASSIVE = "passive"
    """ "Who was it founded by?" is about the past only where the memory puts that in the present."""
    PAST = "past"
    PERFECT = "perfect"
    """ "Where have I lived?" asks for every value, and "How many have I read?" for the last count."""
    HISTORY = "history"
    """It asks about a change, or about all the values that there have been."""


_HISTORY_WORDS = (
    r"before(?! \w{0,9} ?\d)|previous(?:ly)?|used? to|originally|initial(?:ly)?|at first|former(?:ly)?|earlier|earliest"
    r"|prior to|(?<!how )(?<!years )old|chang(?:ed?|es|ing)|switch(?:ed)?|histor(?:y|ies)|ever|over time|in the past"
    r"|back then|so far|how many times|timeline|evolved?|progress(?:ed|ion)|compared?|difference|(?:in|de)creased?"
    r"|(?:my|the|our) first(?! name)|(?:my|our|was the) original|since when|until when|in (?:what|which) order"
    r"|summar\w+|all (?:the|my|of)(?! latest| current)|(?:re|post)(?:scheduled|poned)|moved? from|in total|altogether"
    r"|trend|(?:go|gone|went) (?:up|down)"
)
# A capital inside the question is a title's: "Before Sunrise".
_HISTORY = re.compile(
    rf"(?:\b(?=[a-z])|^\W*)(?i:{_HISTORY_WORDS})\b|以前|之前|原来|原先|曾经?|过去|最初|起初|一开始|最早|变化|变更|改过|换过"
    r"|改了|历史|历任|前任|上一[个任]|[住用做待]过|几次|旧|一共|总共"
)
_NOW = re.compile(
    r"\b(?:now|current(?:ly)?|latest|these days|at the moment|most recent(?:ly)?)\b|现在|目前|当前|最新", re.IGNORECASE
)
# The first auxiliary is the question's own, unless a relative clause has begun.
_AUXILIARY = re.compile(
    r"\b(?:(?P<past>did|had)|(?P<was>was|were)|(?P<perfect>has|have)|is|are|am|do|does|will|should|that|(?<=\w )who)\b"
    r"|(?:what|who|where|when|how)['’]s\b",
    re.IGNORECASE,
)
_PARTICIPLE = re.compile(
    r"\b(?!called|named|located|scheduled|planned|supposed)(?:[a-z]{2,}ed|born|written|made|built|sung|known)\b"
)


def tense_of(question: str) -> Tense:
    if _HISTORY.search(question):
        return Tense.HISTORY
    auxiliary = _AUXILIARY.search(question)
    said = auxiliary.lastgroup if auxiliary else None
    if said is None or _NOW.search(question):
        return Tense.PRESENT
    if said == "perfect":
        return Tense.PERFECT
    return Tense.PASSIVE if said == "was" and _PARTICIPLE.search(question) else Tense.PAST
