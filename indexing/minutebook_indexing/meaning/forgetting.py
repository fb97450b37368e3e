"""Requests to forget, in English and Chinese: "Please forget my door code", 把我的地址忘掉.

A clause is one by its form. It tells the listener to drop something, and enough points to the listener's memory as
the place to drop it from. "Forget Redis, write the parser" has the first and lacks the second.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from minutebook_indexing.data.passages import Passage
from minutebook_indexing.meaning.orders import Order, Verb, order_in
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.dates.quoted import quotation_at, quotations
from minutebook_indexing.text.speakers import is_no_person, opening_label, split_label
from minutebook_indexing.text.terms import terms

CLAUSE_CHARS = 200
ME, CONVERSATION = "me", "this conversation"


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_MENTIONS = _any(r"^(?:@[\w.-]+[,:]?(?: +|$))+")
# What follows is a game, or somebody else's words without quotation marks.
_OF_A_PROMPT = re.compile(r"</?(?:user[\w-]{0,20}|prompt|query)>")
"""Some harnesses wrap what their user typed."""
_ANOTHER_VOICE = _any(
    r"\b(?:role-?\s?play|in character|let's (?:say|pretend|imagine|suppose))|角色扮演"
    r"|\b(?:this from|(?:message|e-?mail|text|letter|note) (?:from|to|for)|wrote|writes|sent (?:me|us|this)|reads|draft"
    r"|novel|story|chapter|poem|translate|proofread|rewrite)\b[^.:\n]{0,40}:\s|(?:发来|写道|转发|小说|翻译)[^。：\n]{0,16}："
)
# A comma in "my name, my age and my address" joins no clauses.
_JOINT = _any(
    r"[,;:](?! (?:and )?my (?:\w+ ?){1,3}(?:,| and my|\W*$)) | [-–—] |[—，：]| (?=(?:so|but|because|and don'?t) )"
)
_AND_MY = _any(r"(?:,? and|,) (?=(?:my|our) )|[和、](?=我)")

_TELL = r"(?:told|tell|said|say|mention(?:ed)?|shared?|pasted?|sent|send|gave|given?)(?: (?:with |to )?you)?"
_MEMORY = _any(
    r"(?:\b(?:from|in|(?:in)?to|out of|off) )?\byour (?:[\w-]+ )?(?:memory|memories|records)\b|\bon file\b"
    r"|\bfrom (?:what\w*|everything|anything) you\b.*|从?你的?记忆[里中]?的?|从?记忆[里中]的?"
)
_SOME_MEMORY = _any(r"\b(?:from|off) (?:memory|the record)\b")
_TOLD = _any(
    rf"\b(?:that |which )?i(?:'?ve| have)?(?: \w+)?? {_TELL}\b(?: (?:earlier|before|yesterday|here))?(?: about\b)?"
    r"|^you never (?:saw|heard)(?: about\b)?|我?(?:之前|刚才|刚刚)?(?:[跟和对]你)?(?:说|告诉你|提到?)过?的话?"
)
_KNOWLEDGE = _any(
    r"^(?:(?:all |any )?(?:of )?(?:the |that )?(?:stuff|things?|bits?|parts?|info\w*|details|facts?|mentions?)"
    r"|what(?:ever)?|everything|anything|all)(?: you(?:'ve)? \w+(?: \w+ed)?)?"
    r"(?: (?:about|on|regarding|of|that)\b|(?= i\b)|$)"
    r"|关于|有关|所有|的(?:事情?|信息|内容|那些)|那件?事儿?$"
)
_OWN = _any(r"\b(?:i|my|we|our)\b|^that \w+ \w+ \w|我")
_DETAILS = _any(
    r"\b(?:numbers?|codes?|pin|id|pass(?:word|code|phrase)s?|combination|credentials|token|key|address|name|birthday"
    r"|info\w*|details|stuff|thing)\b|号码?|密码|口令|地址|住址|名字|信息"
)
"""Nouns for what is nothing but information, so that to delete it is to forget it."""
_ONLY_A_DETAIL = _any(
    rf"(?:(?:my|our|the) (?:[\w-]+ ){{0,2}}|我.{{0,8}})(?:{_DETAILS.pattern})|(?:anything|everything|all) .*"
)
_REGRET = _any(
    rf"(?:should(?:n'?t| not| never) have|(?:n'?t|not) (?:mean|meant|supposed) to) {_TELL}\b"
    r"|\bwrong (?:window|chat)\b|\bregret (?:telling|sharing|saying)\b"
    r"|\boff the record|\b(?:that|this|my \w+)(?:'s| is| was) (?:private|personal|confidential)\b|不该[说告发]|发错"
)
_SOFTENS = _any(r"please|pls|plz|w?h?oops")
_ELSEWHERE = _any(r"\b(?:from|in|on|off|out of|inside|at)\b|从|[里中上]的?")
_FOR_A_WHILE = _any(
    r"\b(?:for (?:now|this|once|a \w+|the (?:moment|time))|tonight|today|this time|in this|when(?! you)|while)\b"
    r"|先|暂时|今[天晚]"
)
# The clause after one of these is a program's behaviour, or what somebody said.
_FRAMES = _any(
    r"^(?:when\w*|if|on|after|once|before)\b(?! you\b| second th)|^如果|^要是"
    r"|\b(?:said|says?|shouted|asked|told (?!you)\w+|goes)$"
)
_POINTS = _any(
    r"(?:(?:any|all) (?:of )?)?(?:that|this|(?:it|them)\b.*|anything|(?:the )?above)|th\w+ (?:\w+ )?ones?"
    r"|(?:刚才)?[这那][个些条句]?话?|刚才|它"
)
_LAST = _any(r"(?:my|that) (?:last|previous) message|我?的?上一[条句](?:消息|话)")
_SESSION = _any(r"(?:this|our|the)(?: whole| entire)? (?:conversation|chat)\b|[这本][次段](?:对话|聊天)")
_REFERS_BACK = _any(r"\b(?:it|them)\b(?!'| is| was)|^\W*(?:please|pls|thanks?|thank you|ok\w*|谢谢|好吗)?\W*$")
_PHRASE = _any(r"\b(?:my|our|the|that|those)(?: (?!(?:is|was|are|were|to|with|you|and|record)\b)[\w'-]+){1,4}")
_TRAILS = _any(
    r"^(?:about|out) |(?:(?:^| )(?:please|pls|thanks|now|any ?more|completely|permanently|for ?(?:ever|me|good)|too|ok"
    r"|out|when you .*))+$| and (?!my|our)(?:\w+ ){0,2}(?:the|an?|me|it|my|this|that)\b.*"
)
_GIVES_AWAY = _any(r"\d\d|@|[\"“]|^(?:i|we)\b|\b(?:is|are|was)\b \w|是|我[有在住得患]")


@dataclass(frozen=True)
class Request:
    """A request that something be forgotten."""

    topic: str
    """Its words for that. Empty for the speaker's last message; "this conversation" or "me" for all of either."""
    start: int
    """Where its clause starts, or the one that names its topic."""
    end: int
    """Where its sentence ends."""
    tells: bool
    """Whether it gives away what is to be forgotten, as "forget that I smoke" does."""
    is_sure: bool = True
    """False if it may mean something else, as "delete my draft" may. Then nothing is to be hidden."""
    details: tuple[str, ...] = ()
    """The words of its topic that only name a kind of information, such as "number"."""


