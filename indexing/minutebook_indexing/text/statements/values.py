"""The kind of a value. A day does not replace a room: "The meeting is on Monday", "The meeting is in Room 4"."""

import re

from minutebook_indexing.text.dates.calendar import MONTHS, WEEKDAYS

DAY, CLOCK, NUMBER, NAME, WORD = "day", "clock", "number", "name", "word"

_MONTH = rf"(?:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|sept)\.?"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
_WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)})s?"
DAY_PATTERN = (
    rf"(?:(?:next |this )?(?:{_WEEKDAY},? )?(?:(?:the )?{_ORDINAL} (?:of )?{_MONTH}|{_MONTH} {_ORDINAL})(?:,? \d{{4}})?"
    rf"|(?:next |this )?{_WEEKDAY}|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}|the \d\d?(?:st|nd|rd|th)(?! \w)"
    rf"|{_MONTH}(?: \d{{4}})?(?! (?-i:[A-Z])))(?!\w)"
)
CLOCK_PATTERN = r"(?:\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d|\d\d? o'clock|noon|midnight)(?!\w)"
_COUNTS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty"
NUMBER_PATTERN = (
    r"(?:[$€£¥#+(]?\d(?:[\d,.:/()-]| (?=[\d(]))*(?<![,.:/(-])(?:%|(?:k| ?mg| ?mcg| ?ml| ?iu)\b)?"
    rf"|(?-i:{_COUNTS})\b)(?![\w-])"
)

_TYPED = re.compile(f"(?P<{DAY}>{DAY_PATTERN})|(?P<{CLOCK}>{CLOCK_PATTERN})|(?P<{NUMBER}>{NUMBER_PATTERN})", re.I)
_HAN_NUMBER = r"[\d零一二两三四五六七八九十百千万]"
_HAN_TYPED = re.compile(
    rf"(?P<{DAY}>[每本下这]?个?(?:周|星期|礼拜)[一二三四五六日天]|(?:\d{{4}}年)?{_HAN_NUMBER}+月(?:{_HAN_NUMBER}+[日号])?)"
    rf"|(?P<{CLOCK}>(?:[上下中]午|[早晚]上)?{_HAN_NUMBER}+[点:：])"
    rf"|(?P<{NUMBER}>(?:每.)?[¥$]?(?:\d|{_HAN_NUMBER}+(?:[元块岁个只人米]|$)))"
)


def typed_at(text: str, start: int = 0) -> tuple[str, int] | None:
    """The kind and the end of a day, a time or a number that starts there."""
    match = _TYPED.match(text, start) or (None if text.isascii() else _HAN_TYPED.match(text, start))
    return (str(match.lastgroup), match.end()) if match else None
