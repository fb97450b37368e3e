"""Whether a question asks how things are, or how they were."""

import re

from minutebook_indexing.meaning.facts import Fact
from minutebook_indexing.text.terms import terms

_HISTORY_WORDS = (
    r"before(?! \w{0,9} ?\d)|previous(?:ly)?|used? to|originally|initial(?:ly)?|at first|former(?:ly)?|earlier|earliest"
    r"|preced\w+|predecessor|ex(?=-)|past|list|until now|(?<='s )been"
    r"|prior to|(?<!how )(?<!years )old|chang(?:ed?|es|ing)|switch(?:ed)?|histor(?:y|ies)|ever|over time|in the past"
    r"|back then|so far|how many times|timeline|evolved?|progress(?:ed|ion)|compared?|difference|(?:in|de)creased?"
    r"|(?:my|the|our) first(?! name)|(?:my|our|was the) original|since when|until when|in (?:what|which) order"
    r"|summar\w+|all (?:the|my|of)(?! latest| current)|(?:re|post)(?:scheduled|poned)|moved? from|in total|altogether"
    r"|trend|(?:go|gone|went) (?:up|down)"
)
# A capital inside the question is a title's: "Before Sunrise".
_HISTORY = re.compile(
    rf"(?:\b(?=[a-z])|^\W*)(?i:{_HISTORY_WORDS})\b|当时|了什么|以前|之前|原来|原先|曾经?|过去|最初|起初|一开始|最早|变化|变更|改过|换过"
    r"|改了|历史|历任|前任|上一[个任]|[住用做待]过|几次|旧|一共|总共"
)
_NOW = re.compile(r"\b(?:now|current(?:ly)?|latest|these days|at the moment)\b|现在|目前|当前|最新", re.IGNORECASE)
# The first auxiliary is the question's own, unless a relative clause has begun.
_AUXILIARY = re.compile(
    r"\b(?:(?P<past>did|had|has|have)|(?P<was>was|were)|(?P<present>is|are|do|does|will)|that|(?<=\w )who)\b|['’]s\b",
    re.IGNORECASE,
)
_DATE = re.compile(r"\b(?:in|on|during|as of|by) (?:\w+ ){0,2}\d{4}\b|\b(?:last \w+|ago|yesterday)\b|\d{4}年|[去前]年")


def asks_for_history(question: str) -> bool:
    """Whether it asks about a change, or about all the values that there have been."""
    return bool(_HISTORY.search(question))


def asks_how_it_was(question: str, fact: Fact) -> bool:
    """ "Who was it founded by?" is about the past only where the fact itself has that verb in the present."""
    if asks_for_history(question) or _DATE.search(question):
        return True
    tense = found.lastgroup if (found := _AUXILIARY.search(question)) else None
    if tense is None and re.search(r"\b(?:was|were)\W*$", question):  # "Tell me who the mayor was."
        return True
    if tense == "present" or _NOW.search(question):
        return False
    verbs = [word for word in re.findall(r"\b[a-z]+", question) if _is_past(word)]
    if tense == "past" or (tense == "was" and not verbs):
        return True
    if re.search(r"\b(?:was|were|that)\b|^\{", fact.wording):  # It is in the past itself, or a record.
        return False
    in_present = " ".join(word for word in fact.wording.split() if word in verbs or word.endswith("s"))
    return not set(terms(" ".join(verbs))).isdisjoint(terms(in_present) if in_present else ())


def _is_past(word: str) -> bool:
    """An irregular form's term is not its own beginning: "wrote" gives "write"."""
    return word.endswith(("ed", "en")) or word == "born" or not word.startswith(terms(word)[0][:-1])
