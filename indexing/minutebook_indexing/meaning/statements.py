"""Finds a passage's statements: which clauses are asserted, and what their surroundings make them about."""

import re
from collections.abc import Iterator
from dataclasses import replace

from minutebook_indexing.data.passages import Passage
from minutebook_indexing.meaning.voice import own_words
from minutebook_indexing.text.clauses import sentence_spans
from minutebook_indexing.text.cues import Cue, has_cue
from minutebook_indexing.text.dates.quoted import quotation_at, quotations
from minutebook_indexing.text.english import STOP_WORDS
from minutebook_indexing.text.speakers import split_label
from minutebook_indexing.text.statements.chinese import chinese_statement
from minutebook_indexing.text.statements.directives import directive
from minutebook_indexing.text.statements.english import english_statement
from minutebook_indexing.text.statements.lexicon import ATTRIBUTES
from minutebook_indexing.text.statements.records import record_statements, records_in
from minutebook_indexing.text.statements.statement import Clause, Holds, Statement
from minutebook_indexing.text.terms import terms

CLAUSE_CHARS = 200
"""A longer clause says too much to be replaced as one."""

_HAN = re.compile(r"[\u4e00-\u9fff]")
_ITEM = re.compile(r"(?P<number>(?:[Ff]act )?[#\[(]?\d{1,7}(?:[.):\]] +|、))|[-*•] +")
_JOINS = re.compile(
    r"(?:[,;:]| [-–—]|,? (?:and|but|so|that)) (?=(?:[Ii]|[Ww]e|[Mm]y|[Oo]ur|[Yy]our?|the)\b)(?<!, (?=the [A-Z]))"
    r"(?<! and (?=the))|, (?:and|but|so) (?=[A-Z]\w+['’]s )|; |[，；]|：(?=[\u4e00-\u9fff])"
)
_CHANGE = (
    r"(?:quick |small |an? |one )?(?:update[ds]?|correction|edit|change(?: of plans?)?|revised|revision|new (?:fact"
    r"|rule))"
    r"|actually|scratch that|(?:as of|starting) (?:now|today)|now|these days|from now on|going forward|sorry|wait"
    r"|更新|更正|纠正|其实|现在|不对|改一下"
)
_CHATTER = (
    r"by the way|btw|fyi|(?:just )?(?:so you know|to let you know)|for the record|(?:please |pls )?(?:note|remember)"
    r"(?: th(?:is|at))?(?: after all)?|reminder|fact|(?:good |big )?news|heads up|oh|ok(?:ay)?|well|so+|and|but|yes"
    r"|yeah"
    r"|no|hi|hey|hello|thanks|noted|got it|great|anyway|currently|additionally|lastly|ugh|oops|yay|wow|hm+|um+|lol"
    r"|sigh|alas"
    r"|(?:un)?fortunately|(?:after|since|following) (?:the|my|our) \w+|[跟和]你说一[声下]|告诉你|对了|顺便说一下"
    r"|请?记住|好的|嗯"
)
_LEAD_IN = re.compile(
    rf"(?:\[?(?:(?P<cue>{_CHANGE})|{_CHATTER})(?:\]:? ?|[,:!] |[，：]| [-–—] | (?=(?:I|my|we|our|the|so)\b)))*",
    re.IGNORECASE,
)
# What follows is somebody's words, or is not so.
_FRAMES = re.compile(
    r"\b(?:if|when|unless|suppos\w+|imagin\w+|pretend|assum\w+|say|says|said|told|wrote|thinks?|thought|dream\w*|wish"
    r"|hope|story|novel|example|translate|true|false|sure)\b|如果|假[如设]|要是|[说称]|例如|翻译",
    re.IGNORECASE,
)
_ONLY_GOT_IN_TOUCH = re.compile(r" (?:wrote|told (?:me|us)), (?:and|so) $")
_NAMES_REFERENT = re.compile(
    r"(?:.*\b(?:changed|reset|updated)|about|as for) ((?:my|our|the) [\w' ]{1,30}?)(?: again)?"
    r"|((?:my|our|the) [\w' ]{1,30}?) (?:has |was |just )*changed(?: again)?",
    re.IGNORECASE,
)
_OF_A_HOME = re.compile(
    r"\b(?:house|flat|apartment|boxes|unpack\w*|lease|movers|neighbou?rhood|city|town|village|new (?:home|place)"
    r"|for (?:work|a job|my job)|with my (?:family|wife|husband|partner|kids))\b"
)
_IT_IS = re.compile(r"[,:;] it(?:['’]s| is) ")
_OWN_CLAUSE = re.compile(r"(?:i|we|my|our|you|it|that)\b|[我你]|.*[了啦]$", re.IGNORECASE)
_SETS_A_SCENE = re.compile(
    r"(?:at|in|on|for|with|during|by|as|about|regarding|re|under|before|after|from|every|each|over|outside|\w+days?"
    r"|weekends?)\b|[在对关每]|.*(?:时|时候|方面|里|周末|平时)$",
    re.IGNORECASE,
)
_FIELD = re.compile(r"([^\W\d][\w '’]{1,40}?)(?:: |(?<= \w{3}) = )(?=(?:\S+ ){0,4}\S+$)")
_CODE = re.compile(r"[{}<>【]|\w[\[(]|^//|[^ ]=|\[[^\]]{24}")
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w-]+")
_TITLE = re.compile(r"#{1,6} .*|[^\n]{1,80}(?<![.:!?。：,])(?=\n\n)")