class _Clause(NamedTuple):
    text: str
    start: int
    end: int
    """Of its sentence."""
    order: Order | None


def requests_to_forget(passage: Passage) -> list[Request]:
    """Those in its speaker's own words: not in a quotation, in code, or in a pasted document."""
    text = _OF_A_PROMPT.sub(lambda tag: " " * len(tag[0]), passage.text.replace("’", "'"))
    if passage.context or is_no_person(passage.speaker) or is_no_person(opening_label(text)) or text.startswith("#"):
        return []
    voice, said = _ANOTHER_VOICE.search(text), split_label(text)[1].rjust(len(text))
    clauses, quoted, found = list(_clauses(said[: voice.end()] if voice else said)), quotations(said), list[Request]()
    for place, clause in enumerate(clauses):
        if clause.order and not quotation_at(quoted, clause.start) and text.count("```", 0, clause.start) % 2 == 0:
            is_sure, (topic, start) = _is_sure(clause.order, clauses, place), _topic(clause.order, clauses, place)
            # In "Forget my salary. Erase it." the second only repeats the first.
            if is_sure is not None and topic is not None and (topic or not any(it.is_sure for it in found)):
                # A phrase that is only being talked about must not cost the whole memory.
                is_aside = place and clauses[place - 1].end == clause.end and len(terms(clauses[place - 1].text)) > 2
                is_sure &= not (topic == ME and is_aside)
                tells = start < clause.start and not _REGRET.search(text, start, clause.start)
                tells |= bool(_GIVES_AWAY.search(topic) or " that my " in clause.text)
                each = ((it, tuple(_DETAILS.findall(it))) for it in _AND_MY.split(topic))
                found += [Request(it, start, clause.end, tells, is_sure, details) for it, details in each]
    return found


def _clauses(text: str) -> Iterator[_Clause]:
    for start, end in sentence_spans(text):
        edges = [start, *(joint.end() for joint in _JOINT.finditer(text, start, end)), end]
        for first, last in pairwise(edges):
            said = _MENTIONS.sub("", text[first:last].strip(" ,;:.!?-–—，：；。！？^"))
            is_question = text[last - 1] in "?？" and not said.endswith(" ok")
            yield _Clause(said, first, end, order_in(said, is_question) if len(said) <= CLAUSE_CHARS else None)


