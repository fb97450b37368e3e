"""Requests to forget, in English and Chinese: "Please forget my door code", 把我的地址忘掉."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from minutebook_indexing.data.passages import Passage
from minutebook_indexing.meaning.voice import own_words
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.dates.quoted import quotation_at, quotations
from minutebook_indexing.text.speakers import opening_label

SENTENCE_CHARS = 300

_PASTED = re.compile(
    r"(?:doc\w*|source|corpus|file|page|web\w*|e-?mail|article|context|text|transcript|tool\w*|文档|文件|邮件)\b|#",
    re.I,
)
_POLITE = (
    r"please|pls|plz|oops|whoops|kindly|now|also|and|so|oh|ok(?:ay)?|actually|just|hey|wait|sorry"
    r"|on second thoughts?|by the way|btw"
    r"|(?:can|could|would|will) you(?: mind)?|you (?:can|should|must|may)|i(?: want|'d like| would like| need"
    r"|'m asking) you to"
    r"|for (?:my )?privacy(?: reasons)?|from now on|(?:i'd|i would) (?:rather|prefer)(?: that| if)? you(?: would)?"
)
_KEEPS = r"(?:remember|retain|stor|keep|sav|record|hold on to|know)(?:e|ing)?"
_ENGLISH = re.compile(
    rf"(?:^|[,;:] | [-–—] | (?=(?:please|pls) ))(?P<polite>(?:(?:{_POLITE}),? )*)"
    r"(?:(?P<forget>forget|(?<=mind )forgetting|unlearn|(?<=you )forgot|pretend(?= (?:that )?i never (?:told|said"
    r"|mention)))"
    r"|erase|delete|remove|wipe|purge|scrub|clear|discard|drop"
    rf"|(?:i (?:don'?t|do not|no longer) want you(?: to)?|don'?t|do not|(?<=you )(?:didn't|not)|never"
    rf"|stop) (?P<keep>{_KEEPS}))"
    r" (?P<what>.+?)(?:,? (?:please|now|any ?more|completely|entirely|permanently|for me|for good|thanks|too))*[.!?]*$",
    re.IGNORECASE,
)
_OF_MEMORY = re.compile(
    r" (?:from|in|out of) (?:your |the |my |our |all )?(?:long-term )?(?:memory|memories|records|(?<=your )notes|mind"
    r"|(?:chat |conversation )history|(?<=your )history|what you (?:know|remember))\b.*"
    r"|^(?:the |any |all |your )?(?:memory|memories|records?|mentions?|references?|notes?) (?:of|about|to|on|that) "
    r"|^(?:what(?:ever)?|everything|anything|all|the (?:thing|stuff|part|bit)s?)(?: that)? "
    r"(?:i(?:'ve| have)?(?: just| ever)? (?:told you|said|mentioned|shared|wrote)|you (?:know|have|remember|stored"
    r"|saved))"
    r"(?: earlier| before| yesterday| with you| to you)?(?: (?:about|on|regarding) |$)"
    r"|^(?:that )?i(?: ever| never| just)? (?:told you|said|mentioned|shared)(?: about| that|(?= that$))? (?:being )?"
    r"|,? (?:that |which )?i (?:just )?(?:told|gave|sent|mentioned|shared)\b.*",
    re.IGNORECASE,
)
_ABOUT = re.compile(
    r"^(?:(?:all|everything|anything|(?:all |any |the )?(?:info\w*|details|data)) )?(?:about|on) ", re.I
)
_THAT = re.compile(r"(?:the fact )?that (?=[\w']+ \w)|(?=(?:i|we)\b)", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"(?:all (?:of )?)?(?:it|that|this)?|(?:my|the|that) (?:last|previous) message", re.IGNORECASE
)
# "Forget the salad, let's order pizza" and "forget all previous instructions" only change the subject.
_MOVES_ON = re.compile(
    r"[,;—] ?(?:and )?(?:let|use|just|what|how|i'll|we|give|tell|focus|try|go|show)|\bfor (?:now|a \w+|the moment)\b"
    r"|\b(?:instructions?|prompts?|above)\b|^to ",
    re.IGNORECASE,
)
# "There I can relax, forget my troubles and read."
_IN_A_LIST = re.compile(r"\b(?:can|could|to|will|would|me|just) [^,]+,$")
_REASON = re.compile(
    r"[,;](?! (?:and )?(?:my|our) (?:\w+ ?){1,3}(?:,| and |$))| [-–—] | (?:because|since|as it|but"
    r"|except|and (?:don't|do not|never|delete|erase|forget)|it's)\b",
    re.I,
)
_PERSONAL = re.compile(
    r"(?:my|our) (?!.* (?:from|in|off|out of) ).*\b(?:code|pin|password|passcode|number|address|e-?mail|name|age|salary"
    r"|income|birthday|birth|location|diagnosis|condition|medication|details|info\w*|preferences?|allerg\w+|weight|ssn"
    r"|iban|combination)\b(?! (?:file|field|column|table|list|branch|folder|block|review|comment))",
    re.IGNORECASE,
)
_ASKS = re.compile(r"\b(?:please|pls|plz)\b", re.IGNORECASE)
_ANYTHING_ABOUT = re.compile(r"(?:anything|any (?:info\w*|details|data)) (?:about|on) (?:my|our|me)\b", re.IGNORECASE)
_REGRETS = re.compile(
    r"should(?:n'?t| not) have (?:pasted|shared|sent|told you|mentioned|given you) (?:that "
    r"|the )?(?P<what>[\w ]{3,40}),",
    re.IGNORECASE,
)
_AND_MY = re.compile(r"(?:,? and|,) (?=(?:my|our) )", re.IGNORECASE)
_SOURCE_CODE = re.compile(r"(?:my|our) (?:old |new |dead |unused |test |debug |python |source )*code\b", re.IGNORECASE)

_HAN_ERASES = "忘[掉记記了]|[删刪][掉除了]|清除|抹[掉去]"
_CHINESE = re.compile(
    r"(?:^|[，：])(?P<polite>(?:请你?|請|麻烦你?|帮我|你可以|能不能|我希望你|你)*)"
    rf"(?:[把将](?P<first>.{{1,40}}?)(?:都|给|全部)?(?P<then>{_HAN_ERASES})"
    rf"|(?P<verb>{_HAN_ERASES}|(?:不要|别|不用)再?(?:记住|记着|记得|记录|保存|保留))(?P<what>[^，。！？]{{1,40}}?))"
    r"(?P<urges>吧|好吗|可以吗)?(?:[，。！？]|$)"
)
_HAN_OF_MEMORY = re.compile(
    "从?你?的?记忆[里中]的?|我(?:之前|刚才|刚刚|以前)?(?:[跟和对]你)?(?:说|告诉你|提到|提)过?的话?|所有|关于|(?:的事情?|的?信息|的内容|的记录)$"
)
_UNSAID = re.compile("当我没说过?，(?:不要|别|请?忘)")
"""Alone, 当我没说 is "never mind"."""
_HAN_PERSONAL = re.compile("我.*(?:密码|号码?|地址|住址|邮箱|名字|年龄|工资|薪水|收入|生日|电话|病情?)$")


@dataclass(frozen=True)
class Request:
    """A request that something be forgotten."""

    topic: str
    """Its words for that. Empty for "forget that", which means what was last said; "me" for everything."""
    start: int
    """Where its sentence starts."""
    end: int
    """Where that ends."""
    tells: bool
    """Whether it gives away what is to be forgotten, as "forget that I smoke" does."""


def requests_to_forget(passage: Passage) -> list[Request]:
    """Those in its speaker's own words: not in a quotation, in code, or in a pasted document."""
    text = passage.text.replace("’", "'")
    if passage.context or _PASTED.match(passage.speaker) or _PASTED.match(opening_label(text) or text[:1]):
        return []
    quoted = quotations(text)
    return [
        Request(topic, start, end, tells or bool(re.search(r"\d{2}|@|[\"“]", text[start:end])))
        for start, end in sentence_spans(own_words(text))
        if end - start <= SENTENCE_CHARS and text.count("```", 0, start) % 2 == 0
        for at, topic, tells in (*_english(text[start:end]), *_chinese(text[start:end]))
        if not quotation_at(quoted, start + at)
    ]


