"""Reads an English clause as subject, verb and value: "My gym day is Monday", "Ana works at Vestas"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from minutebook_indexing.text.english import STOP_WORDS
from minutebook_indexing.text.statements.holding import Parts, holding
from minutebook_indexing.text.statements.lexicon import (
    ADDING_VERBS,
    ATTRIBUTES,
    OF_AN_UNDERTAKING,
    ONLY_LINKS,
    SEVERAL_NOUNS,
    SOLE_VERBS,
    same_words,
)
from minutebook_indexing.text.statements.statement import Clause, Holds, Statement
from minutebook_indexing.text.statements.values import CLOCK, DAY, NAME, NUMBER, WORD, typed_at
from minutebook_indexing.text.statements.words import (
    BE,
    CUES,
    DENIALS,
    HELPERS,
    IDLE,
    JOINTS,
    NO_SUBJECT,
    PERSONS,
    is_inflected,
    is_named,
    is_past,
    stands_out,
)
from minutebook_indexing.text.terms import stem, terms

SUBJECT_WORDS = 16

_TOKEN = re.compile(
    r"(?i:\b(?:i|we|you)(?=['’](?:m|re|ve|ll|d)\b))|\b\w+(?=['’]s (?:at|on|in|now|been) )|['’](?:m|re|ve|ll|d|s)\b"
    r"|[^\s,]+|,"
)
_FIXED = {"scheduled", "set", "planned", "booked", "due", "held"}
"""After "is", they add nothing to it."""
_CHANGE_WORDS = """
    changed moved switched rescheduled postponed pushed shifted brought updated increased decreased raised lowered
    reduced cut extended shortened adjusted bumped reset renamed upgraded downgraded risen rose fell dropped went gone
    upped slipped
