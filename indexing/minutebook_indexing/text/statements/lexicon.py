"""The classes of English words that decide whether a second value replaces the first. Grammar cannot tell."""

from minutebook_indexing.text.statements.values import CLOCK, DAY, NUMBER
from minutebook_indexing.text.terms import stem


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


ADDING_VERBS = _stems("""
    like love enjoy hate dislike adore admire miss want need wish hope fear prefer fancy appreciate recommend suggest
    think believe guess know feel say tell ask mean mention wonder agree talk chat hear see look listen watch read
    visit go come travel fly walk run swim hike climb meet call buy order eat drink cook try get take make give send
    find learn collect help thank care worry apply attend join win contribute donate volunteer subscribe participate
    include contain support depend rely connect link relate integrate appear feature border share offer provide sell
    review use wear follow suffer struggle deal remind sound seem allergic intolerant interested good bad afraid proud
    fond keen excited happy glad grateful thankful sorry sure passionate familiar fluent compatible available similar
    involved experienced skilled certified diagnosed treated invited inspired influenced nominated awarded busy free
""")
"""Of taste, thought, speech, motion and getting; of ties that a thing has many of; and adjectives like them."""

SOLE_VERBS = _stems("""
    live reside work drive bank report earn pay cost rent study stay based married engaged employed aged located
    start begin end open close expire meet charge named called
""")
"""What a person does in one place, with one thing or for one amount at a time."""

SEVERAL_NOUNS = _stems("""
    child kid son daughter baby sibling brother sister cousin aunt uncle niece nephew grandchild grandson granddaughter
    grandmother grandfather grandma grandpa parent relative twin friend colleague coworker teammate classmate neighbour
    neighbor roommate flatmate client customer student patient guest pet dog cat member fan hobby interest skill passion
    allergy symptom condition medication goal idea task project concern worry tip example other another part kind
    type sort one
""")
"""What someone has several of."""

READINGS = _stems("""
    reading measurement pressure weight glucose sugar cholesterol pulse heartbeat bpm temperature temp humidity score
    mood pain sleep step pace lap distance mileage answer result output total sum error problem question issue reason
    point thing difference trick truth catch probability value
""")
"""What is measured again and again, and what means something else in each conversation."""

HAPPENINGS = _stems("""
    event action activity item product order purchase amount quantity visit message text content comment note log
    like tag transaction payment
""")
"""Fields of a record that tells of one occasion among many."""

WORDED = _stems("""
    password username handle nickname title role job occupation profession position rank status state stage priority
    tier plan colour color size theme font language currency diet editor browser shell format mode genre style sport
    major subject religion branch favourite favorite preferred default
""")
"""Attributes whose value is often a plain word."""

ATTRIBUTES = WORDED | _stems("""
    address city country town location home residence office room floor desk seat email phone mobile number code pin
    passcode name employer company team department manager boss supervisor owner lead assignee subscription version
    timezone zone provider carrier bank car laptop model brand nationality citizenship spouse partner budget rent salary
    price fee rate limit quota target deadline date day schedule venue host port region age
    teacher doctor dentist landlord coach therapist primary main usual
""")
"""What a thing has one of, and the adjectives that make any noun so."""

OF_AN_UNDERTAKING = _stems("budget deadline target limit cap quota price rate offer estimate")
"""Someone has one for each trip, purchase or job."""

OPINIONS = _stems("""
    very so too really quite pretty just still also always often a an that this it what how because to not good great
    bad fine ok okay nice lovely awful terrible wrong right correct broken ready done gone safe weak strong long short
    big small high low tight hard easy fun slow fast old new important simple secure private secret unknown unclear
    here there back up down off over full empty expensive cheap huge tiny clear busy sick ill late away better worse
""")
"""A value that starts with one of these only remarks on its subject."""

_OF_TIMES = {"start", "begin", "take place", "happen", stem("leave"), "depart"}
ONLY_LINKS = {DAY: _OF_TIMES, CLOCK: _OF_TIMES, NUMBER: {"cost", "stand", "come", stem("priced")}}
"""Before a value of each kind, the verbs that say no more than "is": "leaves at 16:45", "costs 35"."""

_SAME = {
    " ".join(sorted(map(stem, other.split()))): sorted(map(stem, usual.split()))
    for usual, others in {
        "phone number": "number, phone, mobile, mobile number, cell number, telephone number, cell phone number",
        "email": "email address",
        "address": "home address",
        "manager": "boss, line manager, supervisor",
    }.items()
    for other in others.split(", ")
}


def same_words(topic: list[str]) -> list[str]:
    """A subject's stems in one order, and one form for what people say in several."""
    words = sorted({{"favorit": "favourit", "color": "colour"}.get(word, word) for word in topic} - {"for"})
    return _SAME.get(" ".join(words), words)
