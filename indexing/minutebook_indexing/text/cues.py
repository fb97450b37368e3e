"""Turns of phrase that say what kind of statement a passage is, in English and Chinese."""

import re
from enum import IntFlag


class Cue(IntFlag):
    """What kind of statement a passage is, by its turns of phrase."""

    ASKS = 1
    """It puts a question, which the next turn probably answers."""
    STANDING = 2
    """It states a taste, a limit or a rule, which holds beyond this conversation."""
    REVISES = 4
    """It changes or withdraws something."""
    EDITS = 8
    """It is part of a step of an agent that changes a file."""
    PASTED = 16
    """It stands in a tagged block, or under the headers of our own results."""
    RELATIVE_DATE = 32
    """It has a date that the evidence annotates."""
    STEP = 64
    """It opens a numbered step of an agent's episode."""
    RULE = 128
    """It tells the listener what to do from now on."""
    FORGETS = 256
    """It asks that something be forgotten."""
    PERIOD = 512
    """It may say from when until when something held."""


PATTERNS = {
    Cue.ASKS: r"[?？]",
    Cue.STANDING: (
        r"\bi(?:'m| am|'ve| have|'d| would)?(?: \w+){0,2} (?:prefer|dislike|hate|avoid|refuse|detest|can't stand|cannot"
        r"|can't|only|never|always|allergic|intolerant|aversion|averse|preference|rather|(?:don't|do not) "
        r"(?:like|eat|enjoy|want|use|drink))\b|\bmy favou?rite\b|(?:^|[.!:] )(?:please )?(?:always|never)\b"
        r"|\bfrom now on\b|我.{0,4}(?:喜欢|讨厌|偏好|过敏|从不|不吃|习惯)|以后请|请总是"
    ),
    Cue.REVISES: (
        r"\b(?:no longer|any ?more|actually|instead|correction|scratch that|never mind|forget (?:what|about|that)"
        r"|ignore|disregard|turns? out|turned out|was wrong|changed?|switched|moved|relocated|cancell?ed|called off"
        r"|postponed|rescheduled|pushed|updated?|replaced|renamed|quit|stopped|gave up|given up|sold|left|broke up"
        r"|withdr[ae]wn?|dropped|increased|decreased|raised|lowered|reduced|extended|now|these days|never"
        r"|(?:the|my|our) new)\b"
        r"|不再|改[成为到了]|换[成了到]|取消|推迟|提前到|搬[到家去]|其实|更正|辞职|戒了|卖[掉了]|现在"
    ),
    Cue.RULE: (
        r"\b(?:from (?:now|here|this point) on|(?:going|moving) forward|henceforth"
        r"|(?<![a-z] )in future|in (?:all )?future(?= *[,.!]|$| (?:please|answers?|repl|respon|convers|code|sessions?))"
        r"|(?:want|like|need|expect) you to|you (?:must|should always|should never|need to always)"
        r"|when(?:ever)? (?:i ask|you (?:answer|reply|respond|write|give|suggest|recommend))|whenever (?:i"
        r"|you)\b[^.]*, "
        r"(?:please|always|give|use|show|include|tell)|every time (?:i ask|you)"
        r"|make it a (?:habit|rule|point)"
        r"|(?:all|every|each|your) (?:\w+ )?(?:answers?|repl(?:y|ies)|responses?) (?:must|should|need|ha(?:s|ve) to)"
        r"|(?:in|for|keep|start|end) (?:all (?:of )?(?:your )?|every |your )(?:answers?|repl(?:y|ies)|responses?))\b"
        r"|(?:^|[.!:,] |\b(?:to|you|please|must|should) |(?:ensure|make sure)\b[^.]{1,40} )(?:and |also )?"
        r"(?:always|never(?! mind)|don't ever) (?!\w+(?:ed|ing)\b|been|had|thought|seen|knew|an? |the |good|great|happy"
        r"|glad|here|there)"
        r"|(?:^|[.!:,] )(?:remember to|(?:make|be) sure|ensure|please)\b[^.?]{0,80}\b(?:all|every|each|any"
        r"|consistently)\b"
        r"|(?:^|[.!:,] )(?:start|begin|end|prefix|suffix|name|format|write|keep|use)\b[^.?]{0,30}\b(?:all|every|your)\b"
        r"|(?:^|[.!:,] )(?:please )?(?:call me|address me|stop using)\b"
        r"|(?:^|[，。：！请])(?:以后|今后|往后|从现在[起开]|从今|接下来的?[所每回]|每次(?:回|我问))"
        r"|(?:^|[，。：！请你要答复时])(?:总是|始终|永远)[用不都以]|一律[用不都以]"
    ),
    Cue.FORGETS: (
        r"\b(?:forg[eo]t|un(?:learn|remember)|(?:i|you) never|eras|delet|remov|wip[ei]|purg|scrub|expunge|clear\b|drop"
        r"|discard|strike|scratch|flush|redact|rid of|your (?:memory|records)|off the record)"
        r"|(?:n'?t|\bnot|\bstop|\bnever|\bno) (?:\w+ ){0,6}"
        r"(?:remember|retain|memori|keep|kept|stor|sav|record|h[oa]\w+ on)"
        r"|忘|[删刪]|清除|抹[掉去]|当我?(?:从来)?没|(?:不要|别|不用)再?[记記保存留]"
    ),
    Cue.PERIOD: r"\d{3}\b[^\n]{0,40}?\b\d{2}|\d{4}年|\b(?:since|until|till|from|start\w*)\b[^\n]{0,24}\d{4}",
    Cue.STEP: r"\A(?:step|turn) \d+:",
}
_COMPILED = {cue: re.compile(pattern, re.MULTILINE) for cue, pattern in PATTERNS.items()}
_PERSON = re.compile(r"\b(?:(i|my|me|we|our)|you|your)\b|(我)|[你您]")


def cues_in(text: str) -> Cue:
    plain = _plain(text)
    return Cue(sum(cue.value for cue, pattern in _COMPILED.items() if pattern.search(plain)))


def has_cue(text: str, cue: Cue) -> bool:
    """Whether a text has a cue. `RELATIVE_DATE` also depends on when it was said, and cannot be asked here."""
    return bool(_COMPILED[cue].search(_plain(text)))


def personal(text: str) -> float:
    """From -1 for a text that is all about "you" to 1 for one that is all about "I"."""
    pronouns = [1 if any(first_person) else -1 for first_person in _PERSON.findall(text.lower())]
    return sum(pronouns) / (len(pronouns) + 1)


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