def statements(passage: Passage) -> list[Statement]:
    """What it states in its speaker's own words, in order. Their offsets are in its `text`."""
    text = passage.text
    if passage.lead or "```" in text:
        return []
    found, prose = list[Statement](), text
    for start, end, record in records_in(text):
        found += record_statements(text, start, end, record)
        prose = prose[:start] + "\n" * (end - start) + prose[end:]
    if found or prose is text:
        found += _in_prose(prose, passage)
    return sorted(found, key=lambda it: it.start)


def _in_prose(text: str, passage: Passage) -> Iterator[Statement]:
    label, said = split_label(text)
    skipped = len(text) - len(said) if label == passage.speaker else 0
    text = " " * skipped + text[skipped:]
    title = _TITLE.match(text, skipped)
    is_document = bool(title) or any(
        _TITLE.fullmatch(quote + "\n\n", 0) or quote[-1:].isalnum() for quote in passage.context
    )
    quoted, cued, has_rules = None, False, has_cue(text.lstrip(), Cue.RULE)
    for start, end in sentence_spans(own_words(text)):
        sentence = text[start:end]
        item = _ITEM.match(sentence)
        is_indented = not item and start > skipped and text.endswith(("\n  ", "   ", "\t"), 0, start)
        if is_indented or _CODE.search(sentence) or (sentence.endswith(("?", "？")) and "," not in sentence):
            continue
        lead_in = _LEAD_IN.fullmatch(sentence.rstrip(".!:。！") + ", ")
        rule = directive(sentence) if has_rules and has_cue(sentence, Cue.RULE) else None
        found = [(Clause(rule, anchored=True), 0, [])] if rule else _clauses(sentence, item.end() if item else 0)
        for clause, offset, setting in found:
            statement, at = clause.statement, start + offset
            quoted = quotations(text) if quoted is None else quoted
            if quotation_at(quoted, at):
                continue
            if not clause.anchored:  # "The price is 90" is about whatever was last named.
                setting += [*terms(" ".join(passage.context)), *_named_before(text[skipped:start])]
            elif is_document and statement.person == 3:  # Two articles may mean two things by one name.
                statement.holds = min(statement.holds, Holds.UNSURE)
            if clause.moves and _OF_A_HOME.search(text):
                statement.holds = Holds.ONE
            scene = sorted(set(setting))
            statement.key = " ".join([statement.key, *scene])
            statement.cued |= cued
            statement.listed = bool(item and item["number"])
            statement.start, statement.end = at + statement.start, at + statement.end
            if statement.end == end and statement.start == at and _is_lead_in(sentence[:offset]):
                statement.start = start
            yield statement
            if clause.also:
                yield replace(statement, key=" ".join([clause.also, *scene]))
        cued = bool(lead_in and lead_in["cue"]) or (cued and bool(item))


def _is_lead_in(text: str) -> bool:
    item = _ITEM.match(text)
    return bool(_LEAD_IN.fullmatch(text, item.end() if item else 0))


def _named_before(text: str) -> list[str]:
    lines = [line for line in text.split("\n")[:-1] if line.strip() and not line.rstrip().endswith((".", "。"))]
    headings = [line for line in lines if not _FIELD.match(line.lstrip("-* ")) or line.lower().startswith("name")]
    names = [name for name in _NAME.findall(text[text.rfind("\n") + 1 :]) if name.lower() not in STOP_WORDS]
    return terms(" ".join([*headings[-1:], *names]))


def _clauses(sentence: str, start: int) -> Iterator[tuple[Clause, int, list[str]]]:
    """Each that states something, its offset, and the terms of a phrase that sets its scene: "At work, ..."."""
    cued, scene, others = False, list[str](), list[str]()
    if (it_is := _IT_IS.search(sentence, start)) and (
        named := _NAMES_REFERENT.fullmatch(sentence, start, it_is.start())
    ):
        # "They changed the gate code, it's 7036."
        if clause := english_statement(f"{named[1] or named[2]} is now {sentence[it_is.end() :]}"):
            clause.statement.start, clause.statement.end = 0, len(sentence) - start
            yield clause, start, []
        return
    while start < len(sentence):
        lead_in = _LEAD_IN.match(sentence, start)
        assert lead_in is not None
        start, cued = lead_in.end(), cued or bool(lead_in["cue"])
        join = _JOINS.search(sentence, start + 1)
        said = sentence[start : join.start() if join else None]
        if len(said) <= CLAUSE_CHARS and not said.endswith(("?", "？")) and (clause := _read(said, sentence)):
            clause.statement.cued |= cued
            # What another clause is about matters only to "the price", and not to "my rent".
            yield clause, start, scene + ([] if clause.anchored else others)
        elif join is None or (_FRAMES.search(said) and not _ONLY_GOT_IN_TOUCH.search(said + join[0])):
            return
        elif _SETS_A_SCENE.match(said) or (join[0][0] in ":：" and not _OWN_CLAUSE.match(said)):
            scene += terms(said)
        elif not _OWN_CLAUSE.match(said):
            others += terms(said)
        start = join.end() if join else len(sentence)


def _read(said: str, sentence: str) -> Clause | None:
    if len(_HAN.findall(said)) > 1:
        return chinese_statement(said)
    if field := _FIELD.match(said):  # "Gym day: Monday"
        name = field[1]
        if not ATTRIBUTES.isdisjoint(terms(name)[-1:]) or re.search(r"['’]s |^[Mm]y ", name):
            clause = english_statement(f"{name} is {said[field.end() :]}")
            if clause and clause.statement.start == 0:
                clause.statement.end, clause.statement.vague = len(said), False
                return clause
        return None
    return english_statement(said, sentence.islower())