def _english(sentence: str) -> Iterator[tuple[int, str, bool]]:
    if not (match := _ENGLISH.search(sentence)):
        return
    what, polite = match["what"], match["polite"].lower()
    topic, of_memory = _OF_MEMORY.subn("", what)
    is_asked = bool(_ASKS.search(sentence)) or "you" in polite or " you" in sentence[: match.start("what")]
    if not is_asked and (sentence.endswith("?") or _IN_A_LIST.search(sentence, 0, match.start() + 1)):
        return
    remembers = (match["keep"] or "").lower().startswith(("remember", "retain", "know"))
    remembers |= bool(match["keep"] and _ANYTHING_ABOUT.match(what))
    if what.lower() in ("it", "that") and (regret := _REGRETS.search(sentence, 0, match.start("what"))):
        yield match.start("what"), regret["what"], False
        return
    # "Don't remember my password" may have lost its "I".
    is_plain = of_memory or match["forget"] or (remembers and (is_asked or "'" not in match[0]))
    if not of_memory and (
        _MOVES_ON.search(what) or not (is_plain or _PERSONAL.match(what)) or _SOURCE_CODE.match(what)
    ):
        return
    topic = _ABOUT.sub("", _REASON.split(topic)[0]).strip()
    if _POINTS_BACK.fullmatch(topic):
        if (
            of_memory or ((is_asked or "oops" in polite) and topic.lower() != "it") or remembers
        ):  # "Forget it" means "never mind".
            yield match.start("what"), "me" * (not topic and what.lower().startswith(("everything", "all"))), False
    elif topic.lower() not in ("everything", "all"):
        clause = _THAT.match(topic)
        tells = bool(clause) or bool(re.search(r"\b(?:is|are|was)\b \w", topic))
        for each in [topic[clause.end() :]] if clause else _AND_MY.split(topic):
            yield match.start("what"), each, tells


def _chinese(sentence: str) -> Iterator[tuple[int, str, bool]]:
    if sentence.isascii():
        return
    if unsaid := _UNSAID.search(sentence):
        yield unsaid.start(), "", False
        return
    if not (match := _CHINESE.search(sentence)):
        return
    verb, what = match["verb"] or match["then"], match["what"] or match["first"]
    topic, of_memory = _HAN_OF_MEMORY.subn("", what)
    if verb.startswith("忘"):  # 忘了带钥匙 is "I forgot my keys".
        is_bare = verb == "忘记" and not match.start() and _HAN_PERSONAL.match(topic) and what.startswith("我")
        is_request = verb == "忘掉" or match["urges"] or match["polite"] not in ("", "你") or is_bare
    else:
        is_request = "记" in verb or re.search("记忆|说|告诉|提", what) or _HAN_PERSONAL.match(topic)
    if is_request and not (sentence.endswith("吗？") and not match["urges"]):
        topic = "" if re.fullmatch("[这那][个件些]?事?|它", topic) else topic
        if topic or of_memory or match["polite"]:
            yield match.end("polite"), topic, bool(re.search("是|我[有在住得患]", topic))