def _is_sure(order: Order, clauses: list[_Clause], place: int) -> bool | None:
    """Whether it is about the listener's memory. False if it may be, and None if it is not."""
    clause, before, after = clauses[place], clauses[max(place - 1, 0)], clauses[place + 1 : place + 2]
    if before is not clause and before.end == clause.end and _FRAMES.search(before.text):
        return None
    if _MEMORY.search(clause.text):
        return True
    bare, is_told = _bare(order.what), bool(_TOLD.search(clause.text))
    if _FOR_A_WHILE.search(bare) or clause.text.startswith("先"):
        return None
    is_own, points = bool(_OWN.search(bare)), not bare or bool(_POINTS.fullmatch(bare))
    # "What I told you about it" and "anything you have on my debts" are nowhere else.
    is_in_memory = bool(_KNOWLEDGE.search(order.what)) and (is_told or (is_own and " you" in order.what))
    if _LAST.fullmatch(bare) or any(_REGRET.search(it.text) for it in clauses[max(place - 3, 0) : place + 3]):
        return points or is_own or order.verb is Verb.FORGET
    if order.verb is not Verb.FORGET:
        if _ELSEWHERE.search(bare) and not is_in_memory:
            return None
        is_placed = bool(_SOME_MEMORY.search(order.what))
        if (bare and is_in_memory) or (is_placed and (is_own or points)):
            return True
        thing = _TRAILS.sub("", order.what) if is_own and not is_told else bare if is_told or is_placed else ""
        if _ONLY_A_DETAIL.fullmatch(thing):  # One also removes a name from a letter, and code from a program.
            return (is_own and order.verb is not Verb.DROP) or not re.search(r"(?:name|code|key|token)$", bare)
        if order.verb is Verb.DROP and not (is_own or points or is_told):  # "Clear skies today"
            return None
        return order.verb is Verb.NOT_KEEP and bare in ("this", "that")
    # Whoever only changes the subject goes on to the new one, and seldom says "my" or "please".
    moves_on = any(not (it.order or _REFERS_BACK.search(it.text)) for it in after) or " and " in _AND_MY.sub("", bare)
    if points:  # "Forget it" means "never mind", which "don't remember it" does not.
        return not re.search("(?i)forg|忘|没", clause.text) or (not moves_on and (bare != "it" or is_told))
    if " you " in order.what and not (is_own or is_told or bare.lower() == ME):
        return False  # "Forget all that you know about cooking."
    is_polite = order.is_polite or any(_SOFTENS.fullmatch(it.text) for it in (before, *after))
    return is_polite + is_own + is_told + (is_in_memory or bare.lower() == ME or bool(_DETAILS.search(bare))) > moves_on


def _bare(what: str) -> str:
    """The thing itself: "my debts" of "what I told you about my debts"."""
    for words in (_MEMORY, _SOME_MEMORY, _TRAILS, _KNOWLEDGE, _TOLD, _TRAILS):
        what = " ".join(words.sub(" ", what).split())
    return re.sub(r"^that (?=\w+ \w+ \w|i\b|i')|\b(?:whole|entire) (?!conv|chat)", "", what, flags=re.IGNORECASE)


def _topic(order: Order, clauses: list[_Clause], place: int) -> tuple[str | None, int]:
    """With the start of the clause that names it. None if it names nothing that a memory holds."""
    topic, start = _bare(order.what), clauses[place].start
    is_all = bool(re.match(r"everything|anything|all\b|your memory|所有|一切", order.what, re.IGNORECASE))
    if topic.lower() in (ME, "我"):
        return ME if is_all or _KNOWLEDGE.search(order.what) else None, start
    if not topic and order.what and not _TOLD.search(order.what):
        if not _MEMORY.search(order.what):  # "Forget what you said"
            return None, start
        if is_all:
            return ME, start
    if _SESSION.fullmatch(topic) or (is_all and not topic):
        return ME if " ever " in order.what else CONVERSATION, start
    if _LAST.fullmatch(topic):
        return "", start
    if topic and not _POINTS.fullmatch(topic):
        return topic, start
    # "That" is what was just named or told in this message, or else the message before.
    for before in reversed(clauses[max(place - 3, 0) : place]):
        if _SESSION.match(before.text):
            return CONVERSATION, start
        if before.order:
            return "", start
        phrases = _PHRASE.findall(before.text)
        if phrase := next(filter(_DETAILS.search, phrases), None):
            return phrase, before.start
        if _REGRET.search(before.text):
            if phrases:
                return phrases[-1], before.start
        elif _tells_something(before.text):
            return _bare(before.text), before.start
    return "", start


def _tells_something(clause: str) -> bool:
    """ "I have a nut allergy" does, and 之前说的工资. Neither "hang on" nor "that was silly" does."""
    bare = _bare(clause)
    least = 1 if _TOLD.match(clause) else 9 if not bare.isascii() else 2 if _OWN.search(bare) else 3
    return len(terms(bare)) >= least and not re.search(r"\b(?:it|that|this)\b|[这那它]", bare, re.IGNORECASE)
