"""What kind of question was asked, in English and Chinese. It is read once, and no kind hides anything.

Three classes of word tell: those for the conversation, those for a place in a series, and those for a whole course of
events. What is left of the question is its topic.
"""

import re
from enum import Enum
from typing import NamedTuple

from minutebook_indexing.text.dates.calendar import MONTHS, WEEKDAYS, chinese_number
from minutebook_indexing.text.english import STOP_WORDS
from minutebook_indexing.text.terms import word_terms
from minutebook_indexing.text.tokens import count_tokens


class Asks(Enum):
    """What a question wants."""

    FACT = "fact"
    """Whatever matches best."""
    SESSION = "session"
    """What one conversation was about: "What did we talk about last time?"."""
    FIRST = "first"
    """The earliest of several occasions."""
    LATEST = "latest"
    """The last of them."""
    COUNT = "count"
    """All of them."""
    TIMELINE = "timeline"
    """How a matter went: a summary, or an order of events."""


class Intent(NamedTuple):
    """How a question was read."""

    asks: Asks = Asks.FACT
    """Its kind."""
    session: int | None = None
    """The conversation that it asks for by its place: 0 for the first, and -1 for the last."""
    is_about_assistant: bool = False
    """Whether it asks what the assistant said."""
    is_work: bool = False
    """Whether it may be work to do, such as an issue or an order, and not a question about a detail."""


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBER = rf"\d{{1,3}}|{'|'.join(_NUMBERS)}"
_TALKS = r"talk\w*|discuss\w*|chat\w*|convers\w+|convos?|sp(?:eak|oke)\w*|(?:le(?:ft|ave)|pick(?:ed)? up) ?(?:off)?"
_TELLS = (
    r"ask\w*|t(?:ell|old)|sa(?:y|id)|mention\w*|br(?:ing|ought) up|rais\w+|cover\w*|(?:go|went|going) (?:over|through)"
)
_TALK = _any(
    rf"\b(?:{_TALKS}|sessions?|exchanges?|threads?|{_TELLS}|topics?|subjects?|(?:work|help)\w*(?: on)?|on about)\b"
    r"|聊天?|谈论?|讨论|对话|会话|交流|说|问|提到?|话题"
)
_OURS = _any(r"\b(?:we|our|us|(?:i|me)\b.*\byou|you\b.*\b(?:me|i))\b|我们|咱|[你您]|聊")
_WITH_ANOTHER = _any(r"\b(?:with|between|to) (?:my\b|(?-i:[A-Z][a-z]))|[跟和与](?![你您我])")
_OCCASION = r"(?:time|chat|conversation|convo|session|discussion|talk|exchange|thread)s?"
_NTH = _any(
    rf"\b(?:(?P<before>{_OCCASION} before (?:that|(?:the )?last)|(?:second|next)[ -](?:to[ -])?last|last but one)"
    rf"|(?:(?P<word>{'|'.join(_PLACES)})|(?P<digits>\d{{1,3}})(?:st|nd|rd|th)) (?:ever )?{_OCCASION}"
    rf"|{_OCCASION} (?:number |no\.? ?|#)?(?P<number>{_NUMBER})(?![\d:/.-]\d)"
    rf"|(?P<ago>{_NUMBER}) {_OCCASION} (?:ago|back))\b"
    r"|(?P<han_before>上上[次回]|倒数第二)|第(?P<han>[\d一二三四五六七八九十]{1,3})[次回个场轮]"
)
_FIRST = _any(
    r"\b(?:first|1st|earliest|oldest|initial(?:ly)?|(?:very|at the) (?:start|beginning|outset))\b"
    r"|第一[次回个本部场]|头一[次回]|最[早初先]|[一刚最]开始|首次"
)
_LATEST = _any(
    r"\b(?:last(?! (?:night|week|month|year|\w+day|summer|winter|spring|autumn|fall))|latest|newest|most recent(?:ly)?"
    r"|previous|just now|(?:left|leave) off|where were we)\b|上一?[次回]|最近的?[一那]|最[后新]|刚才"
)
_COUNT = _any(
    r"\b(?:how (?:many|often)|number of|count|(?:which|what) (?:days|dates|occasions)|(?:each|every) (?:time|occasion)"
    r"|all (?:of )?(?:the|my) \w+s|list(?! (?:is|was|of))|in total|altogether)\b"
    r"|(?:几|多少)[次回天趟个场]|哪几|一共|总共"
)
_COURSE = _any(
    r"\b(?:summari[sz]e|sum up|recap\w*|(?:an?|quick|short|brief) (?:\w+ )?(?:summary|overview|rundown)"
    r"|(?:summary|overview|rundown|evolution|(?:hi)?story(?= of (?:my|our))) of|timeline|chronolog\w+"
    r"|(?:in|what|which) (?:order|sequence)(?! (?:to|number|from)\b)|the (?:order|sequence) (?:in|of|that|i|we)"
    r"|(?:walk|take|talk) me through|catch me up"
    r"|over time|(?:start|beginning) to (?:finish|end)|throughout|step by step|evolv\w+|unfold\w*"
    r"|(?:developed|progress(?:ed)?)(?=\W*$| over| across| since))\b"
    r"|(?:总结|概括|回顾|梳理|复盘|整理|捋)(?:一?下|了?我)|经过(?=\W*$|是)|过程(?!中)|历程|来龙去脉|前前后后|从头到尾"
    r"|时间线|顺序|怎么(?:发展|演变|一步步)"
)
_IS_ASKED = _any(
    r"[?？吗哪谁啥几]|什么|多少|\b(?:wh\w+|how|tell|name|list|give|show|remind|count)\b|^\W*(?:\w+\W+){0,8}\w*$"
)
"""An order to do something has none of these, whatever it says of "the latest version"."""
# The words that ask, and the nouns that stand for any topic.
_ASKING = _any(
    r"\b(?:please|pls|kindly|hey|hi|ok\w*|remind|remember|recall|give|list|need|want|like|know|quick\w*|brief\w*|short"
    r"|comprehensive|different|various|aspects?|things?|stuff|exactly|actually|mainly|again|back|times?|one|ago|began"
    r"|start\w*|happen\w*|whats?|im|across|items?|only|including|main|key)\b"
    r"|帮我|请|[我咱你]们?|的|是|了|过|都|啥|什么|哪些|内容|来着|时候|[吗呢吧啊]|一下|还记得|主要|[跟和]"
)
_WHEN = _any(
    rf"\b(?:\d[\w/-]*|{'|'.join((*MONTHS, *WEEKDAYS))}|yesterday|today|morning|evening|night|days?|week\w*|months?)\b"
    r"|[\d一二三四五六七八九十]+[年月日号]|[昨今前]天|[上这本]个?[周月]"
)
_ABOUT_ASSISTANT = _any(
    r"\b(?:did you|the assistant|your (?:advice|answer|list|recommendation|reply|response|suggestion)"
    r"|you(?:'ve|'d| have| had)?(?: \w+ly| earlier)? (?:\w{3,}ed|said|told|gave|wrote|made|sent|showed))"
    r"|你.{0,4}(?:说过|说的|提到|推荐[的过了]|建议[的过了]|告诉|给我的)|助手"
)
_CONVERSATION = _any(
    r"\b(?:chat|conversation|convo|discussion)s?\b|\bour (?:\w+ )?session|session.*with you|对话|会话|聊天"
)
_ON_A_TOPIC = _any(r"(?:about|regarding|concerning|on|where|when|with) (?!you\b)[a-z]|里?关于")
_OF_A_FACT = _any(rf"\b(?:an?|some|any) (?:\w+ )?{_OCCASION}\b|\babout (?:my|his|her|their)\b(?! (?:first|last))")
"""It names no conversation in particular, or it names its topic."""
_EARLIER_CHAT = _any(r"\b(?:previous|earlier|last) (?:chat|conversation|discussion)")
"""Whoever asks for a fact from one mostly wants what the assistant said."""
_OF_A_DETAIL = _any(
    r"^\W*(?:wh(?!en \w+ing)\w+|how|did|was|were|show|list|tell|remind)\b|\b(?:step|turn)s? #?\d|什么|哪|多少|[?？]\W*$"
)
_OF_WORK = _any(
    r"\bhow (?!many|much|long|often)\w+ (?:i|we|you|to|can|do)\b|\bhow to\b"
    r"|\b(?:how|why)\b.{0,200}\b(?:fix|solv|fail|crash)"
    r"|\b(?:can|could|would|will) (?:you|we) (?!tell|remind|show|list|recall|remember)"
    r"|\b(?:the|that|our|earlier) (?:fix|patch|solution)\b|怎[么样]|如何|为什么"
)
WORK_TOKENS = 5
"""A shorter query is a name or an error to look up."""
ASIDES = 1
"""Without a noun for the conversation, a question about one has at most so many other words."""


