"""Who said a message: its name, or the label that it starts with, or else its role."""

import threading
from collections.abc import Set
from functools import lru_cache
from itertools import islice

import numpy as np
import regex
from numpy.typing import NDArray

from minutebook_indexing.text.noise import ELEMENTS
from minutebook_indexing.text.terms import terms

Name = frozenset[str]
"""The terms that a question must have to name someone."""
ROLES = ("user", "assistant", "system", "tool")
LABEL_CHARS = 100
"""No label, with the spaces around it, is longer."""

_NAME = r"\p{L}[\w.'’-]{0,23}(?: [\p{Lu}\d][\w.'’-]{0,23}){0,2}"
_CLOCK = (
    r"(?:(?:\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}日?|[Tt]oday|[Yy]esterday)(?:,? (?:at )?|T))?(?:[上下]午 ?)?"
    r"\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?Z?(?:\s?[AaPp]\.?[Mm]\.?)?"
)
_TIME = rf"(?:\[{_CLOCK}\]|\({_CLOCK}\)|{_CLOCK})"
_COLON = r"(?::\s|：|(?<=\p{Han}):)"
# `marked` is a form that a chat program writes, where `plain` may as well be a heading.
_MARKED = rf"(?P<marked>{_NAME}|\+\d[\d ()-]{{6,18}}\d)"
_LABEL = regex.compile(
    rf"\s{{0,4}}(?P<form>(?P<plain>{_NAME}){_COLON}|\u200e?(?:{_TIME}(?: [-–|])? )?"
    rf"(?:[@*]{{0,2}}{_MARKED}(?:#\d{{4}})?(?:\*{{0,2}}(?: {_TIME})?{_COLON}|:\*\*\s|\*{{1,2}} {_TIME}\s)"
    rf"|\[@?{_MARKED}\](?: {_TIME})?:?\s|<[@+]?{_MARKED}>:? |【{_MARKED}】[:：]?)"
    rf"|{_MARKED}(?:,| [-–—])? {{1,2}}{_TIME} ?\r?\n)[ \t]*"
)
# What a program puts in brackets, or after a log's time.
_TAG = regex.compile(
    r"[A-Z_]{3,}|\w|(?i:tool_\w+( .*)?|thinking|image.*|photo|video|audio|file|debug|warn|undated)|图片|语音"
)
_NO_PERSON = regex.compile(
    r"(?i:doc(?:ument)?s?|source|corpus|file|page(?=:| \d)|web(?:page|site)?|e-?mail|article|context|text|transcript"
    r"|tools?|文档|文件|邮件)(?!\p{L})"
)
_SPEECH = regex.compile(r"(?i)\b(?:i|my|me|we|your?)\b|[我你?？]")
_LINE = regex.compile(r"^[^\S\n]{0,4}\S", regex.MULTILINE)
MOST_TURNS = 2000
"""A longer transcript is cut as plain text, since each passage costs an embedding."""
_OTHER_ROLES = {"developer": "system", "function": "tool"}
# No dictionary can tell a heading from a name ("Mark", "Hope"). These words, and these endings, are nobody's.
_HEADING_WORDS = """
    action address advice agenda aim alert allergy amount answer appendix approach article aside assumption attendee
    background balance benefit betreff body breakfast brief btw budget bug category cause caveat change chapter
    checklist choice claim clause code con concern constraint contact content context cost criteria data date day
    deadline description detail diary dinner dose draft due edit email entry estimate event evidence example exercise
    expense fact fazit feature feedback figure finding fix flight follow-up format friday from fyi goal grocery headline
    hint hinweis history homework hotel idea impact important info ingredient input insight issue item key lesson level
    line link list log lunch medicine meeting memo menu message method milestone monday motto name nb news next nota
    note number objective objet offer option order outcome outline output overview page paragraph part password phase
    phone plan point policy price priority pro problem progress project prompt proposal ps purpose query quote rationale
    re reason recap recipe reference remember reminder reply report request requirement response result review risk rule
    saturday schedule scope score sidenote skill spoiler stage status step strategy subject summary sunday symptom table
    takeaway task test thought thursday time timeline tip title tldr to today todo tomorrow topic total travel tuesday
    turn update urgent usage value verdict version warning wednesday week weight workout yesterday
    done noted ok okay saved sure understood вопрос итог ответ
"""
_HEADINGS = frozenset(_HEADING_WORDS.split())
_HEADING = regex.compile(
    r"(?i:\w{2,}(?:tion|sion|sis|ness|ology)|(?!docu)\w{4,}ment|\w*(?:error|exception))s?|\p{Han}{7,}"
    r"|\p{Han}*(?:诊断|建议|结论|决定|注意|提示|提醒|总结|备注|问题|答案|回答|标题|主题|日期|时间|地点|预算|计划|目标|原因|结果|更新|说明|安排)"
    r"|第.{1,4}[条章节步]"
)
_SURNAMES = {"page", "price", "day", "link", "key", "friday", "body", "brief", "weeks", "jobs"}
_NUMBERED_SPEAKERS = {"speaker", "user", "person", "agent", "player", "participant", "guest", "caller", "customer"}


