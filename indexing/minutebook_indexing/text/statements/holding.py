"""Whether an English clause is of the kind that another can replace. "I live in" is; "I like" adds up."""

import re
from dataclasses import dataclass
from functools import cached_property

from minutebook_indexing.text.statements.lexicon import (
    ADDING_VERBS,
    ATTRIBUTES,
    OPINIONS,
    READINGS,
    SEVERAL_NOUNS,
    SOLE_VERBS,
    WORDED,
)
from minutebook_indexing.text.statements.statement import Holds, key_words
from minutebook_indexing.text.statements.values import CLOCK, DAY, NAME, NUMBER, WORD
from minutebook_indexing.text.statements.words import (
    ARTICLES,
    BE,
    CUES,
    IDLE,
    JOINTS,
    NO_SUBJECT,
    PERSONS,
    is_named,
    is_past,
    stands_out,
)
from minutebook_indexing.text.terms import stem, terms

VALUE_WORDS = 4
"""Of a value that is no name."""

_DOSE = re.compile(r"\d ?(?:mg|mcg|ml|iu)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Parts:
    """A clause up to its value: "My sister | is now | based in"."""

    subject: list[str]
    helpers: list[str]
    frame: list[str]
    """The words between the auxiliaries and the value."""

    @cached_property
    def topic(self) -> list[str]:
        """Empty for "I"."""
        return key_words(" ".join(it for it in self.subject if not (it in PERSONS or it in CUES or it in IDLE)))

    @cached_property
    def predicate(self) -> list[str]:
        return [word for word in self.frame if not (word in ARTICLES or word in CUES or word in IDLE)]

    @cached_property
    def content(self) -> list[str]:
        """The stems of the verb and its nouns. Empty for "is" and "has"."""
        return [stem(word) for word in self.predicate if word not in JOINTS]

    @cached_property
    def head(self) -> str:
        """The noun in "the child of Ana" or "Ana's child"."""
        nouns = [
            it for it in self.subject[: self.subject.index("of") if "of" in self.subject else None] if it.islower()
        ]
        return stem(nouns[-1]) if nouns else ""

    @property
    def is_being(self) -> bool:
        return not BE.isdisjoint(self.helpers)

    @property
    def was(self) -> bool:
        return "was" in self.helpers or "were" in self.helpers


def holding(parts: Parts, kind: str, value: str, uncased: bool) -> Holds | None:
    """None for what adds up, or only remarks. In `uncased` text, any word may be a name."""
    holds = _of_clause(parts, kind, value)
    return min(holds, _of_word(parts)) if holds is not None and kind == WORD and parts.topic and not uncased else holds


def _of_clause(parts: Parts, kind: str, value: str) -> Holds | None:
    topic, head, content, words = parts.topic, parts.head, parts.content, value.split()
    if not terms(value) or (kind == WORD and (len(words) > VALUE_WORDS or words[0] in NO_SUBJECT - ARTICLES)):
        return None
    if (head in READINGS or topic[-2:] == ["heart", "rate"]) and {"target", "goal", "credit"}.isdisjoint(topic):
        return None
    holds = _of_verb(parts, kind, value) if content else _of_noun(parts, kind, value)
    if holds is None or (not content and kind != NUMBER and not (topic and parts.is_being)):  # "has a dog"
        return None
    if not content and parts.was:  # "Lunch was 12 euros", "The guest was Ana"
        return Holds.SEVERAL if kind == NAME and is_named(parts.subject) else None
    if head in SEVERAL_NOUNS and not (content and kind != NAME):
        holds = min(holds, Holds.SEVERAL if not content or content[0] in ("call", "name") else Holds.UNSURE)
    is_bare = len(topic) == 1 and parts.subject[0] == "the" and head not in ATTRIBUTES and kind not in (DAY, CLOCK)
    is_plan = "will" in parts.helpers or "'ll" in parts.helpers
    # A second "my name is" is more often a game than a change.
    return min(holds, Holds.UNSURE) if is_bare or is_plan or topic == ["name"] else holds


def _of_word(parts: Parts) -> Holds:
    """A value in lower case may only describe: "My manager is strict", "Consistency is key in teams"."""
    if not parts.content:
        return Holds.SEVERAL if WORDED.isdisjoint(parts.topic) else Holds.ONE
    is_role = "the" in parts.frame and parts.frame[-1] == "of"
    is_plain = any(map(stands_out, parts.subject[1:])) or is_role or parts.content[0] in SOLE_VERBS
    return Holds.ONE if is_plain else Holds.UNSURE


def _of_noun(parts: Parts, kind: str, value: str) -> Holds | None:
    """The verb is only "is" or "has"."""
    opening, is_status = value.split()[0], parts.head == "status"
    if kind != WORD:
        return Holds.UNSURE if opening in ("a", "an") else Holds.ONE
    is_attribute = parts.head in ATTRIBUTES or not {"favourit", "favorit", "prefer", "default"}.isdisjoint(parts.topic)
    if stem(opening) in OPINIONS and not (is_attribute and (opening in ARTICLES or is_status)):
        return None
    if opening == "to" or opening.endswith(("ful", "ous", "ly")):
        return None
    describes = opening.endswith(("able", "ible")) or (opening.endswith("ing") and (" " in value or not is_attribute))
    return None if describes and not is_status else Holds.ONE if is_attribute else Holds.SEVERAL


def _of_verb(parts: Parts, kind: str, value: str) -> Holds | None:
    verb, word, last = parts.content[0], parts.predicate[0], parts.predicate[-1]
    is_being, is_own = parts.is_being, not parts.topic
    if word in ("take", "takes") and _DOSE.search(value):
        return Holds.ONE
    if word == "runs" and kind == NAME:  # as a service does
        return Holds.UNSURE
    is_timed = kind in (DAY, CLOCK) and not is_own and not is_past(word)
    if verb in ADDING_VERBS and not (is_timed or (is_being and verb == "call") or (kind == NUMBER and word[-1] == "s")):
        return None
    if word.endswith("ing") and not (is_being and verb in ("live", "work") and last != "on"):
        return None
    if not is_being and is_past(word):
        return None if is_own else Holds.SEVERAL
    if not SEVERAL_NOUNS.isdisjoint(parts.content):
        return Holds.SEVERAL
    if is_own:
        # "I work best in the morning", "I work on Mondays", "I work with Ana"
        is_plain = len(parts.content) == 1 and (verb != "work" or last in ("at", "for", "as"))
        if verb in SOLE_VERBS and is_plain and kind not in (DAY, CLOCK):
            return Holds.ONE if kind != WORD or verb in ("live", "resid") or last == "as" else Holds.UNSURE
        return Holds.UNSURE if kind != WORD else None
    if verb == "work" and last in ("with", "on"):
        return Holds.SEVERAL
    return Holds.ONE if last in JOINTS or verb in SOLE_VERBS or kind in (DAY, CLOCK, NUMBER) else Holds.UNSURE
