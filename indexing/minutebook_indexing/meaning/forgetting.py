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
from minutebook_indexing.meaning.orders import Order, order_in
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.dates.quoted import quotation_at, quotations
from minutebook_indexing.text.speakers import opening_label
from minutebook_indexing.text.terms import terms

CLAUSE_CHARS = 200
ME, CONVERSATION = "me", "this conversation"


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_PASTED = _any(
    r"(?:doc\w*|source|corpus|file|page|web\w*|e-?mail|article|context|text|transcript|tool\w*|文档|文件|邮件)\b|#"
)
# What follows is a game, or somebody else's words without quotation marks.
_ANOTHER_VOICE = _any(
    r"\b(?:role-?\s?play|in character|let's (?:say|pretend|imagine|suppose))|角色扮演"
    r"|\b(?:this from|(?:message|e-?mail|text|letter|note) (?:from|to|for)|wrote|writes|sent (?:me|us|this)|reads|draft"
    r"|novel|story|chapter|poem|translate|proofread|rewrite)\b[^.:\n]{0,40}:\s|(?:发来|写道|转发|小说|翻译)[^。：\n]{0,16}："
)
# A comma in "my name, my age and my address" joins no clauses.
_JOINT = _any(r"[,;:](?! (?:and )?my (?:\w+ ?){1,3}(?:,| and my|\W*$)) | [-–—] |[—，：]| (?=(?:so|but|because) )")
_AND_MY = _any(r"(?:,? and|,) (?=(?:my|our) )|[和、](?=我)")