def opening_label(text: str) -> str:
    """What a text starts with in the form of a label, as in "Ana: ", whether it is a speaker or a heading; or ""."""
    match = _LABEL.match(text)
    return text[: match.end("form")] if match and (match["plain"] or _name_in(match)) else ""


def split_label(text: str) -> tuple[str, str]:
    """The speaker's label that a text starts with ("" if none), and the text after it. A heading is no label."""
    match = _LABEL.match(text)
    return (name, text[match.end() :]) if match and (name := _name_in(match)) else ("", text)


def turns_in(text: str) -> list[tuple[int, str]]:
    """Where each turn of a transcript starts, and whose it is. All its labels have the form of the first."""
    if "\n" not in text or not (first := _LABEL.match(text)) or not (name := _name_in(first)) or is_no_person(name):
        return []
    if first["plain"] and name.isalpha() and name.islower():  # as in a file of settings
        return []
    labels = filter(None, (_LABEL.match(text, line.start()) for line in _LINE.finditer(text, first.end())))
    turns = ((it.start(), other) for it in labels if _form_of(it) == _form_of(first) and (other := _name_in(it)))
    found = [(0, name), *islice(turns, MOST_TURNS)]
    names = {other for _, other in found}
    # The fields of a form look like turns, but none comes twice, and they do not speak.
    is_talk = not first["plain"] or len(names) < len(found) or _SPEECH.search(text)
    return found if is_talk and len(names) > 1 and len(found) <= MOST_TURNS else []


def is_no_person(label: str) -> bool:
    """Whether it announces pasted material, such as "Document"."""
    return bool(_NO_PERSON.match(label))


def role_of(role: str) -> str:
    return _OTHER_ROLES.get(role.lower(), role.lower())


def speaker_of(label: str, role: str) -> str:
    """Only the role `user` can carry another role's turn, as in a pasted transcript. A model cannot speak for it."""
    return role if not label or (label.lower() in ROLES and role_of(role) not in ("user", label.lower())) else label


def _name_in(label: regex.Match[str]) -> str:
    name = label["plain"] or label["marked"]
    is_markup = label["marked"] and "<" in label["form"] and (name.lower() in ELEMENTS or f"</{name}" in label.string)
    return "" if _is_heading(name) or is_markup or (label["marked"] and _TAG.fullmatch(name)) else name


def _form_of(label: regex.Match[str]) -> str:
    return "plain" if label["plain"] else regex.sub(r"[\w\s.:\u200e]", "", label["form"].replace(label["marked"], ""))


@lru_cache(maxsize=4096)
def _is_heading(label: str) -> bool:
    first, *_, last = [*label.casefold().split()] * 2
    if last[0].isdigit() or (len(last) == 1 and last.isascii() and first in _HEADINGS):  # "Clause 1", not "Speaker 1"
        return first not in _NUMBERED_SPEAKERS and first not in ROLES
    is_listed = not _HEADINGS.isdisjoint(
        (last, last.removesuffix("s"), last.removesuffix("ies") + "y" * last.endswith("ies"))
    )
    is_surname = first != last and last in _SURNAMES and first not in _HEADINGS
    return bool(_HEADING.fullmatch(last)) or (is_listed and not is_surname)


def names_in(label: str) -> tuple[Name, ...]:
    """A name for each word of a label: "Ana" names Ana Lopez, but one character of 李明 names nobody."""
    words = () if label.lower() in ROLES else label.split()
    return tuple(name for word in words if not word.endswith(".") and (name := frozenset(terms(word))))


class Labels:
    """One user's speakers by the terms of their names, so that a search's time does not grow with their number."""

    def __init__(self) -> None:
        self._by_term: dict[str, list[tuple[Name, bytes]]] = {}
        self._known: set[bytes] = set()
        self._passages = 0
        self._lock = threading.Lock()

    def catch_up(self, labels: NDArray[np.bytes_]) -> None:
        """`labels` has the speaker of each of the user's passages, which are only ever appended."""
        with self._lock:
            for label in set(labels[self._passages :].tolist()) - self._known:
                self._known.add(label)
                for name in names_in(label.decode(errors="ignore")):
                    rarest = min(name, key=lambda term: len(self._by_term.get(term, ())))
                    self._by_term.setdefault(rarest, []).append((name, label))
            self._passages = max(self._passages, len(labels))

    def named_by(self, terms: Set[str]) -> list[bytes]:
        return [label for term in terms for name, label in self._by_term.get(term, ()) if name <= terms]
