"""Whether a clause tells its listener to drop something, or not to keep it. What from is not asked here."""

import re
from enum import Enum
from typing import NamedTuple


class Verb(Enum):
    FORGET = "It is of the mind: one may delete a file, but not forget it."
    ERASE = "It is what one does to information."
    NOT_KEEP = "It is said of what the listener has just been given."
    DROP = "It is said of anything."


class Order(NamedTuple):
    verb: Verb
    what: str
    """All its words for the thing, and for where it is to go from."""
    is_polite: bool
    """Whether it says "please" or "you", which those who only change the subject seldom do."""


_SOFTENS = (
    r"please|pls|plz|kindly|just|so|but|and|also|then|now|oh|ok|okay|yes|hey|oops|btw|anyway|go ahead|\w+ly|\d[.)]"
)
_WISHES = r"can|could|would|should|must|want|need|like|prefer|rather|appreciate|mind|have to"
_NOT = r"not|don'?t|didn'?t|shouldn'?t|mustn't|never|stop|no longer|no need"
_ENGLISH = re.compile(
    rf"(?P<address>(?:\w+ (?=please ))?(?:(?:{_SOFTENS}) )*"
    r"(?P<wish>i\b[\w' ]{0,30} (?:(?:ask|asking) you to|(?:if|that) you(?:'d)?) )?"
    rf"(?:(?:{_SOFTENS}|{_WISHES}|{_NOT}|i|i'd|you|u|to|do) )*?)"
    r"(?:(?P<forgets>forg[eo]t(?:ting)?|unlearn|unremember|(?:pretend|act like)(?= i never (?:told|said|mention)))"
    r"|(?P<erases>(?:eras|delet|wip|purg)(?:ed?|ing)|scrub|expunge|redact)"
    r"|removed?|clear|drop(?:ped)?|discard|strike|scratch|flush|get rid of|pretend(?= you never)"
    r"|(?:keep|leave|take)(?= .+ (?:out of|off|from) (?:your|the record))"
    r"|(?P<remembers>(?:remember|retain|memori[sz]e?)(?:ing)?)"
    r"|(?P<keeps>(?:keep|stor|sav|record)(?:e|ing)?|h(?:old|ang)(?:ing)? on ?to"
    r"|(?:add|put|commit)(?= .+ your memory))) (?P<what>.+)",
    re.IGNORECASE,
)
# Said of the thing, and not to the listener: "I want it forgotten", "That shouldn't be in your memory".
_PASSIVE = re.compile(
    rf"(?:(?:{_SOFTENS}) )*"
    r"(?:i(?:'d| would)? (?P<unwanted>don'?t |do not )?(?:want|need|like) (?P<object>.+?)(?: to be)?"
    r"|(?P<subject>.+?) (?:should|must|can|needs to|has to)(?P<denied>n?'?t| ?not)? (?:be|stay|remain))"
    r" (?:(?P<forgets>forgotten)|(?P<erases>(?:eras|delet|wip|remov)ed|gone|out)|(?P<remembers>remembered)"
    r"|(?P<keeps>stored|saved|kept|(?=in your)))(?P<where> ?(?:from|of|in) your \w+)?(?: please| any ?more)?",
    re.IGNORECASE,
)
_CHINESE = re.compile(
    r"(?P<address>(?>请|麻烦|帮我|你|可以|能不能|我希望|我想让|另外|还有|现在|立即|马上|就|先)*+)"
    r"(?:[把将](?P<first>.+?)|(?P<topic>[^，]+?)(?=你|请|就|都|麻烦|别|不要|不用|从你?的?记忆))??(?P<where>从.{1,12}[里中上])?"
    r"(?>你|请|就|都|麻烦|给|全部|彻底|先)*+"
    r"(?:(?P<forgets>忘[掉记了]|当我?(?:从来)?没(?:说|听|看|提)[过到见]?|(?:不要|别|不用)再?记(?:[住着得]|下来?|(?=了|$)))"
    r"|(?P<erases>删[掉除了]|清除|抹[掉去])|(?P<keeps>(?:不要|别|不用)再?(?:保存|保留|存着?|留着)))"
    r"(?P<what>.*?)(?P<urges>[了吧]*(?:好吗|可以吗)?)"
)
_SIMPLER = str.maketrans("您請記刪", "你请记删")


def order_in(clause: str, is_question: bool) -> Order | None:
    clause = " ".join(clause.replace("*", "").split())
    if not clause.isascii() and (found := _CHINESE.fullmatch(clause.translate(_SIMPLER))):
        return _chinese(found, is_question)
    if found := _PASSIVE.fullmatch(clause):
        return _passive(found, is_question)
    return _english(found, is_question) if (found := _ENGLISH.match(clause)) else None


def _english(found: re.Match[str], is_question: bool) -> Order | None:
    def has(words: str) -> bool:
        return bool(re.search(rf"\b(?:{words})\b", found["address"], re.IGNORECASE))

    # "Don't forget" asks for the opposite, and "I want to forget" and "you forgot" ask for nothing.
    is_wished = found["wish"] or has(_WISHES) if has("you|u") else not has(f"i|{_WISHES}") or has("no need")
    if has(_NOT) != bool(found["remembers"] or found["keeps"]) or not is_wished:
        return None
    is_polite, forgets = has("you|u|please|pls|plz|kindly"), (found["forgets"] or "").lower()
    verb_said = found[0][found.end("address") : found.start("what")].lower()
    is_inflected = verb_said.endswith(("ed ", "forgot ", "ing ")) and not has("i|mind|stop")
    if (is_question and not is_polite) or is_inflected:
        return None
    # "Don't remember my password" may have lost its "I".
    is_mental = forgets or (found["remembers"] and (is_polite or not has("don'?t|didn'?t|never")))
    verb = Verb.FORGET if is_mental else _other_verb(found)
    return Order(verb, found["what"], is_polite or forgets.startswith("un"))


def _passive(found: re.Match[str], is_question: bool) -> Order | None:
    is_kept = found["remembers"] is not None or found["keeps"] is not None
    if is_question or is_kept != bool(found["unwanted"] or found["denied"]):
        return None
    verb = Verb.FORGET if found["forgets"] or found["remembers"] else _other_verb(found)
    return Order(verb, f"{found['object'] or found['subject']} {found['where'] or ''}".strip(), is_polite=True)


def _chinese(found: re.Match[str], is_question: bool) -> Order | None:
    before, verb = found["first"] or found["topic"] or "", found["forgets"] or ""
    is_polite = bool(re.search("请|麻烦|帮我|可以|能不能|希望", found["address"])) or "记" in verb[1:] or "没" in verb
    # With a denial, a question word or a subject of its own before the verb, it tells or asks what happens.
    if re.search("[别不没勿会]|怎么|是不是|^我们?(?:[也又总老想已是]|$)", before) or (is_question and not is_polite):
        return None
    # 忘了 is mostly "I forgot", and 了 after any such verb says that it is done.
    is_urged = "请" in found["address"] or "吧" in found["urges"]
    if found["what"].startswith("了") or (verb == "忘了" and not is_urged):
        return None
    if verb == "忘记" and not (is_urged or found["address"] or found["what"].startswith("我")):
        return None
    what = before + (found["where"] or "") + found["what"]
    is_mental = verb and (what or "没" not in verb)  # Alone, 当我没说 is "never mind".
    return Order(Verb.FORGET if is_mental else _other_verb(found), what, is_polite)


def _other_verb(found: re.Match[str]) -> Verb:
    return Verb.ERASE if found["erases"] else Verb.NOT_KEEP if found["keeps"] else Verb.DROP
