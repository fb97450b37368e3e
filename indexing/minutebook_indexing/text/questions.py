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
    """The conversation that it names by its place: 0 for the first, and -1 for the last."""
    is_about_assistant: bool = False
    """Whether it asks what the assistant said."""


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_TALKS = r"talk\w*|discuss\w*|chat\w*|convers\w+|convos?|sp(?:eak|oke)\w*|(?:le(?:ft|ave)|pick(?:ed)? up) ?(?:off)?"
_TELLS = (
    r"ask\w*|t(?:ell|old)|sa(?:y|id)|mention\w*|br(?:ing|ought) up|rais\w+|cover\w*|(?:go|went|going) (?:over|through)"
)
_TALK = _any(
    rf"\b(?:{_TALKS}|sessions?|exchanges?|threads?|{_TELLS}|topics?|subjects?|(?:work|help)\w*(?: on)?|on about)\b"
    r"|聊天?|谈论?|讨论|对话|会话|交流|说|问|提到?|话题"
)
# It is between the two of them: "we", or "I" and "you", or a conversation with nobody else named.
_OURS = _any(
    r"\b(?:we|our|us|(?:i|me)\b.*\byou|you\b.*\b(?:me|i))\b(?!.*\b(?:with|to) (?:my|the|[A-Z](?<!I)(?-i:[a-z])))"
    r"|\b(?:the|that) (?:\w+ ){1,3}(?:chat|conversation|convo)\b|我们|咱|[你您]|聊|对话|会话"
)
_OCCASION = r"(?:time|chat|conversation|convo|session|discussion|talk|exchange|thread)s?"
_NTH = _any(
    rf"\b(?:(?P<before>{_OCCASION} before (?:that|(?:the )?last)|(?:second|next)[ -](?:to[ -])?last|last but one)"
    rf"|(?:(?P<word>{'|'.join(_PLACES)})|(?P<digits>\d{{1,3}})(?:st|nd|rd|th)) (?:ever )?{_OCCASION}"
    rf"|{_OCCASION} (?:number |no\.? ?|#)?(?P<number>\d{{1,3}})(?![\d:/.-]\d)"
    rf"|(?P<ago>two|three|four|five|[2-9]) {_OCCASION} (?:ago|back))\b"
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
    r"|(?:in|the|what|which) (?:order|sequence)(?! (?:to|number|from)\b)|(?:walk|take|talk) me through|catch me up"
    r"|over time|(?:start|beginning) to (?:finish|end)|throughout|step by step|evolv\w+|unfold\w*"
    r"|(?:develop|progress)(?:ed)?(?=\W*$| over| across| since))\b"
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
    r"|you(?:'ve|'d| have| had)?(?: \w+ly| earlier)? (?:\w{3,}ed|said|told|gave|wrote|made|sent|showed)"
    r"|(?:previous|earlier|last) (?:chat|conversation|discussion))"
    r"|你.{0,4}(?:说过|说的|提到|推荐[的过了]|建议[的过了]|告诉|给我的)|助手"
)
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5}
ASIDES = 1
"""A question about a conversation may have so many other words, and still have no topic."""


def intent_of(question: str) -> Intent:
    of_assistant = bool(_ABOUT_ASSISTANT.search(question))
    is_of_talk = bool(_OURS.search(question)) and bool(_TALK.search(question) or _NTH.search(question))
    place = _place_in(question) if is_of_talk else None
    if (
        is_of_talk
        and (place is not None or _WHEN.search(question))
        and len(_words_in(_WHEN.sub(" ", topic_of(question)))) <= ASIDES
    ):
        return Intent(Asks.SESSION, place, of_assistant)
    kinds = ((_COURSE, Asks.TIMELINE), (_FIRST, Asks.FIRST), (_LATEST, Asks.LATEST), (_COUNT, Asks.COUNT))
    asks = next((kind for words, kind in kinds if words.search(question)), Asks.FACT)
    asks = asks if asks is Asks.TIMELINE or _IS_ASKED.search(question) else Asks.FACT
    # With a topic, "last time" is the last time that it came up.
    return Intent(asks, place if _NTH.search(question) else None, of_assistant)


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
    if kind == "ago":
        return -(_COUNTS.get(said) or int(said))
    return _PLACES.index(said) if kind == "word" else max(chinese_number(said) - 1, 0)