def intent_of(question: str, is_document: bool = False) -> Intent:
    """`is_document` says that the question is only the title of a longer text."""
    is_detail = _OF_A_DETAIL.search(question) or count_tokens(question) < WORK_TOKENS
    intent = _intent_of(question)
    is_work = intent.asks not in (Asks.SESSION, Asks.TIMELINE) and bool(_OF_WORK.search(question) or not is_detail)
    return intent._replace(is_work=is_document or is_work)


def _intent_of(question: str) -> Intent:
    of_assistant, place = bool(_ABOUT_ASSISTANT.search(question)), _place_in(question)
    if (place is not None or _WHEN.search(question)) and _is_of_a_conversation(question):
        return Intent(Asks.SESSION, place, of_assistant)
    of_assistant |= bool(_EARLIER_CHAT.search(question))
    kinds = ((_COURSE, Asks.TIMELINE), (_FIRST, Asks.FIRST), (_LATEST, Asks.LATEST), (_COUNT, Asks.COUNT))
    asks = next((kind for words, kind in kinds if words.search(question)), Asks.FACT)
    return Intent(asks if asks is Asks.TIMELINE or _IS_ASKED.search(question) else Asks.FACT, None, of_assistant)


def _is_of_a_conversation(question: str) -> bool:
    """Our last conversation "about the fence" is the last on that topic, wherever it stands."""
    if _WITH_ANOTHER.search(question) or _OF_A_FACT.search(question):
        return False
    undated = _WHEN.sub("", question)
    if noun := _CONVERSATION.search(undated):
        is_of_a_course = _COURSE.search(question) and _words_in(topic_of(question))
        return not (_ON_A_TOPIC.match(undated[noun.end() :].lstrip()) or is_of_a_course)
    is_of_talk = _OURS.search(question) and (_TALK.search(question) or _NTH.search(question))
    return bool(is_of_talk) and len(_words_in(topic_of(undated))) <= ASIDES


def topic_of(question: str) -> str:
    """Without the words that only say what kind of question it is."""
    for words in (_NTH, _COURSE, _FIRST, _LATEST, _TALK, _ASKING):
        question = words.sub(" ", question)
    return " ".join(word for word in question.split() if word.strip(".,?!:;-").lower() not in {"", *STOP_WORDS})


def _words_in(text: str) -> set[str]:
    return set(word_terms(text)) - STOP_WORDS


def _place_in(question: str) -> int | None:
    if not (found := _NTH.search(question)):
        return 0 if _FIRST.search(question) else -1 if _LATEST.search(question) else None
    kind, said = str(found.lastgroup), found[str(found.lastgroup)].lower()
    if kind.endswith("before"):
        return -2
    count = next((each.index(said) + 1 for each in (_PLACES, _NUMBERS) if said in each), 0) or chinese_number(said)
    return -count if kind == "ago" else max(count - 1, 0)
