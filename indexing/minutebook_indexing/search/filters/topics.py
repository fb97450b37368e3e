"""Whether a sentence has the words of a topic that is to be forgotten, and whether it is about something else."""

import re

from minutebook_indexing.meaning.forgetting import Request
from minutebook_indexing.search.filters.subjects import names_another, nouns_in, words_in
from minutebook_indexing.text.terms import terms

_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|your)\b|[我你]", re.IGNORECASE)
_OF_ONESELF = re.compile(r"\b(?:i|me|we)\b|^(?:my|our)\b|\d|我", re.IGNORECASE)
_PEOPLE = (
    r"mother|father|mum|mom|dad|parents|sister|brother|son|daughter|kids?|wife|husband|partner|ex|\w*friend|colleague|boss"
    r"|cousin|aunt|uncle|niece|nephew|neighbou?r|grand\w+|dog|cat"
)
_SOMEONE = re.compile(
    rf"\b(?i:my|our) (?P<kin>{_PEOPLE})\b|\b(?P<name>\w+)(?<!\b[Ii]t)(?<!hat)(?<!ere)(?<!\b[Ll]et)['’]s \w"
)
_ANOTHERS = re.compile(
    rf"^(?:(?i:(?:my|our) (?:{_PEOPLE})|he|she|they|his|her|their)\b(?! and [Ii]\b)"
    r"|[A-Z]\w+ (?:has|had|lives|earns|works|loves|likes|was)\b(?<!It was)(?<!That was))"
    r"|^我的?(?:妈|爸|[哥姐弟妹]|朋友|同事|老[公婆板]|儿子|女儿)|^[他她]"
)
_NUMBER = re.compile(r"\b(?:number|code|pin|combination)\b|号", re.IGNORECASE)
_AGE = re.compile(r"\b(?:old|new)\b|[新旧]")
_NAMED = r"\b(?:my|our|your) (?:\w+ )?{0}\b|^(?:the )?{0}(?: is\b|:)|[我你]的{0}|^{0}[是：]"


class Topic:
    def __init__(self, request: Request) -> None:
        self.text = text = request.topic
        self._said = words_in(text)
        for detail in request.details:
            text = text.replace(detail, " ")
        self.words = frozenset(words_in(text)).intersection(self._said)
        """Those that a sentence must have: it may say "my bike lock" for "my bike lock number"."""
        self._phrase, text = None, self.text
        if not self.words and request.details:  # "My address" is not told by every sentence that has the word.
            self.words = frozenset(words_in(request.details[0]))
            self._phrase = re.compile(_NAMED.format(request.details[0]), re.IGNORECASE)
        self._whose = frozenset(term for it in _SOMEONE.finditer(text) for term in terms(it["kin"] or it["name"]))
        self.is_own = bool(_FIRST_PERSON.search(text)) and not self._whose and not _ANOTHERS.search(text)
        self._is_clause = bool(re.search(r"\b(?:i|we|is|are|has)\b", text, re.IGNORECASE))
        self.is_secret = bool(re.search(r"\b(?:pass\w+|credentials|token|key)\b", text, re.IGNORECASE))
        self.is_number = bool(_NUMBER.search(text))

    def share_in(self, text: str) -> float:
        if not self.words or (self._phrase and not self._phrase.search(text)):
            return 0
        # Neither "the cron job" nor "good job" is "my job".
        if (
            self.is_own
            and len(self._said) == 1
            and not (_FIRST_PERSON.search(text) or self._said == words_in(text)[:1])
        ):
            return 0
        return len(self.words.intersection(terms(text))) / len(self.words)

    def may_be_told_in(self, sentence: str) -> bool:
        """Whether more than the meaning speaks for it: one of its words, or a speaker who tells of themselves."""
        return bool(self.share_in(sentence) or (self.is_own and _OF_ONESELF.search(sentence)))

    def is_named_in(self, sentence: str) -> bool:
        """Whether it is a bare detail, and stands there in its very words: "my address", and not "my IP address"."""
        return bool(self._phrase) and self.text.lower() in sentence.lower()

    def is_all_of(self, sentence: str) -> bool:
        """Whether the sentence only announces it: "Here is my address.", "My door code:"."""
        return not re.search(r"\d", sentence) and set(words_in(sentence)) <= set(self._said)

    def rules_out(self, sentence: str) -> bool:
        """Whether it is about another person, or another sort: "my work number" for "my home number"."""
        said = words_in(sentence)
        if not self._whose <= set(said) or (self.is_own and _ANOTHERS.search(sentence)):
            return True
        if not set(_AGE.findall(self.text)) <= set(_AGE.findall(sentence)):  # Which of two is the old one is a guess.
            return True
        owners = re.findall(r"\b(?!it|that|there|here|what|let)\w+['’]s (\w+)", sentence, re.IGNORECASE)
        if self.is_own and set(terms(" ".join(owners))).intersection(self._said):
            return True
        return not self._is_clause and names_another(nouns_in(self.text), nouns_in(sentence), set(self._said))
