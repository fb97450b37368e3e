"""Whether a clause tells its listener to drop something, or not to keep it. What from is not asked here."""

import re
from typing import NamedTuple


class Order(NamedTuple):
    what: str
    """All its words for the thing, and for where it is to go from."""
    is_mental: bool
    """Whether its verb is one of the mind. One may delete a file, but not forget it."""
    points: int
    """What its verb alone says of its being about the listener's memory."""


_FORGETS = (
    r"forg[eo]t(?:ting)?|unlearn|unremember|let go of"
    r"|(?:pretend|act as if|act like)(?= (?:that )?(?:i|you) (?:never|didn't))"
)
_ERASES = (
    r"eras(?:e|ing)|delet(?:e|ing)|remov(?:e|ing)|wip(?:e|ing)|purge|scrub|expunge|clear|drop|discard|strike|scratch"
    r"|lose|get rid of|take(?=.* out of your)"
)
_REMEMBERS = r"(?:remember|retain|memori[sz]e?|know)(?:ing)?"
_KEEPS = r"(?:keep|stor|sav|record|log)(?:e|ing)?|h(?:old|ang)(?:ing)? on ?to"
_SOFTENS = r"please|pls|plz|kindly|just|so|but|and|also|then|now|actually|oh|ok|okay|hey|oops|btw|go ahead|\d\)|in fact"
_WISHES = r"can|could|would|will|should|must|may|want|need|like|prefer|rather|asking|mind|have|i'd"
_NOT = r"not|don'?t|didn'?t|shouldn'?t|mustn't|never|stop|no longer|no need"
_ENGLISH = re.compile(
    rf"(?:^|(?<= )(?=(?:please|pls|kindly|i want you|(?:can|could) you) ))"
    rf"(?P<address>(?:(?:{_SOFTENS}|{_WISHES}|{_NOT}|i|i'm|you|u|to|do|that|if|ever) )*?)"
    rf"(?:(?P<forgets>{_FORGETS})|(?P<erases>{_ERASES})|(?P<remembers>{_REMEMBERS})|(?P<keeps>{_KEEPS})) (?P<what>.+)",
    re.IGNORECASE,
)
# Said of the thing, and not to the listener: "That shouldn't be in your memory", "I'd like it gone from your memory".
_UNWANTED = re.compile(
    r"(?:so |and )?(?:(?P<subject>.+?) (?:should|must|can)(?:n?'?t| ?not) (?:be|stay|remain)(?: \w+)? in"
    r"|i (?:don'?t|do not) want (?P<object>.+?) in|i(?: want| need|'d like| would like) (?P<gone>.+?)"
    r" (?:\w+ed|gone|out) (?:from|of)) your (?:memory|records|notes)\b",
    re.IGNORECASE,
)
_CHINESE = re.compile(
    r"(?:请|麻烦|帮我|你|可以|能不能|我希望|我想让|另外|还有|现在|就|那|先)*"
    r"(?:[把将](?P<first>.+?)|(?P<topic>.+?)(?=你|请|就|都|麻烦|别|不要|不用|从你?的?记忆))??(?P<where>从.{1,12}[里中上])?"
    r"(?:你|请|就|都|麻烦|给|全部|彻底|先)*"
    r"(?:(?P<forgets>忘掉|当我?(?:从来)?没(?:说|听|看|提)[过到见]?)|(?P<forgot>忘[记了])|(?P<erases>删[掉除了]|清[除掉空]|抹[掉去])"
    r"|(?:不要|别|不用|不必)再?(?:(?P<remembers>记[住着得]?)|保存|保留|存着?|留着?))"
    r"(?P<what>.*?)(?P<urges>[了吧]*(?:好吗|可以吗)?)"
)


def order_in(clause: str, is_question: bool) -> Order | None:
    if not clause.isascii() and (found := _CHINESE.fullmatch(clause)):
        return _chinese(found)
    if found := _UNWANTED.match(clause):
        return Order(found[str(found.lastgroup)], True, 0)
    return _english(found, is_question) if (found := _ENGLISH.search(clause)) else None


def _english(found: re.Match[str], is_question: bool) -> Order | None:
    address = found["address"].lower()

    def has(words: str) -> bool:
        return bool(re.search(rf"\b(?:{words})\b", address))

    # "Don't forget" asks for the opposite, and "I want to forget" and "you forgot" ask for nothing.
    if has(_NOT) != bool(found["remembers"] or found["keeps"]):
        return None
    if not (has(_WISHES) if has("you|u") else not has(f"i|{_WISHES}") or has("no need")):
        return None
    is_plain = not has("you|u|please|pls|plz|kindly")
    if is_plain and (is_question or (found["forgets"] or "").lower() in ("forgot", "forgetting")):
        return None
    if found["remembers"] and is_plain and has("don'?t|didn'?t|never"):  # It may have lost its "I".
        return Order(found["what"], True, -2)
    is_mental = bool(found["forgets"] or found["remembers"])
    return Order(
        found["what"], is_mental, (found["forgets"] or "").lower().startswith(("un", "pre", "act")) - (not is_mental)
    )


def _chinese(found: re.Match[str]) -> Order | None:
    before = found["first"] or found["topic"] or ""
    what = before + (found["where"] or "") + found["what"]
    is_asked = "吧" in found["urges"] or bool(re.match("请|麻烦|帮我|你可以", found[0]))
    # 忘了 is mostly "I forgot", and a clause that opens with 我 and a verb tells what the speaker does.
    if (
        re.search("[别不没]$", before)
        or re.fullmatch("我们?(?:[也又总老已经是]|$).*", before)
        or (found["forgot"] and not is_asked)
    ):
        return None
    is_mental = bool(found["forgets"] or found["forgot"] or found["remembers"])
    return Order(what, is_mental, bool(found["remembers"]) - (not is_mental))
