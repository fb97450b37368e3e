"""Whether a sentence is about what someone asked to have forgotten."""

import math
import re
from dataclasses import dataclass
from itertools import takewhile

from minutebook_indexing import number_terms, terms

SHARED = 0.65
"""A sentence has this share of a topic's words: both of two, two of three."""


def _terms(words: str) -> frozenset[str]:
    return frozenset(term for term in terms(words) if term.isascii() or len(term) > 1)


_VAGUE = _terms("""
    detail info information data fact thing stuff taste preference liking love like interest number history situation
    much many home story current old new exact personal issue problem ever told name whole entire part
""")
_SORTS = _terms("home personal")
"""They need not have been said, but they rule out another sort."""
_NAMED_OTHERWISE = {
    term: _terms(f"{nouns} {verbs}")
    for nouns, verbs in {
        "address location 地址 住址": "live reside 住在",
        "salary income wage earnings 工资 薪水 收入": "earn 月薪 年薪",
        "code pin passcode password combination": "",
        "birthday birthdate birth dob 生日": "born 出生",
        "employer workplace job": "work employed",
        "phone mobile cell telephone 电话 手机": "",
        "weight": "weigh",
        "age": "old",
        "health medical diagnosis illness condition disease": "diagnosed",
        "religion faith": "christian catholic protestant muslim jewish hindu sikh buddhist atheist",
        "politics political": "vote",
        "sexuality orientation": "gay lesbian bisexual",
        "debt loan": "owe",
        "diet": "vegan vegetarian",
        "allergy": "allergic",
        "medication medicine prescription meds": "prescribed mg",
    }.items()
    for term in _terms(nouns)
}
"""People ask by a noun for what they told with a verb: "my address", "I live at"."""

_OWN = re.compile(r"\b(?:i|my|me|we|our)\b|我", re.IGNORECASE)
_KIN = (
    r"mother|father|mum|mom|dad|sister|brother|son|daughter|wife|husband|partner|friend|colleague|boss|cousin|aunt|uncle"
    r"|neighbou?r|grand\w+|dog|cat"
)
_ANOTHERS = re.compile(
    rf"^(?:\w+: )?(?:(?i:(?:my|our) (?:{_KIN})|he|she|they|his|her|their)\b"
    rf"|[A-Z]\w+(?:['’]s(?<!It.s)(?<!That.s)(?<!Here.s)"
    r"| (?:has|had|lives|earns|works|loves|likes|was)\b))|^我的?(?:妈|爸|[哥姐弟妹]|朋友|同事|老[公婆板]|儿子|女儿)"
    r"|^[他她]"
)
_OWNED = re.compile(r"\b(?:my|our|the) ((?:[\w-]+ ){1,4}?)(?=is\b|are\b)", re.IGNORECASE)
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w'-]+(?: [A-Z][\w'-]+)*")
_CODE = re.compile(r"[A-Za-z\d@._-]*(?:\d[\d,.]{2}|[A-Za-z]\d|\d[A-Za-z]|@)[A-Za-z\d@,._-]*")
_YEAR = re.compile(r"(?:19|20)\d\d\W*")


@dataclass(frozen=True)
class Topic:
    words: tuple[frozenset[str], ...]
    """For each of its words, the terms that may stand for it."""
    is_own: bool
    """Whether it is the speaker's, and nobody else's: "my salary"."""
    said: frozenset[str]
    """All its terms, vague ones too."""

    @classmethod
    def of(cls, text: str) -> "Topic":
        said = _terms(re.sub("[我你][们家]?的?|的", " ", text)) or frozenset(terms(text))
        words = tuple(_NAMED_OTHERWISE.get(term, frozenset([term])) for term in sorted(said - _VAGUE or said))
        is_own = bool(_OWN.search(text)) and not _ANOTHERS.search(text) and "'s " not in text
        return cls(words, is_own, said)

    @property
    def is_number(self) -> bool:
        return "number" in self.said

    @property
    def needed(self) -> int:
        return max(math.ceil(SHARED * len(self.words)), 1)

    def count_in(self, sentence: str) -> int:
        found = set(terms(sentence))
        return sum(not found.isdisjoint(word) for word in self.words)

    def is_told_in(self, sentence: str) -> bool:
        if self.is_own and _ANOTHERS.search(sentence):
            return False
        return self.count_in(sentence) >= self.needed and not self._names_another(sentence)

    def _names_another(self, sentence: str) -> bool:
        """Whether each has a word for it that the other lacks: "my home number", "my work number"."""
        known = self.said.union(*self.words)
        named = next((own for it in _OWNED.findall(sentence) if not known.isdisjoint(own := terms(it))), [])
        before = set(takewhile(lambda term: term not in known, named)) - (_VAGUE - _SORTS)
        lacking = {
            term for term in self.said - (_VAGUE - _SORTS) if _NAMED_OTHERWISE.get(term, {term}).isdisjoint(named)
        }
        return bool(before and lacking)


def codes_in(sentence: str) -> set[str]:
    """The terms of its amounts, codes and addresses, which give it away wherever they stand."""
    codes = [code for code in _CODE.findall(sentence) if not _YEAR.fullmatch(code)]
    return {*number_terms(sentence), *(term for code in codes for term in terms(code)[:1])}


def names_in(sentence: str) -> set[str]:
    return {term for name in _NAME.findall(sentence) if not name.startswith("I'") for term in terms(name)}
