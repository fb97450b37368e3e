"""Reads a standing rule as a statement, so that its next form replaces it: "From now on, answer in French"."""

import re

from minutebook_indexing.text.statements.statement import Statement
from minutebook_indexing.text.terms import stem, terms

MAX_TERMS = 5
"""A rule that says more will not be put in the same words again."""

_VALUE = re.compile(
    r"""(?<!\w)['"`‘“]\S{1,40}?['"`’”](?!\w)|\b\d+\b|(?<=[a-z] )(?!I\b)[A-Z]\w+(?: [A-Z]\w+){0,2}"""
    r"|\b(?:metric|imperial|tabs|spaces|(?:in)?formal|casual|(?:upper|lower)case|(?:snake|kebab)[_-]case|camelCase)\b"
)
_SETTINGS = {
    stem(word): words.split()[0]
    for words in (
        "prefix begin",
        "suffix end",
        "answer reply respond speak",
        "call address",
        "write",
        "keep limit",
        "indent",
        "format",
        "sign",
        "spell",
        "give show",
    )
    for word in words.split()
}
"""They set how something is done, where "add", "include" and "avoid" add up."""
_ADDS = re.compile(r"\b(?:also use|add|includ|import|avoid|never|not|stop|mention|cite|attach)|n['’]t\b", re.IGNORECASE)
_PURPOSE = re.compile(r"(?<=['\"`’”]),? (?:to|so|as in|like|because|which|followed|for (?:example|instance))\b")
_IDLE_WORDS = """
    now going forward moving future always please instead want like need expect make sure ensure remember must use using
    start i'd additionally however actually finally lastly first second next new rule every response consistently
    good great writing code
"""
_IDLE = frozenset(terms(_IDLE_WORDS))
_HAN = re.compile(
    r"(?:以后|今后|从现在(?:起|开始)|，|请|都|一律|改|你)*(?:(?P<answer>回[答复])?(?:都|请|改)*用(?P<in>\w{1,4}[文语])(?:回[答复]我?)?|叫我(?P<call>\w{1,8}?)吧?)[。！]?"
)


def directive(sentence: str) -> Statement | None:
    """Of a sentence that is known to be a standing rule."""
    if han := _HAN.fullmatch(sentence):
        return _rule(["answer" if han["in"] else "call"], han["in"] or han["call"], sentence)
    rule = _PURPOSE.split(sentence, 1)[0]
    if len(values := _VALUE.findall(rule)) != 1 or _ADDS.search(rule):
        return None
    said = terms(rule.replace(values[0], " "))
    about = {_SETTINGS.get(term, term) for term in said if term not in _IDLE}
    if re.search(r"\bstart(?! \w+ing\b)", sentence, re.IGNORECASE):
        about.add("prefix")
    if about.isdisjoint(_SETTINGS.values()):
        # British English gives way to American English, and not to Python.
        if "use" not in said or not (about or " " in values[0] or values[0].islower()):
            return None
        about |= set(terms(values[0])[-1:] if " " in values[0] else ())
        about |= {{"tabs": "indent", "spaces": "indent"}.get(values[0], "use")}
    return (
        _rule([*sorted(about), "number" * values[0].isdigit()], values[0], sentence)
        if len(about) <= MAX_TERMS
        else None
    )


def _rule(about: list[str], value: str, sentence: str) -> Statement:
    return Statement(" ".join(["rule", "|", *about]), value, 0, len(sentence), person=1, timeless=True)