"""
_CHANGES = set(_CHANGE_WORDS.split())
_CARRIES = {"brought", "dropped", "went", "gone", "fell"}
"""With an object, they take it somewhere: "brought my dog to Leeds"."""
# A clause with one of these is not asserted, or says itself that it adds.
_UNASSERTED = re.compile(
    r"\b(?:also|too|another|as well|second|sometimes|often|never|used to|would|could|might|should|may be|can|must|if"
    r"|unless|whether|maybe|perhaps|probably|suppose|imagine|pretend|said|says|thinks?|claims?|(?<!years )old"
    r"|previous|former)\b|['’]d\b"
)
_OCCASION = re.compile(r"\b(?:today|tonight|yesterday|this (?:morning|week|time)|last(?! name))\b")
_NOT_DONE = re.compile(r"\bnot\b|n['’]t\b|\b(?:almost|nearly|wish|hope)\b")
_NAME_JOINTS = {"of", "the", "and", "&", "de", "la", "van", "von", "der", "for", "in", "on", "to", "a", "at", "-", ","}
_SAID_AFTER = re.compile(
    r"(?:,? (?:(?P<cue>(?:right |for )?now|from now on|going forward|these days|nowadays|instead|any ?more|actually)"
    r"|again|at the moment|currently|by the way|btw|though|tho|please|fyi|lol|haha|yesterday|last (?:night|week|month)"
    r"|(?P<since>(?:since|as of|starting|effective) .*)))*\W*",
    re.IGNORECASE,
)
_LIFE_TURN = re.compile(
    r"(?:(?P<moved>(?:moved|moving|(?P<home>relocated|moved house))(?: back)?(?: from [\w ]{1,30}?)? to|settled in)"
    r"|joined|hired by|started(?: work(?:ing)?)? (?:at|with|for)"
    r"|(?:\w+ )?an? (?:new )?(?:job|role|position|offer) (?:at|with|from)) (?=[A-Z])"
)
_ROLE = re.compile(r"(?:my|our) |the (?:(?!in |at |on )[\w-]+ ){1,3}of (?:the )?[A-Z]")
_VERSIONED = re.compile(r"([A-Z][\w.]+) v?\d[\d.]*")
_ASIDE = re.compile(r",| ?[-–—(]| (?:with|as|and|but|because|so|which|where|instead|rather|not|after|now)\b")
_COUNTED = re.compile(r"(?: (?!now|instead|since|again)[a-zA-Z]+\b){1,2}")
_PER = re.compile(r"^ (?:a|an|per|each) (?:hour|day|week|month|year)\b")


class _Word(NamedTuple):
    text: str
    """Without a closing mark."""
    start: int
    end: int


def english_statement(clause: str, uncased: bool = False) -> Clause | None:
    """Its offsets are in the clause. In `uncased` text, any word may be a name."""
    # Most clauses of a chat can be dropped at a glance.
    first, second, *_ = (*clause.split(maxsplit=2), "", "")
    opens_well = first.lower().replace("’", "'") not in NO_SUBJECT or (second[:1].isupper() and second != "I")
    if not (opens_well or " to " in clause):
        return None
    found = _read(clause, uncased)
    return None if found is None or _UNASSERTED.search(clause) else found


def _read(clause: str, uncased: bool) -> Clause | None:
    words = [_Word(it[0].replace("’", "'").rstrip(".!;") or it[0], *it.span()) for it in _TOKEN.finditer(clause)]
    if len(words) < 3:
        return None
    first = words[0].text.lower()
    said = [first if first in PERSONS or first in ("the", "im") else words[0].text, *(it.text for it in words[1:])]
    if (changed := _changed_by_someone(clause, said)) is not None:
        return _statement(clause, words, Parts(changed[0], ["is", "now"], []), changed[1], uncased=True)
    if first in NO_SUBJECT and not (said[1][0].isupper() and said[1] != "I"):
        return None
    verb = _verb_in(said)
    if verb is None or (first.endswith("ing") and said[1].islower() and verb == 1 and said[1] not in BE):
        return None
    subject, at = said[:verb] or ["i"], verb
    while at < len(said) - 1 and (said[at] in BE or said[at] in HELPERS or said[at] in CUES or said[at] in IDLE):
        at += 1
    helpers = said[verb:at]
    is_due = said[at] == "due"
    at += said[at] in _FIXED and not BE.isdisjoint(helpers) and at < len(said) - 1

    is_person = first in ("i", "we") or stem(subject[-1]) in SEVERAL_NOUNS
    if is_person and DENIALS.isdisjoint(helpers) and (turn := _LIFE_TURN.match(clause, words[at].start)):
        return _life_turn(clause, words, subject, turn)
    if said[at] in _CHANGES and "to" in said[at:-1] and first not in ("i", "we"):  # "The talk was moved to Friday"
        parts = Parts(subject, ["is", "now"], [])
        return None if _NOT_DONE.search(clause) else _statement(clause, words, parts, said.index("to", at) + 1, True)
    if said[at : at + 3] in (["taken", "over", "as"], ["took", "over", "as"]) and len(said) > at + 4:
        return _inverted(clause, words, subject, ["is", "now"], at + 3)
    if _only_adds(said, at, subject, helpers) or _OCCASION.search(clause) or said[at].endswith("n't"):
        return None
    if first not in PERSONS and not BE.isdisjoint(helpers) and _ROLE.match(clause, words[at].start):
        return _inverted(clause, words, subject, helpers, at)
    value = _value_in(clause, words, said, at, is_copula=not BE.isdisjoint(helpers) or said[at - 1] in HELPERS)
    if value is None or not (
        found := _statement(clause, words, Parts(subject, helpers, said[at:value]), value, uncased)
    ):
        return None
    # What "is due" is later told as "moved to", or by "the deadline for" it.
    topic, _, rest = found.statement.key.partition(" |")
    return found._replace(also=" ".join(sorted({*topic.split(), "deadlin"})) + " |" + rest) if is_due else found


def _only_adds(said: Sequence[str], at: int, subject: Sequence[str], helpers: Sequence[str]) -> bool:
    """As "I love" and "we went" do, whatever follows. `holding` would say the same, after far more work."""
    word = said[at]
    if subject not in (["i"], ["we"], ["you"]) or not word.islower() or word.endswith("s") or word == "take":
        return False
    return not helpers and (is_past(word) or stem(word) in ADDING_VERBS)


def _changed_by_someone(clause: str, said: Sequence[str]) -> tuple[list[str], int] | None:
    """The thing and the place of its value, in "I moved my talk to Friday" or "changed the password to heron77"."""
    places = range(min(len(said), SUBJECT_WORDS) * ("to" in said))
    verb = next((at for at in places if said[at].lower() in _CHANGES and said[at].lower() not in _CARRIES), None)
    if verb is None or "to" not in said[verb + 2 : -1] or _NOT_DONE.search(clause):
        return None
    to = said.index("to", verb + 2)
    thing = [word for word in said[verb + 1 : to] if word not in ("back", "up", "down", "forward")]
    thing = thing[: thing.index("from") if "from" in thing else None]
    is_object = bool(thing) and (thing[0] in ("my", "our", "the") or said[0] in ("i", "we"))
    return (thing, to + 1) if is_object and thing[0] not in NO_SUBJECT and thing != ["house"] else None


def _life_turn(clause: str, words: Sequence[_Word], subject: list[str], turn: re.Match[str]) -> Clause | None:
    value = next((place for place, word in enumerate(words) if word.start == turn.end()), None)
    parts = Parts(subject, [], ["live", "in"] if turn["moved"] else ["work", "at"])
    if value is None or not (found := _statement(clause, words, parts, value, ends_there=True)):
        return None
    if not turn["home"]:  # One may move to Postgres, or join a choir.
        found.statement.holds, found.statement.cued = Holds.UNSURE, False
    return found._replace(moves=bool(turn["moved"]))


def _inverted(clause: str, words: Sequence[_Word], subject: list[str], helpers: list[str], at: int) -> Clause | None:
    """Reads "Declan is my manager now" as "My manager is now Declan"."""
    last = next(place for place in range(at, len(words)) if _is_all(clause[words[place].end :]))
    role = [word.text for word in words[at : last + 1]]
    is_own = not ATTRIBUTES.isdisjoint(map(stem, role)) and JOINTS.isdisjoint(role)
    if not stands_out(subject[0]) or not (is_own or role[0] == "the"):
        return None
    found = english_statement(" ".join([*role, *helpers, *subject]) + clause[words[last].end :])
    if found is not None:
        found.statement.start, found.statement.end = 0, len(clause)
    return found


def _is_all(rest: str) -> bool:
    return bool(_SAID_AFTER.fullmatch(rest))


def _verb_in(said: Sequence[str]) -> int | None:
    if said[0] in ("i", "we", "you"):
        return 1
    if said[0] == "im":
        return 0
    places = range(1, min(len(said) - 1, SUBJECT_WORDS))
    helper = next((at for at in places if said[at] in BE or said[at] in HELPERS), None)
    if helper is None:
        helper = next((at for at in places if is_inflected(said[at]) and not is_inflected(said[at + 1])), None)
    while helper is not None and helper > 1 and (said[helper - 1] in CUES or said[helper - 1] in IDLE):
        helper -= 1
    return helper


def _value_in(clause: str, words: Sequence[_Word], said: Sequence[str], at: int, is_copula: bool) -> int | None:
    """After the last joint before the first name or number; and with none of those, after the last joint of all."""
    start = at if is_copula and not (said[at].islower() and (is_past(said[at]) or said[at] in JOINTS)) else at + 1
    for place in range(at, len(said)):
        word = said[place]
        if word in ("I", ",", "and", "but", "because", "so", "that", "which", "when"):
            break
        if typed_at(clause, words[place].start) and place >= start:
            return place
        if stands_out(word) or (place > start and _is_all(" " + clause[words[place].start :])):
            break
        if word in JOINTS and place + 1 < len(said):
            if start > at + 1 and stem(said[at]) in SOLE_VERBS and word != "of":  # "work at a bakery in Lyon"
                break
            start = place + 1
    return start if start < len(said) else None


def _value_end(clause: str, words: Sequence[_Word], first: int) -> tuple[str, int]:
    typed = typed_at(clause, words[first].start)
    if typed and not (typed[0] == NUMBER and re.match(r" (?!AM|PM|USD|EUR|GBP|[KMGT]B)[A-Z]", clause[typed[1] :])):
        return typed
    kind, last = WORD, first
    for at in range(first, len(words)):
        word = words[at].text
        if word == "I" or (at > last + 1 and typed_at(clause, words[at].start) and not word.isdigit()):
            break
        if word != "," and word != "-" and stands_out(word):
            kind, last = NAME, at
        elif word in _NAME_JOINTS:
            if kind == WORD and at > first:
                break
        elif at > first and _is_all(" " + clause[words[at].start :]):
            break
        elif at > last + 1 + (last == first and kind == WORD) or word in STOP_WORDS or word in CUES:
            if at > first:
                break
        else:
            last = at
    return kind, words[last].start + len(words[last].text)


def _statement(
    clause: str, words: Sequence[_Word], parts: Parts, value: int, uncased: bool = False, ends_there: bool = False
) -> Clause | None:
    kind, end = _value_end(clause, words, value)
    start, rest, unit = words[value].start, clause[end:], list[str]()
    if kind == NUMBER:
        counted = it[0].split() if (it := _COUNTED.match(rest)) else []
        counted = counted[: next((at for at, word in enumerate(counted) if word in STOP_WORDS or word in CUES), 2)]
        rest, unit = _PER.sub("", rest[len(" ".join(["", *counted])) :]), terms(" ".join(counted)) if counted else []
    text = clause[start:end]
    is_first_of_several = re.match(r",? (?:and |or )?[$€£]?\d", rest)
    if is_first_of_several or (holds := holding(parts, kind, text, uncased)) is None:
        return None
    after = _SAID_AFTER.match(rest)
    assert after is not None
    is_all = after.end() == len(rest)
    # "The price is 5 for adults" and "The price is 3 for children" are two facts.
    is_aside = is_all or ends_there or _ASIDE.match(rest) or (kind == DAY and rest.startswith(" at "))
    is_event = not parts.is_being and bool(parts.content) and is_past(parts.predicate[0])
    key = _key(parts, kind, text, unit, [] if is_aside else terms(rest), is_event)

    person, span = PERSONS.get(parts.subject[0].lower(), 3), (0, len(clause)) if is_all else (start, end)
    statement = Statement(key, text, *span, holds, person, since=after["since"] or "")
    has_cue = not CUES.isdisjoint([*parts.subject, *parts.helpers, *parts.frame])
    statement.cued = bool(after["cue"]) or has_cue or " instead of " in rest
    statement.denied, statement.timeless = not DENIALS.isdisjoint(parts.helpers), is_event or parts.was
    anchored = person != 3 or is_named(parts.subject)
    statement.vague = len(parts.topic) == 1 and (not anchored or parts.topic[0] in OF_AN_UNDERTAKING)
    # What "runs on Postgres 13" is later "upgraded to Postgres 16".
    product = _VERSIONED.fullmatch(text) if parts.topic and not is_event else None
    return Clause(statement, anchored, f"{key.partition('|')[0]}| version of {product[1]}" if product else "")


def _key(parts: Parts, kind: str, value: str, unit: list[str], qualifier: list[str], is_event: bool) -> str:
    topic, content, is_typed = same_words(parts.topic), parts.content, kind in (DAY, CLOCK, NUMBER)
    if topic and is_typed and not is_event and " ".join(content) in ONLY_LINKS[kind]:
        content = []
    if topic and not content and (parts.is_being or parts.content):
        unit = []
    joints = [{"for": "at"}.get(word, word) for word in parts.predicate if word in JOINTS and word not in BE]
    if not content and (is_typed or joints in (["in"], ["at"])):
        joints = [] if is_typed else ["in"]
    if not topic and content == ["base"]:
        content = ["live"]
    # A word may be a name in lower case, but "in a flat" does not replace "in Leeds".
    may_name = bool(content or (parts.topic and parts.topic[-1] in ATTRIBUTES)) and not value.startswith(("a ", "an "))
    shape = NAME if kind == WORD and may_name else kind
    return " ".join([*topic, "|", *content, *joints, *unit, *qualifier, shape, "then" * is_event])
