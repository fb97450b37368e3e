"""Standing rules: "From now on, use British English" governs requests that share none of its words."""

import re
from typing import NamedTuple

import numpy as np

from minutebook_indexing.data.arrays import Scores
from minutebook_indexing.data.memory import Memory
from minutebook_indexing.data.passages import Kind, Passage
from minutebook_indexing.data.query import Query
from minutebook_indexing.meaning.facts import facts_in
from minutebook_indexing.protocols import Unit
from minutebook_indexing.search.scales import DISTRUSTED, MARGIN, best_distinct
from minutebook_indexing.text.cues import Cue, has_cue
from minutebook_indexing.text.slices import sentences
from minutebook_indexing.text.terms import terms

READ = 100
"""So many of the best rules are weighed."""
TOLD = 3
"""What a request gives to anything that a person told the listener to do, which may have been for once."""
LASTS = 2
"""More if it says "always" or "from now on"."""
SCOPE = 2
"""More if it names something that is asked for."""
EXACT = 1
"""More if it prescribes a value, which no reader could guess."""
ELSEWHEN = 0.5
"""What is left of that if it says when it applies, in words that the request lacks."""
OUTDATED = 0.3
"""What is left if it was set again since, with another value. The filter `current` shows it before its latest form."""
GENERAL = 3
"""So many of the latest rules about every answer are brought for any query."""
PLACE = 4
"""They rise to just above the passage that has this place."""
RULE_CHARS = 200

_REQUEST = re.compile(
    r"^\W*(?:(?:please|now|i (?:need|want) you to) )*(?:write|draft|make|create|generate|build|implement|add|fix"
    r"|refactor|explain|describe|give|show|translate|suggest|recommend|plan|help|find|review|rewrite|prepare|design"
    r"|convert|calculate|compose|send|book|schedule|order|put together|set up)\b"
    r"|\b(?:how (?:do|can|should|would) i|how to|should i|(?:can|could|would|will) you)\b|请|帮我|^写"
    r"|介绍|解释|怎么|如何|推荐",
    re.IGNORECASE,
)
_LASTS = re.compile(
    r"\b(?:always|never|all|every\w*|each|when(?:ever)?|now on|forward|future|consistently|call me)\b|[\u4e00-\u9fff]",
    re.IGNORECASE,
)
_VALUE = re.compile(r"['\"`‘“]\S{1,40}['\"`’”]|\d")
_ADDS = re.compile(r"\b(?:add|include|import)\b", re.IGNORECASE)
_OF_ANSWERS = re.compile(
    r"\b(?:answer|repl[yi]|respon(?:d|se)|call me|address me|(?:speak|talk|write) (?:to me|in)|tone\b|concise|brief"
    r"|emoji"
    r"|bullet|english|spelling|units|metric|jargon|formal|polite|apologi|markdown|cite|citation|disclaimer|preamble)|回答|回复|称呼|叫我|语气|中文|英文|简洁|表情",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(?:when(?:ever)?|if|every time) (?:i|we) (?!ask (?:you )?(?:any|some|a q))|当我|如果我", re.I
)


class _Rule(NamedTuple):
    terms: list[str]
    lasts: bool
    is_exact: bool
    is_conditional: bool
    is_general: bool
    adds: bool
    """Whether its passage also asks for something to be added, which no later rule replaces."""


class Rules(Unit):
    """Raises the user's instructions for such a request, as in "always answer briefly".

    Rules about every answer, such as its language or length, are raised for any query.
    """

    def lend(self, fused: Scores, query: Query, memory: Memory) -> Scores | None:
        columns = memory.columns
        (ruling,) = columns.has(Cue.RULE).nonzero()
        if not len(ruling := ruling[columns.traits["by_user"][ruling] & (columns.kind[ruling] == Kind.PROSE)]):
            return None
        ruling = ruling[fused[ruling] > DISTRUSTED]
        ruling = ruling[np.argsort(-fused[ruling], kind="stable")]
        best = ruling[np.sort(np.unique(columns.wording[ruling], return_index=True)[1])[:READ]]
        numbers = best[np.argsort(columns.order[best])].tolist()
        asked = [sentence for sentence in sentences(query.question) if _REQUEST.search(sentence)]
        wanted, gains, general = set(terms(" ".join(asked))), np.zeros_like(fused), []
        passages = dict(zip(numbers, memory.passages(numbers), strict=True))
        latest = {it.wording: it.value for passage in passages.values() for it in passage.remember(facts_in)}
        for number, passage in passages.items():
            rule, settings = passage.remember(_rule_in), [it for it in passage.remember(facts_in) if it.is_rule]
            is_outdated = bool(settings) and not rule.adds and all(latest[it.wording] != it.value for it in settings)
            if asked and (rule.lasts or not columns.in_trajectory[number]):
                in_scope = not wanted.isdisjoint(rule.terms)
                gain = TOLD + LASTS * rule.lasts + SCOPE * in_scope + EXACT * rule.is_exact
                gains[number] = gain * (ELSEWHEN if rule.is_conditional and not in_scope else 1)
                gains[number] *= OUTDATED if is_outdated else 1
            general += [number] * (rule.is_general and not is_outdated)
        if general:
            scores = fused + gains
            floor = scores[best_distinct(scores, columns, PLACE)[-1]] + MARGIN
            gains[general[-GENERAL:]] += (floor - scores[general[-GENERAL:]]).clip(0)
        return gains


def governs(passage: Passage, query: Query) -> bool:
    """Whether its rule is about every answer, or else is meant to last and the query asks for something to be done."""
    rule = passage.remember(_rule_in)
    return rule.is_general or (rule.lasts and not rule.is_conditional and bool(_REQUEST.search(query.question)))


def _rule_in(passage: Passage) -> _Rule:
    rules = [sentence for sentence in sentences(passage.text) if has_cue(sentence, Cue.RULE)]
    said = " ".join(rules)
    lasts, is_exact, is_conditional = (bool(it.search(said)) for it in (_LASTS, _VALUE, _CONDITIONAL))
    is_general, adds = any(map(_is_general, rules)), bool(_ADDS.search(passage.text))
    return _Rule(terms(said), lasts, is_exact, is_conditional, is_general, adds)


def _is_general(rule: str) -> bool:
    return len(rule) <= RULE_CHARS and bool(_OF_ANSWERS.search(rule)) and not _CONDITIONAL.search(rule)