_TELL = r"(?:told|tell|said|say|mention(?:ed)?|shared?|pasted?|sent|send|gave|given?)(?: (?:with |to )?you)?"
_MEMORY = _any(
    r"(?:\b(?:from|in|out of|off) )?\byour (?:[\w-]+ )?(?:memory|memories|mind|records?|notes|history)\b|\bon file\b"
    r"|\bfrom (?:what\w*|everything|anything) you\b.*|从?你的?(?:记忆|记录|脑子)[里中]?的?|从?记忆[里中]的?"
)
_SOME_MEMORY = _any(r"\b(?:from|in|out of) (?:the )?(?:memory|records?|(?:chat|conversation) history)\b")
_TOLD = _any(
    rf"\b(?:that |which )?i(?:'ve| have)?(?: \w+)?? {_TELL}\b(?: (?:earlier|before|yesterday|here))?(?: about\b)?"
    r"|\byou (?:never|didn't) (?:saw|see|heard?|read)(?: about\b)?"
    r"|我?(?:之前|刚才|刚刚)?(?:[跟和对]你)?(?:说|告诉你|提到?)过?的话?"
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
_REGRET = _any(
    rf"(?:n'?t|not|never)(?: \w+){{0,3}} {_TELL}\b|\bwhy did i {_TELL}|\bwrong (?:window|chat|tab|person)\b"
    r"|\b(?:meant for you|privacy|off the record|(?:is|was|'s|too) (?:private|personal|confidential|secret))\b"
    r"|不该[说告发]|发错|隐私|保密"
)
_POLITE = _any(r"\b(?:please|pls|plz|kindly|you|w?h?oops)\b|请|麻烦|帮我|你")
_ELSEWHERE = _any(r"\b(?:from|in|on|off|out of|inside|at)\b|从|[里中上]的?")
_FOR_A_WHILE = _any(
    r"\b(?:for (?:now|this|once|a \w+|the (?:moment|time))|tonight|today|this time|in this|when|while)\b"
    r"|先|暂时|今[天晚]"
)
_IF = _any(r"(?:when\w*|if|on|after|once|before)\b|如果|要是")
_POINTS = _any(r"(?:(?:any|all) (?:of )?)?(?:that|this|it|them|(?:the )?above)|(?:刚才)?[这那][个些条句]?话?|刚才|它")
_LAST = _any(r"(?:my|the|that) (?:last|previous) (?:message|thing|bit|one)|上一[条句](?:消息|话)?")
_SESSION = _any(r"\b(?:this|our|whole|entire) (?:conversation|chat|session)\b|[这本][次段](?:对话|聊天)")
_REFERS_BACK = _any(
    r"\b(?:it|that|this|them)\b(?!'| is| was)|^\W*(?:please|pls|thanks?|thank you|ok\w*|谢谢|好吗)?\W*$"
)
_PHRASE = _any(r"\b(?:my|our|the|that|those)(?: (?!(?:is|was|are|were|to|with|you|and|record)\b)[\w'-]+){1,4}")
_TRAILS = _any(
    r"^(?:about|out) |(?: (?:please|pls|now|any ?more|completely|permanently|for (?:me|good)|too|ok\w*"
    r"|out|would you))+$| and (?!my|our)(?:\w+ ){0,2}(?:the|an?|me|it|my|this|that)\b.*"
)
_GIVES_AWAY = _any(r"\d\d|@|[\"“]|^(?:i|we)\b|\b(?:is|are|was)\b \w|是|我[有在住得患]")


@dataclass(frozen=True)
class Request:
    """A request that something be forgotten."""

    topic: str
    """Its words for that. Empty for the speaker's last message; "this conversation" or "me" for all of either."""
    start: int
    """Where its sentence starts."""
    end: int
    """Where that ends."""
    tells: bool
    """Whether it gives away what is to be forgotten, as "forget that I smoke" does."""
    is_sure: bool = True
    """False if it may mean something else, as "delete my draft" may. Then nothing is to be hidden."""
    details: tuple[str, ...] = ()
    """The words of its topic that only name a kind of information, such as "number"."""


class _Clause(NamedTuple):
    text: str
    start: int
    sentence: tuple[int, int]
    order: Order | None


def requests_to_forget(passage: Passage) -> list[Request]:
    """Those in its speaker's own words: not in a quotation, in code, or in a pasted document."""
    text = passage.text.replace("’", "'")
    if passage.context or _PASTED.match(passage.speaker) or _PASTED.match(opening_label(text) or text[:1]):
        return []
    clauses, quoted, found = list(_clauses(text)), quotations(text), list[Request]()
    for place, clause in enumerate(clauses):
        if clause.order and not quotation_at(quoted, clause.start) and text.count("```", 0, clause.start) % 2 == 0:
            points = _points(clause.order, clauses, place)
            topic, start = _topic(clause.order, clauses, place)
            # In "Forget my salary. Erase it." the second only repeats the first.
            if points >= 0 and topic is not None and (topic or not any(it.is_sure for it in found)):
                tells = bool(_GIVES_AWAY.search(topic) or re.search(r"\d{3}|@", text[slice(*clause.sentence)]))
                tells |= start < clause.sentence[0] or bool(re.search(r"\bthat (?:my|our) ", clause.text))
                found += [
                    Request(it, start, clause.sentence[1], tells, points > 0, tuple(_DETAILS.findall(it)))
                    for it in _AND_MY.split(topic)
                ]
    return found


def _clauses(text: str) -> Iterator[_Clause]:
    voice = _ANOTHER_VOICE.search(text)
    for start, end in sentence_spans(text[: voice.end()] if voice else text):
        edges = [start, *(joint.end() for joint in _JOINT.finditer(text, start, end)), end]
        for first, last in pairwise(edges):
            said = text[first:last].strip(" ,;:.!?-–—，：；。！？^")
            order = (
                order_in(said, text[last - 1] in "?？" and not _TRAILS.search(said))
                if len(said) <= CLAUSE_CHARS
                else None
            )
            yield _Clause(said, first, (start, end), order)


def _points(order: Order, clauses: list[_Clause], place: int) -> int:
    """Above 0 it is about the listener's memory, at 0 it may be, and below it is not."""
    clause, what = clauses[place], order.what
    if _MEMORY.search(clause.text):
        return 1
    told, knowledge = bool(_TOLD.search(clause.text)), bool(_KNOWLEDGE.search(what))
    bare, is_known = _bare(what), knowledge and (told or " you" in what)
    if _FOR_A_WHILE.search(clause.text) or (not (order.is_mental or is_known) and _ELSEWHERE.search(bare)):
        return -1
    before, after = clauses[max(place - 1, 0)], clauses[place + 1 : place + 2]
    return (
        order.points
        + (
            order.is_mental
            and bool(_POLITE.search(f"{before.text} {clause.text}") or any(_POLITE.fullmatch(it.text) for it in after))
        )
        + bool(_OWN.search(bare)) * (1 + knowledge)
        + (knowledge or bool(_DETAILS.search(bare)))
        + told * (1 + knowledge)
        + bool(_SOME_MEMORY.search(what))
        + 2 * bool(_LAST.fullmatch(bare) or _SESSION.search(bare))
        + (bool(_POINTS.fullmatch(bare)) and bare != "it")
        - (bare == "it" and order.is_mental)  # "Forget it" means "never mind".
        + 2 * any(_REGRET.search(it.text) for it in clauses[max(place - 3, 0) : place + 3] if it is not clause)
        - any(not (it.order or _REFERS_BACK.search(it.text)) for it in after)
        - bool(re.search(r" and (?!my|our|never|do)", what))
        - (before.sentence == clause.sentence and bool(_IF.match(before.text)))
    )


def _bare(what: str) -> str:
    """The thing itself: "my debts" of "what I told you about my debts"."""
    for words in (_MEMORY, _SOME_MEMORY, _TRAILS, _KNOWLEDGE, _TOLD, _TRAILS):
        what = " ".join(words.sub(" ", what).split())
    return re.sub(r"^that (?=\w+ \w+ \w|i\b|i')", "", what, flags=re.IGNORECASE)


def _topic(order: Order, clauses: list[_Clause], place: int) -> tuple[str | None, int]:
    """With the start of the sentence that names it. None if it names nothing that a memory holds."""
    topic, start = _bare(order.what), clauses[place].sentence[0]
    is_all = bool(re.search(r"everything|anything|\ball\b|^your memory|所有|一切", order.what, re.IGNORECASE))
    if topic.lower() in ("me", "我") or (is_all and not topic and re.search(r"you|ever\b", order.what)):
        return ME if is_all or _KNOWLEDGE.search(order.what) or _MEMORY.search(order.what) else None, start
    if _SESSION.search(topic) or (is_all and not topic and "said anything" not in order.what):
        return CONVERSATION, start
    if _LAST.fullmatch(topic):
        return "", start
    if topic and not _POINTS.fullmatch(topic):
        return topic, start
    # "That" is what was just named or told in this message, or else the message before.
    for before in reversed(clauses[max(place - 3, 0) : place]):
        if _SESSION.search(before.text):
            return CONVERSATION, start
        if before.order:
            return "", start
        if _REGRET.search(before.text):
            if phrase := _PHRASE.search(before.text):
                return phrase[0], start
        elif not re.search(r"\b(?:it|that|this)\b|[这那它]", _bare(before.text), re.I) and len(terms(before.text)) > (
            2 if before.text.isascii() else 8
        ):
            return _bare(before.text), before.sentence[0]
    return "", start
